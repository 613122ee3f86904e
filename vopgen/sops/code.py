"""SOPs that run VEX or a VOP network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vopgen import ir
from vopgen.algorithms.selection import Pattern
from vopgen.algorithms.sparse_values import is_level_set, sign_flooded
from vopgen.algorithms.volumes import chosen_volumes, in_components, in_vectors, with_volumes, without_volumes
from vopgen.data import GROUP_PREFIX
from vopgen.errors import Error, located
from vopgen.graph import Network
from vopgen.ir import Value
from vopgen.program import Geometry, Scalar, greatest, require
from vopgen.program.tracing import compute
from vopgen.runtime.late_edits import has_late_edits, make_late_edits
from vopgen.targets.buffer import MOST_ELEMENTS
from vopgen.tracing import ANY_TYPE
from vopgen.tracing.declaration import Late, sop
from vopgen.tracing.fragments import Feed, Parms, Question
from vopgen.tracing.parms import Count, Float, Int, Menu, Raw, Text, Toggle
from vopgen.types import Owner, Type

if TYPE_CHECKING:
    from vopgen.context import Context

_GROUP_CLASSES = {
    "guess": None,
    "vertices": Owner.VERTEX,
    "points": Owner.POINT,
    "prims": Owner.PRIMITIVE,
    "edges": Owner.EDGE,
}
_OVER_ELEMENTS = {
    "vex_numcount": Int(10, 0),
    "vex_matchattrib": Text("id"),
    "vex_updatenmls": Toggle(),
    "vex_precision": Menu("auto 32 64"),
}
CLASSES = Menu("detail primitive point vertex number", "point")
GROUP_TYPES = Menu("guess vertices edges points prims")
_IDLE = (
    "vex_threadjobsize vex_multithread vex_numthreads vex_cwdpath vex_inplace vex_selectiongroup vex_strict* shoppath "
    "script clear vop_* prunevdbblocks"
)
_BINDING = {
    "autobind": Toggle(True),
    "groupautobind": Toggle(True),
    "bindings": Count(),
    "bindname#": Text(),
    "groupbindings": Count(),
    "bindgroupname#": Text(),
    "bindgroupparm#": Text(),
    "vex_outputmask": Text("*"),
    "vex_precision": _OVER_ELEMENTS["vex_precision"],
}
OF_ELEMENTS = {**_OVER_ELEMENTS, **_BINDING, "bindparm#": Text()}
_OF_VOXELS = {**_BINDING, "bindeach": Toggle(), "bindprim#": Int(), "bindprimname#": Text(), "vex_stencil": Text()}
_OF_VOXELS |= {"dop_timescale": Float(1.0)}  # of a Gas Field DOP that is imported by itself
_OF_VOXELS |= {"vex_geometrygenerator": Toggle(), "vdb_signedflood": Toggle(True)}
VEX = {"group": Text(kind="group"), "snippet": Text(kind="vex"), "exportlist": Text("*")}
VOPS = {"vexsrc": Menu("myself shop script snippet", without="shop script"), "vexsnippet": Text(kind="vex")}
VOPS |= {"vex_exportlist": Text("*")}


def wrangled(
    parms: Parms,
    inputs: Sequence[Geometry | None],
    owner: Owner,
    network: Network,
    *,
    count: Scalar | None = None,
    **options: Any,
) -> Geometry | Late:
    """`options` are the fields of a `Wrangle`, and those of a `Run`."""
    from vopgen.context import Settings
    from vopgen.lowering.routines import Run
    from vopgen.lowering.wrangling import Wrangle

    how = {name: options.pop(name) for name in ("draws", "needs_inputs", "begin", "first_input") if name in options}
    if parms.ask(Question("named", "opinput:0")):
        how["first_input"] = parms.geometry("opinput:0")
    how.setdefault("draws", parms.scalar(Feed("identity", "draws", Type.INT)))
    run = Run(inputs[0] or Geometry.empty(), owner, options.pop("settings", Settings(parms)), inputs[1:], count, **how)
    geometry = Wrangle(network, **options).result(replace(run, bits=parms.bits("vex_precision", inputs[0])))
    if not has_late_edits(geometry.attributes):
        return geometry
    return Late(make_late_edits, (geometry, tuple(sorted(run.edited)), parms.limits.elements), guess=0, may_add=True)


def network_of(parms: Parms) -> tuple[Network, Any]:
    """The node's network, and the graph's own node types."""
    found: tuple[Network, Any] | None = parms.ask(Question("network"))
    if found is None:
        raise Error("needs a 'network'")
    return found


def over_elements(
    parms: Parms, inputs: Sequence[Geometry | None], network: Network, owner: str, group: str, **options: Any
) -> Geometry | Late:
    is_grouped = owner not in ("detail", "number") and bool(group and parms[group].strip())
    return wrangled(
        parms,
        inputs,
        Owner(owner),
        network,
        count=parms.vex_numcount if owner == "number" else None,
        group=parms[group] if is_grouped else "",
        group_owner=_GROUP_CLASSES[parms[f"{group}type"]] if is_grouped else None,
        update_normals=parms.vex_updatenmls,
        **options,
    )


def code_of(parms: Parms) -> dict[str, Any]:
    """The options that say which network or VEX a node runs, and what its names bind to."""
    is_vex, is_voxels = parms.declared.parm("snippet"), parms.declared.parm("bindeach")
    match = "id" if is_voxels else parms.vex_matchattrib
    if is_vex or parms.vexsrc == "snippet":
        code, exports = (parms.snippet, parms.exportlist) if is_vex else (parms.vexsnippet, parms.vex_exportlist)
        promoted = parms.find("outercode") if parms.ask(Question("in scene")) else None  # from an unlocked wrangle
        outer = promoted.values[0][0] if promoted and promoted.type is Type.STRING else ""
        options = {"network": Network("", {}, code, match=match, outer_code=outer), "exports": exports}
    else:
        network, definitions = network_of(parms)
        options = {"network": replace(network, match=match) if match != "id" else network, "definitions": definitions}
    names = ("bindname", "bindprimname") if is_voxels else ("bindparm", "bindname")
    names = ("bindparm", "binddata") if parms.declared.parm("binddata1") else names  # as DOPs call them
    pairs = [(parms[f"{names[0]}{at}"], parms[f"{names[1]}{at}"]) for at in parms.bindings]
    pairs += [(parms[f"bindgroupparm{at}"], GROUP_PREFIX + parms[f"bindgroupname{at}"]) for at in parms.groupbindings]
    groups = f"{'^' * (not parms.groupautobind)}{GROUP_PREFIX}*"
    return options | {
        "bindings": {name: attribute for name, attribute in pairs if name and attribute},
        "by_name": f"{'*' * parms.autobind} {groups}" if not (parms.autobind and parms.groupautobind) else "*",
        "mask": parms.vex_outputmask,
    }


@sop(
    "attribwrangle pointwrangle",
    inputs=(0, 4),
    parms={"class": CLASSES, "grouptype": GROUP_TYPES, **VEX, **OF_ELEMENTS},
    ignored=_IDLE,
    takes_any_parm=True,
    takes=ANY_TYPE,
)
def attribwrangle(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs VEX for each element."""
    return over_elements(parms, inputs, owner=parms["class"], group="group", **code_of(parms))


@sop(
    "attribvop",
    inputs=(0, 4),
    parms={
        "bindclass": CLASSES,
        "bindgroup": Text(kind="group"),
        "bindgrouptype": GROUP_TYPES,
        **VOPS,
        **OF_ELEMENTS,
    },
    ignored=_IDLE,
    takes_any_parm=True,
    takes=ANY_TYPE,
)
def attribvop(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs a VOP network for each element."""
    return over_elements(parms, inputs, owner=parms.bindclass, group="bindgroup", **code_of(parms))


@sop(
    "vopsop",
    inputs=(0, 4),
    parms={"vex_group": Text(kind="group"), **VOPS, **OF_ELEMENTS},
    ignored=_IDLE,
    takes_any_parm=True,
    takes=ANY_TYPE,
)
def vopsop(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs a VOP network for each point, as Houdini did before version 13."""
    return wrangled(parms, inputs, Owner.POINT, group=parms.vex_group, **code_of(parms))


def _over_voxels(parms: Parms, inputs: Sequence[Geometry | None]) -> Geometry | Late:
    options, volumes = code_of(parms), {"density": "each"} if parms.bindeach else {}
    for at in parms.bindings:
        if (name := parms[f"bindname{at}"]) and name not in options["bindings"]:
            volumes.setdefault(name, parms.known(f"bindprim{at}"))
    options["bindings"] |= {name: name for name in volumes}
    stencil = parms.vex_stencil.strip()
    if parms.ask(Question("given", "dop_timescale")):
        from vopgen.context import Settings

        options["settings"] = Settings(parms, time_scale=parms.dop_timescale)
    given = geometry = inputs[0] or Geometry.empty()
    keys = list(geometry.volumes)
    if parms.declared.parm("group"):
        geometry, keys = chosen_volumes(geometry, Pattern(parms.group.strip(), None, parms.warn))
    geometry, keys = in_components(geometry, keys) if parms.bindeach else (geometry, keys)
    options |= {"volumes": volumes, "among": keys, "group": stencil and f"@{stencil}>0.5"}
    made = wrangled(parms, [geometry, *inputs[1:]], Owner.VOXEL, **options)

    def finished(result: Geometry) -> Geometry:
        if parms.vex_geometrygenerator:
            return without_volumes(result)
        for key, volume in result.volumes.items():
            is_changed = volume.voxels.register is not geometry.volumes[key].voxels.register
            if is_changed and is_level_set(volume.kind) and parms.vdb_signedflood:
                result = with_volumes(result, {key: sign_flooded(volume)})
        return in_vectors(result, given)

    return (
        made._replace(arguments=[finished(made.arguments[0]), *made.arguments[1:]])
        if isinstance(made, Late)
        else finished(made)
    )


@sop("volumewrangle", inputs=(0, 4), parms={**VEX, **_OF_VOXELS}, ignored=_IDLE, takes_any_parm=True, takes=ANY_TYPE)
def volumewrangle(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs VEX for each active voxel. With `vex_stencil`, only for those where that volume is over 0.5."""
    return _over_voxels(parms, inputs)


@sop("volumevop", inputs=(0, 4), parms={**VOPS, **_OF_VOXELS}, ignored=_IDLE, takes_any_parm=True, takes=ANY_TYPE)
def volumevop(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs a VOP network for each active voxel."""
    return _over_voxels(parms, inputs)


def amount(parms: Parms, name: str) -> Scalar:
    """A parm that says how many elements there are to be."""
    given: Scalar = parms[name]
    require(given <= MOST_ELEMENTS, f"{name}: {{:g}} elements are more than the limit of {MOST_ELEMENTS:,}", given)
    return greatest(given, 0.0)  # type: ignore[no-any-return]


@sop(
    "network",
    inputs=(1, 4),
    parms={
        "class": Menu("auto point vertex primitive detail voxel number"),
        "count": Float(),
        "count_input": Int(-1),
        "count_class": Menu("point vertex primitive"),
        "group": Text(kind="group"),
        "group_class": Menu("auto point vertex primitive"),
        "when": Raw({}),
        "volumes": Raw({}),
        "update_normals": Toggle(),
        "draws": Int(),
    },
    takes=ANY_TYPE,
)
def network(parms: Parms, *inputs: Geometry | None) -> Geometry | Late:
    """Runs one of the graph's networks over any class. Each `run` step of a version 1 graph becomes one of these."""
    from vopgen.nodes.families.globals import VOXEL_NODES

    (body, definitions), geometry = network_of(parms), inputs[0]
    assert geometry
    is_voxels = any(node.type in VOXEL_NODES for node in body.nodes.values()) or (
        geometry.is_only_volumes and geometry.volumes
    )
    owner = Owner(parms["class"]) if parms["class"] != "auto" else Owner.VOXEL if is_voxels else Owner.POINT
    count = None
    if owner is Owner.NUMBER and (number := parms.known("count_input")) >= 0:
        if not (counted := inputs[number]):
            raise Error(
                f"count: reads input {number}, but the step's 'inputs' list, which starts at input 1, gives none"
            )
        count = counted.count(Owner(parms.count_class))
    elif owner is Owner.NUMBER:
        count = compute("trunc", Type.INT, amount(parms, "count"))

    def is_due(context: "Context") -> Value:
        due = ir.lift(True)
        with located("when"):
            for name, wanted in parms.when.items():
                if (value := type(context.settings)(parms).parameter(name)).type is not Type.INT:
                    raise Error(f"the parameter {name!r} is not an int")
                due &= ir.eq(value, int(wanted))
        return due

    options = {"group": parms.group, "group_owner": None if parms.group_class == "auto" else Owner(parms.group_class)}
    options |= {"is_due": is_due, "volumes": parms.volumes, "update_normals": parms.update_normals}
    return wrangled(
        parms,
        inputs,
        owner,
        body,
        count=count,
        definitions=definitions,
        draws=parms.draws,
        needs_inputs=True,
        **options,
    )
