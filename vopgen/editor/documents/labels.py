"""Houdini's names as words: `rampcolortype` is Ramp Color Type. One that cannot be split is shown as it is."""

import re
from functools import cache

_TYPES = {"xform": "Transform", "loop": "For-Each", "dopnet": "POP Network", "geo": "Geometry", "pop": "Pop"}
_PARMS = {
    "t": "Translate",
    "r": "Rotate",
    "s": "Scale",
    "p": "Pivot",
    "pr": "Pivot Rotate",
    "npts": "Point Count",
    "xOrd": "Transform Order",
    "rOrd": "Rotate Order",
    "snippet": "VEX",
    "stand_ins": "Stand-ins",
    "impulseactiveate": "Impulse Activate",
}
_SHORTENED = """
    aa:AA ab:AB abs:Absolute accel:Acceleration accumg:Accumulate_Global accuml:Accumulate_Local adata:A_Data
    adefault:A_Default adj:Adjacent agroup:A_Group ainsideb:A_Inside_B allu:All_U amp:Amplitude amult:A_Multiplier
    angl:Angle aonly:A_Only aoutsideb:A_Outside_B apolys:A_Polygons argsort:Sort_Order asurface:A_Surface
    atan:Arc_Tangent atr:Attribute atten:Attenuation attirb:Attribute attr:Attribute attrib:Attribute
    attribs:Attributes attriv:Attribute atype:A_Type avec:A_Vector avg:Average ba:B_Alpha bb:BB bbox:Bounds bc:Combine
    bg:Background bgroup:B_Group binsidea:B_Inside_A bmult:B_Multiplier bnd:Boundary bonly:B_Only boutsidea:B_Outside_A
    bpolys:B_Polygons brect:Rectangle bsoft:B_Soft bsurface:B_Surface bwidth:B_Width cam:Camera capt:Capture
    cc:Correction cd:Color cfl:CFL ch:Channel char:Character chr:Character clr:Color cmp:Comparison cn:Curl_Noise
    cnv:Convert cnvt:Convert coin:Coincident col:Column cols:Columns coltol:Collinear_Tolerance comp:Component
    compon:Component cond:Condition cons:Consolidate const:Constant constr:Constraint constrd:Constrained
    cont:Continuous contr:Constraint contrained:Constrained convertg:Convert_Group coord:Coordinate copyg:Copy_Groups
    copyp:Copy_P cptgroup:Point_Group crname:Group_Name ctr:Center ctransform:Color_Transform cum:Cumulative
    cval:Constant_Value def:Default deg:Degrees degen:Degenerate degtorad:Degrees_to_Radians del:Delete dep:Dependent
    dest:Destination dev:Deviation diff:Difference dir:Direction dirf:Directed_Force disp:Displace
    dispesize:Displace_Element_Size dist:Distance distrib:Distribution div:Division divs:Divisions dop:DOP
    dps:Degrees_per_Second dst:Destination dtl:Detail edgef:Edge_Force efit:Fit_Unclamped eloc:Edge_Location
    env:Environment eta:Refraction_Index exp:Exponent expon:Exponent expr:Expression expxy:XY_Exponent
    extrap:Extrapolation fov:FOV fp:Float fps:FPS frac:Fraction frange:Frame_Range freq:Frequency frompr:From_Primitive
    fscale:Feature_Scale func:Function fval:Float_Value fvar:Face-Varying fw:Filter_Width gdelta:Gradient_Delta
    gen:Generate geo:Geometry gflow:Flow ggroup:Generated_Group gr:Global_Rotate grandom:Gaussian_Random grp:Group
    gs:Global_Scale gshear:Global_Shear gt:Global_Translate gwarp:Gradient_Warp halign:Horizontal_Align hi:High
    hlight:Light hmatx:Matrix4 hsv:HSV hvec:Vector4 id:ID idx:Index implicitn:Implicit_N inc:Increment
    indep:Independent interp:Interpolation inv:Invert io:I/O ipostb:Input_After ipreb:Input_Before isnan:Is_NaN
    ispace:Input_Space iter:Iteration ival:Integer_Value kpos:Lookup_Position lac:Lacunarity len:Length
    lfs:Local_Feature_Size linf:Largest_Difference lo:Low loc:Location lod:LOD lr:Local_Rotate ls:Local_Scale
    lsystem:L-System lt:Local_Translate lwarp:Lattice_Warp maddconst:Multiply_Add_Constant mat:Material matx:Matrix
    maxplit:Max_Split mk:Make msg:Message mul:Multiply nans:NaNs nblends:Blend_Count nbr:Neighbor
    nchannel:Normal_Channel ncy:Copy_Count neg:Negative neigh:Neighbor newg:New_Group ngrids:Grid_Count nml:Normal
    nmls:Normals nn:Normal nomrals:Normals norm:Normalize normalf:Normal_Force norms:Normals nplanes:Plane_Count
    npoints:Point_Count npts:Point_Count nrandom:Random_Count ntype:Noise_Type nuniqueval:Unique_Value_Count obj:Object
    oct:Octaves op:Operation opostb:Output_After opreb:Output_Before ops:Operations ord:Order orig:Original
    ortho:Orthogonal oscill:Oscillation ospace:Output_Space param:Parameter pattrib:Position_Attribute
    paxis:Primary_Axis pc:PC pchannel:Position_Channel pdf:Distribution plan:Planar polys:Polygons pop:POP pos:Position
    pow:Power prev:Previous prexform:Pre prim:Primitive primcol:Primitive_Color prims:Primitives prob:Probability
    proj:Projection prop:Proportional prox:Proximity pscale:Pscale pstate:Particle_State pt:Point ptcol:Point_Color
    pts:Points ptype:Primitive_Type pw:Point_Weight pworley:Periodic_Worley qdistance:Quaternion_Distance
    qinvert:Invert_Quaternion qmultiply:Multiply_Quaternions qrotate:Rotate_by_Quaternion qstrat:Stratified
    quat:Quaternion rad:Radius radialf:Radial_Force radtodeg:Radians_to_Degrees rand:Random randb:Random_Blue
    randg:Random_Green randr:Random_Red rect:Rectangle ref:Reference rel:Relative rem:Remove
    removesh:Remove_Shared_Edges renorm:Renormalize res:Resolution resolvea:Resolve_A resolveb:Resolve_B rgb:RGB
    rint:Round_to_Integer rng:Range rot:Rotate rough:Roughness rst:Transform_Order rz:Rotate_Z sat:Saturation
    saxis:Secondary_Axis sblend:Surface_Blend sdf:SDF seg:Segment segs:Segments sel:Selection sep:Separation
    shop:Shader sim:Simulation smax:Source_Max smin:Source_Min sop:SOP sor:Over-Relaxation spointidx:Source_Point_Index
    spointnum:Source_Point_Number sprimnum:Source_Primitive_Number sprimuv:Source_Primitive_UV springk:Spring_Constant
    sqrt:Square_Root src:Source sshear:S_Shear std:Standard str:String subconst:Subtract_Constant subd:Subdivision
    subdiv:Subdivision surf:Surface sval:String_Value sym:Symmetry tan:Tangent thick:Thickness tmax:Target_Max
    tmin:Target_Min tol:Tolerance tom:To topr:To_Primitive tor:Torus trange:Time_Range trans:Translate
    trig:Trigonometry trs:Transform_Order tshear:T_Shear turb:Turbulence twod:2D uattr:U_Attribute udim:UDIM
    uoff:U_Offset uon:U_On updatecol:Update_Collisions upole:U_Pole uprims:U_Primitives urange:U_Range
    usevforpinterp:Use_Velocity_to_Interpolate uv:UV uvs:UVs uvw:UVW val:Value valign:Vertical_Align valuea:Value_A
    valueb:Value_B var:Variance varb:Variable_B varc:Variable_C vard:Variable_D vars:Variables vattrib:V_Attribute
    vblend:V_Blend vdb:VDB vec:Vector vel:Velocity vels:Velocities vert:Vertex verts:Vertices vex:VEX vfile:Vector_File
    vis:Visualize vlength:V_Length vol:Volume von:V_On vop:VOP voronoise:Voronoi_Noise vrange:V_Range vscale:V_Scale
    vtx:Vertex vval:Vector wakup:Wakeup xattrib:X_Attribute xaxis:X_Axis xform:Transform xgroup:X_Group
    xgrp:Cross-Section_Group xname:X_Name xneg:-X xnoise:Simplex_Noise xor:XOR xpos:+X xyz:XYZ yaxis:Y_Axis
    ygroup:Y_Group yneg:-Y ypos:+Y zaf:Zero-Area_Faces zattirb:Z_Attribute zaxis:Z_Axis zgroup:Z_Group zneg:-Z zpos:+Z
    zscale:Z_Scale
"""
_WORDS = """
    above accumulate accuracy action activate activation active adaptivity add adjacent adjust adjustment advect
    advection affect affected affector after age aim air algorithm align all allow along alpha ambient amount amplitude
    analysis and angle angles angular animate animated any append apply approximation arc area around array arrival as
    asleep assemble at attach attenuation attract attraction attribute attributes auto average averaging avoid awaken
    axes axis back backbone bake balance ball band base basis before begin behavior behaviour below bend between bevel
    bias bidirectional bind bindings birth bitwise blast blend blending block blur body boolean border bounce bound
    boundaries boundary bounding bounds box braking break breakpoints brick bridge bridged bridges brightness build
    bump by cache camera cap caps capybara carve case cast casts ceiling cell center centers central centroid chance
    changes channel check choice choices circle clamp class clean cling clip close closed clothing cloud cluster
    clusters code cohesion coincident collapse collation collide collider collision collisions color combine common
    compare compile complement complete component components composite compute condition cone conflict connect
    connected connections connectivity consider consolidate consolidated constant constrained constraint contained
    contains context continuous contrast control controls conversion convert convex convexity coords copy core corner
    corners correct correction cosine cost count crag crease creases create crop cross cull curl curvature curve curves
    cusp custom cut cycle dampen data deactivate decrease default deform deformation degenerate delay delete deletions
    delta density dependent depth derivative descender destroy detach detail details detangle detect detection
    determinant determination detriangulate dict difficulty digit dilate dimension dimensions directed direction
    disable discrete disjoint disk displace dissolve distance distortion distribution dither divergent divide division
    divisions do domain dot drag draw draws drift dual duplicate duration dynamic each edge edges edit electra element
    emergency emit empty enable end endcaps ends entity enumerate equal equalize erode error euler eval even existing
    expand expansion explicit exploded exponent export expression expressions extend exterior external extra extract
    extraction extrapolate extrude extrusion face facet factor fade falloff family fan far farthest feather feature
    features feedback field fields file fill fillet filter final find finite first fit fix flat flats flatten flip
    float flock flood floor flow fluid fog fold folds follow font footprint for force format forward found fractal
    fraction fracture fragments frame frequency friction from front full fuse gain gamma generate generations generator
    geodesic geometric geometry get global goal gradation gradient grains gravity grid ground group groups hammer
    handed handle hard harden has head heat height hit hold hole holes hue hull if ignore imperfect implicit import
    impulse in inactive include includes incoming increase increment index indices influence info inherit init initial
    inline inner input insert inset inside instance int intangible integer integrate integration interact interaction
    intercept interior internal interpolate intersect into invalid inverse invert invoke is iso iterate iterations
    jacobi jitter join joint justify keep kern kernel key keys kill kind kinetic last lattice layer layout left length
    lengths level life lift light limit limiter line linear lines list load local location loft logarithm look loop
    loops lower luminance maintain make manifold mantra map mark mask mass match material max maximum measure
    measurement median menu merge merged mesh meta metaball method metric mid min minimize minimum mirror missing mix
    mode model modulo mono most motion mountain move moving multi multiplicity multiply mush name names namespace near
    nearest negate neighbor neighbors neighbour network new no node noise non normal normalization normalize normals
    not null num number object objects oblique octave octaves odd of offset old omit on once one only onset opacity
    open operation operator opposite or orbit order ordered orient orientation oriented origin original orthographic
    out outer output outside overlap override oversampling overwrite owner pack packed pad padding pairs parameter
    parent parm part particle particles partition partitioning pass passed passes patch path paths pattern peak per
    percent percentage period periodic piece pieces pig pin pinch pinches pitch pivot planar plane platonic player
    point points polar poles poly polygons pose position post postfix power pre precision predict preferred prefix
    preload premise preserve preset pressure prevention previous primary primitive primitives print probabilistic
    process product profile project projection promote promotions propagation property proximity proxy pulse pursuit
    put pyro quadric quads quality quantize quaternion query quick radial radii radius rainbow ramp random randomize
    range rank rasterize rate ray rays reap rebar rebuild recompute reduce reduction reference refine reflect refract
    regex region relationship relative relax remap remesh remove rename renames renormalize reorder repetitions replace
    replicate reprojection repulsion required resample reshape resist resize resolve respect response rest restore
    restrict result results retain retime reversal reverse reversed revolve rigid rigids roll rolloff root rotate
    rotation round roundness row rows rubber rule rules same sample samples sampling saturation saved scale scaling
    scatter scheme scope screws seam seams search second secondary section sections seed seek select self separate
    separation separators set settings severity shade shader shape shapes share shared sharpen shatter shear sheets
    shift shock shortest shrink shutter side sided sides sideslip sigma sign signature signed signs silhouette sine
    single size sizing skin skip sleep slerp slice slide slides sliding slivers small smooth smoothing snap snapped
    snippet sobol soft solve solver sort soup soups source sources space spacer spacing spatial speed sphere spin spine
    spiral spline split splits spring sprite squab squish stamp stamps start starts stash state static steer stencil
    step stepping steps stiffness stop strategy stream strength stretch strict string strings strip stroke strokes
    style sub subdivide subnet substeps subtract suction surface surfaces surround swap swaps sweep swirl switch
    switcher swizzle symmetric symmetrize system tangent tangents taper target template temporal tension test tests
    text texture thickness threshold thrust tile time timeless tiny title to toggle tolerance tommy tool torque torus
    total toy tracking trail transfer transform translate translation transport transpose treat triangle triangles
    triangular triangulate triangulation trim tube turbulence turn turning turns twist twists two type u unified
    uniform unique unit units unmatched unpack unreachable unroll unshared unsigned unused unwrap up update upper use v
    value values variance vector vectors velocity version vertex vertices view viewport visibility visualization
    visualize volume volumes voronoi vortex voxel voxels wake wakeup warp way weight weighted weights weld when while
    whitespace wholly why width wind winding wire with world worley wrangle wrap write x y yaw z zero
"""
_KNOWN = {word: word.title() for word in _WORDS.split()}
_KNOWN |= dict(pair.replace("_", " ").split(":") for pair in _SHORTENED.split())


@cache
def _split(letters: str) -> tuple[str, ...]:
    """Into as few words as can be; or into none."""
    if letters in _KNOWN:
        return (_KNOWN[letters],)
    ways = [(_KNOWN[letters[:at]], *_split(letters[at:])) for at in range(2, len(letters)) if letters[:at] in _KNOWN]
    return min((way for way in reversed(ways) if len(way) > 1), key=len, default=())


def _worded(name: str, *, is_users: bool = False) -> str:
    parts = re.findall(r"[A-Z]?[a-z]+|\d+(?:d$)?|[^\W\da-z_]+", name) if name.isascii() and len(name) < 40 else [name]
    split = [() if is_users or part.isupper() else _split(part.lower()) for part in parts]
    return (
        " ".join(" ".join(words) or part[:1].upper() + part[1:] for part, words in zip(parts, split, strict=True))
        or name
    )


def bare(type: str) -> str:
    """Without its context and its version."""
    return re.sub(r"::[\d.]+$", "", type.rpartition("/")[2]).rpartition("::")[2]


def type_label(type: str) -> str:
    return _TYPES.get(bare(type)) or _worded(bare(type))


def parm_label(name: str, *, is_users: bool = False) -> str:
    """A name that the user chose is split only where it shows its words: `valid` is no Value ID."""
    if is_users:
        return _worded(name, is_users=True)
    stem, _, last = name.rpartition("_")
    return _PARMS.get(name) or (f"{_worded(stem)} {_PARMS[last]}" if stem and last in _PARMS else _worded(name))
