"""Houdini's behaviour where its documentation is silent and no measurement settles it.

Each name is the one place that decides its fact, and has a probe in the self-check, so a finding is a one-line change.
A fact that has been measured leaves this file, and becomes a constant beside its use.
"""

# x / 0 is 0, for floats as for ints. False gives IEEE infinities and NaN for floats.
DIVISION_BY_ZERO_GIVES_ZERO = True

# normalize of a zero vector is the zero vector. False gives NaN.
NORMALIZED_ZERO_IS_ZERO = True

# A float becomes an int by going toward zero. False rounds down.
FLOAT_TO_INT_TRUNCATES = True

# A vector wired to a float input gives this component.
COMPONENT_OF_A_NARROWED_VECTOR = 0

# A scalar becomes a matrix by going on its diagonal. False fills every entry.
SCALAR_GOES_ON_THE_DIAGONAL = True

# A vector times a 4 x 4 matrix has this fourth component: 1 moves it as a position, 0 as a direction.
W_OF_A_TRANSFORMED_VECTOR = 1.0

# What an attribute is before anything sets it, where that is not 0. Only Cd is documented.
ATTRIBUTE_DEFAULTS: dict[str, float | tuple[float, ...]] = {
    "Cd": 1.0,
    "Pw": 1.0,
    "pscale": 1.0,
    "scale": 1.0,
    "orient": (0.0, 0.0, 0.0, 1.0),
    "id": -1,
}

# N is worked out from the polygons where a geometry has no such attribute. False reads zero.
MISSING_NORMALS_ARE_COMPUTED = True

# A point reads a vertex or primitive attribute, through its first vertex, if the points have none of that name.
POINTS_READ_THROUGH_THEIR_FIRST_VERTEX = True

# A volume's constant border blends in over the outer half voxel. False cuts to it at the volume's face.
CONSTANT_BORDER_BLENDS = True

# relbbox gives this along an axis on which the box is flat.
RELBBOX_OF_A_FLAT_AXIS = 0.5

# In VEX, a binding narrower than its attribute, such as @vel for a vector, writes only the components that it has.
# False spreads or pads it over them all.
A_NARROW_BINDING_WRITES_LEADING_COMPONENTS = True

# In VEX, a matrix times a vector is the vector times the matrix. False takes the vector as a column.
A_VECTOR_IS_A_ROW_ON_EITHER_SIDE = True

# removepoint with two arguments also removes the polygons that it leaves too short. False keeps them.
REMOVEPOINT_DROPS_DEGENERATE_POLYGONS = True

# The mode "add" appends to a string or an array. False makes it an error.
ADDING_TO_A_STRING_OR_ARRAY_APPENDS = True

# What is assumed of POPs is written into the graphs that an import makes. docs/pops.md marks each such formula.

# The slope of a ramp at its first and last point, as a share of the slope of the line to the next point.
CATMULL_ROM_END_SLOPE = 0.5
MONOTONE_CUBIC_END_SLOPE = 0.0

# The logarithm of zero or less is 0. False gives minus infinity and NaN.
LOG_OF_ZERO_OR_LESS_IS_ZERO = True

# asin and acos clamp their argument to -1..1. False gives NaN outside.
ARC_FUNCTIONS_CLAMP = True

# Noise nodes sample at pos * freq plus this times the offset. Only Curl Noise is known to subtract.
NOISE_OFFSET_SIGN = -1.0

# onoise, snoise and anoise sum this many more octaves than their turbulence, since 0 still gives noise.
OCTAVES_BEYOND_TURBULENCE = 1

# The amplitude scales a turbulent noise after it is raised to the attenuation. False scales it before.
AMPLITUDE_FOLLOWS_ATTENUATION = True

# Curl Noise steps by h in the space of pos, so its result grows with the frequency. False steps after scaling.
CURL_GROWS_WITH_FREQUENCY = True

# Bias and Gain hold their value to 0..1. False carries the curve on beyond.
BIAS_AND_GAIN_CLAMP = True

# qdistance is the angle of the rotation between two orientations. False gives half, their angle in four dimensions.
QDISTANCE_IS_THE_ANGLE_OF_ROTATION = True

# lookat's roll is in degrees, anticlockwise about z.
RADIANS_IN_A_UNIT_OF_ROLL = 0.017453292519943295

# maketransform(z, y) scales z and y by the lengths of its arguments, and leaves x at one. False gives a pure rotation.
A_TRANSFORM_FROM_AXES_KEEPS_THEIR_LENGTHS = True

# Unified Noise stretches each basis to fill 0..1: the symmetric ones to this standard deviation, and Worley's F1 and
# F2 - F1 to these means.
UNIFIED_DEVIATION = 0.15
UNIFIED_WORLEY_MEANS = (0.42, 0.2)

# Dampened Noise weights each octave by the last one's value, from 0 to 1, times this.
DAMPENING_GAIN = 2.0

# The Random node's signature "i" gives a float, which is how saved scenes wire it. False gives a colour.
RANDOM_OF_AN_INT_IS_A_FLOAT = True

# volumegradient takes its differences this many voxels to each side.
GRADIENT_REACH = 1

# What xyzdist gives where there is no primitive and no maxdist.
DISTANCE_TO_NOTHING = 1e19

# A ray meets a polyline that it passes this near to.
RAYS_MEET_CURVES_WITHIN = 1e-3

# The colour space that Houdini's own OpenColorIO configuration gives the role scene_linear.
SCENE_LINEAR = "lin_rec709"

# What filamentsample takes for a curve that has no such attribute.
FILAMENT_DEFAULTS = {"strength": 1.0, "thickness": 0.1}
