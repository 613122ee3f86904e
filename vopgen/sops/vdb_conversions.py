"""SOPs that turn VDBs into meshes, dense volumes and each other."""

from vopgen import ir
from vopgen.algorithms.attributes import assign
from vopgen.algorithms.contouring import meshed, simplified
from vopgen.algorithms.distance_fields import as_fog, rebuilt
from vopgen.algorithms.grids import grid_of
from vopgen.algorithms.merging import merge
from vopgen.algorithms.resampling import as_dense, as_sparse
from vopgen.algorithms.soups import as_soups
from vopgen.algorithms.sparse_values import is_level_set
from vopgen.algorithms.volumes import chosen_volumes, holding, in_components, in_place_of, with_volumes
from vopgen.errors import Error
from vopgen.geometry.volumes import unnumbered
from vopgen.ir import Value
from vopgen.library.arithmetic import normalize
from vopgen.program import Geometry, Scalar, Volume
from vopgen.sops.vdbs import is_scalar
from vopgen.sops.volumes import are_apart
from vopgen.tracing import ANY_TYPE, Fixed, Float, Group, Menu, Parms, Toggle, sop
from vopgen.types import Owner


def _surface(
    volume: Volume, level: Scalar, has_normals: bool, adaptivity: Scalar | None, *, is_inverted: bool
) -> Geometry:
    mesh = meshed(volume, level, is_inverted=is_inverted)
    mesh = mesh if adaptivity is None else simplified(mesh, volume, adaptivity)

    def normal(at: Value) -> Value:
        return normalize(grid_of(volume).gradient(mesh.positions[at])) * (-1.0 if is_inverted else 1.0)

    return assign(mesh, Owner.POINT, "N", normal) if has_normals else mesh


def _converts(parms: Parms) -> bool:
    return bool(parms.conversion == "vdb")


@sop(
    "convertvdb",
    inputs=(1, 3),
    parms={
        "group": Group(),
        "conversion": Menu("volume vdb poly polysoup"),
        "vdbclass": Menu("none sdf fog"),
        "isovalue": Float(),
        "fogisovalue": Float(0.5),
        "adaptivity": Float(0.0, 0),
        "computenormals": Toggle(),
        "vdbtype": Fixed("none", matters=_converts),
        "vdbprecision": Fixed("none", matters=_converts),
        "tolerance": Fixed(0, matters=_converts),
        "splitdisjointvolumes": Fixed(False),
    },
    ignored="internaladaptivity transferattributes sharpenfeatures edgetolerance surfacegroup interiorgroup seam* "
    "surfacemask* invertmask adaptivityfield* prune flood activateinsidesdf automaticpartitions activepart",
    order="different",
    keeps="",
    examples=[{"conversion": "poly", "isovalue": 0.3}, {"conversion": "vdb", "vdbclass": "sdf"}],
    takes=ANY_TYPE,
)
def convertvdb(parms: Parms, geometry: Geometry, *references: Geometry | None) -> Geometry:
    """VDBs as dense volumes or as quads, dense volumes as VDBs, and fog and level sets as each other."""
    geometry, keys = chosen_volumes(geometry, parms.group)
    if parms.conversion == "volume":
        made = {key: as_dense(geometry.volumes[key]) for key in keys if geometry.volumes[key].region}
        vectors = {key: own for key, own in made.items() if own.kind.type.shape and not are_apart(parms)}
        geometry = with_volumes(geometry, {key: own for key, own in made.items() if key not in vectors})
        named = [(unnumbered(key), own) for key, own in vectors.items()]
        return in_place_of(geometry, vectors, [holding(named)]) if vectors else geometry
    geometry, keys = in_components(geometry, keys)
    if parms.conversion == "vdb":
        return with_volumes(geometry, {key: _of_class(parms, as_sparse(geometry.volumes[key])) for key in keys})
    if any(references):
        raise Error("a reference surface or a mask in its other inputs is not supported")
    adaptivity = parms.adaptivity if parms.known("adaptivity") else None
    is_soup = parms.conversion == "polysoup"
    return with_surfaces(geometry, keys, parms.isovalue, adaptivity, has_normals=parms.computenormals, is_soup=is_soup)


def with_surfaces(
    geometry: Geometry,
    keys: list[str],
    level: Scalar,
    adaptivity: Scalar | None = None,
    *,
    has_normals: bool = False,
    is_soup: bool = False,
) -> Geometry:
    """With meshes in place of those volumes of floats. Fog's face its lower values, and all others the higher."""
    volumes, meshes = {key: as_sparse(own) for key in keys if is_scalar((own := geometry.volumes[key]).kind)}, []
    for key, volume in volumes.items():
        mesh = _surface(volume, level, has_normals, adaptivity, is_inverted=volume.kind.grid_class == "fog volume")
        if name := unnumbered(key):
            mesh = assign(mesh, Owner.PRIMITIVE, "name", lambda _: ir.text(name))
        meshes.append(as_soups(mesh, []) if is_soup else mesh)
    return in_place_of(geometry, volumes, meshes) if volumes else geometry


def _of_class(parms: Parms, volume: Volume) -> Volume:
    if not is_scalar(volume.kind) or parms.vdbclass == "none":
        return volume
    if parms.vdbclass == "fog":
        return volume if volume.kind.grid_class == "fog volume" else as_fog(volume)
    return volume if is_level_set(volume.kind) else rebuilt(volume, volume, parms.fogisovalue)


@sop(
    "convertvolume",
    inputs=1,
    parms={
        "group": Group(),
        "iso": Float(),
        "invert": Toggle(),
        "lod": Fixed(1),
        "computenml": Toggle(),
        "buildpolysoup": Toggle(),
    },
    order="different",
    keeps="",
    examples=[{"iso": 0.5}],
    takes=ANY_TYPE,
)
def convertvolume(parms: Parms, geometry: Geometry) -> Geometry:
    """The surfaces on which volumes have a value. They are Convert VDB's quads, where Houdini's are triangles."""
    geometry, keys = in_components(*chosen_volumes(geometry, parms.group))
    volumes = [as_sparse(own) for key in keys if is_scalar((own := geometry.volumes[key]).kind)]
    mesh = merge([_surface(own, parms.iso, parms.computenml, None, is_inverted=not parms.invert) for own in volumes])
    return as_soups(mesh, []) if volumes and parms.buildpolysoup else mesh
