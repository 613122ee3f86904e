"""What Sweep, Revolve and Skin share: the parms, types and texture coordinates of their surfaces."""

from collections.abc import Callable

from vopgen import ir
from vopgen.algorithms.attributes import assign, found
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.frames import shares_along
from vopgen.algorithms.lengths import lengths_reached
from vopgen.algorithms.primitives import SURFACES, sides_of
from vopgen.algorithms.sheets import Faces, Sheets
from vopgen.ir import Value
from vopgen.library.arithmetic import clamp, divide
from vopgen.program import Geometry, each
from vopgen.tracing import Fixed, Menu, Name, Parm, Parms, Toggle, Vector, optional
from vopgen.types import Owner

_SWAPPED = {"rows": "cols", "cols": "rows"}


def surface_parms(name: str, *, has_uvs: bool) -> dict[str, Parm]:
    return {
        name: Menu(
            f"points {SURFACES}".replace("triangles", "tris") if name == "surfacetype" else f"points {SURFACES}",
            "quads",
        ),
        "primtype": Menu("auto poly mesh nurbs bezier polysoup", without="nurbs bezier polysoup"),
        "unrollclosedrowcol": Fixed(False),
        "swaprowcol": Toggle(),
        "reversecrosssections": Toggle(has_uvs),
        **optional("addendcapsgroup", "endcapsgroup", Name("endcaps")),
        "computeuvs": Toggle(has_uvs),
        "overrideexistinguvs": Toggle(),
        **dict.fromkeys(("lengthweighteduvs", "normalizeu", "flipu", "wrapu", "wrapv"), Toggle(True)),
        "normalizev": Toggle(has_uvs),
        "uvscale": Vector((1.0, 1.0)),
    }


def progress_along(parms: Parms, curves: Geometry, curve: Value, which: Value) -> tuple[Value, Value]:
    """A vertex's share of the way along its curve, and the length of that."""
    mesh = curves.topology
    with ir.outside():
        reached = lengths_reached(mesh, curves.positions)
    sides = sides_of(mesh, curve)
    edges, all_edges, so_far, whole = shares_along(mesh, reached, mesh.offsets[curve] + clamp(which, 0, sides - 1))
    share = divide(so_far, whole) if parms.lengthweighteduvs else divide(edges, all_edges)
    return ir.select((which < sides) | (mesh.closed[curve] < 1), share, 1.0), whole


def with_uvs(
    parms: Parms, made: Geometry, sheets: Sheets, faces: Faces, progress: Callable[..., list[tuple[Value, Value]]]
) -> Geometry:
    """`progress(sheet, row, column)` has a share and a length for u and for v."""
    if not parms.computeuvs or (found(made, Owner.VERTEX, "uv") and not parms.overrideexistinguvs):
        return made
    owners = vertex_primitives(faces.mesh)

    def uv(vertex: Value) -> Value:
        sheet = faces.sheets[owners[vertex]]
        ways, parts = progress(sheet, *(place[vertex] for place in faces.places)), []
        for axis, way in enumerate("uv"):
            (share, size), other = ways[axis], ways[1 - axis][1] if parms[f"normalize{'vu'[axis]}"] else 1.0
            size = (ir.lift(1.0) if parms[f"normalize{way}"] else divide(size, other)) * parms.uvscale[axis]
            if parms[f"wrap{way}"]:
                size = ir.select(sheets.wraps[1 - axis][sheet] > 0, ir.maximum(ir.round_even(size), 1.0), size)
            parts.append((1.0 - share if parms.flipu and not axis else share) * size)
        return ir.vector(*parts[:: -1 if parms.swaprowcol else 1], 0.0)

    return assign(made, Owner.VERTEX, "uv", each(owners.count, uv))


def surface_type(parms: Parms, name: str) -> str:
    surface: str = parms[name].replace("tris", "triangles")
    return _SWAPPED.get(surface, surface) if parms.swaprowcol else surface
