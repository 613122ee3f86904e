"""The POPs that set attributes and groups: colour, limits, properties, death, and the artist's own code."""

from __future__ import annotations

from dataclasses import replace

from vopgen.errors import Error
from vopgen.houdini.translation.containers import translate_container
from vopgen.houdini.translation.pops.builder import PARTICLES, Pop, group_name
from vopgen.houdini.translation.pops.feeds import picked

_COMMON = "activate usegroup partgroup "
_CHOOSING = (
    f"{_COMMON}enablerule rulecode enablebounding boundtype size t boundsop boundiso boundinvert enablerandom "
    "chance seed randbehavior userandomexpression randomcode "
)
_LIMITS = ("speedmin", "speedmax", "spinmin", "spinmax")
_PROPERTIES = ("pscale", "mass", "bounce", "bounceforward", "friction", "dynamicfriction", "drag", "dragexp")
COLOUR_PARMS = (
    f"{_COMMON}updatecolor colortype color uselocalconstant localconstant seed localrandom ramp startcolor endcolor "
    "blendramp ramprange localramp localblendramp updatealpha alphatype alpha uselocalalphaconstant localalphaconstant "
    "alpharamp alpharamprange localalpharamp"
)
KILL_PARMS = _CHOOSING + "randombehavior"
STREAM_PARMS = _CHOOSING + "streamname preservestream"
GROUP_PARMS = f"{_CHOOSING}groupname preservegroup boundsource dopobj dataname docombine combinegroup " + " ".join(
    f"combine_{part}{number}" for part in ("not", "grp", "op") for number in range(1, 5)
)
LIMIT_PARMS = _COMMON + "uselocal localexpression " + " ".join(f"{name} do{name}" for name in _LIMITS)
PROPERTY_PARMS = f"{_COMMON}uselocal localexpression spinshape dragshape dragcenter cling " + " ".join(
    f"{name} do{name}" for name in _PROPERTIES
)


def colour(pop: Pop) -> None:
    def along(ramp: str, expression: str, range: str) -> tuple[str, str]:
        """Code that sets `ramp`, and the look-up."""
        code = f"float ramp = 0;\n{pop.expression('', expression, 'ramp = @nage;')}\n"
        code += f"vector2 pop_range = {pop.value(range, [0, 1])};"
        return code, pop.ramp(ramp, "fit(ramp, pop_range.x, pop_range.y, 0.0, 1.0)")

    parts = []
    kind = pop.menu("colortype", "constant random ramp blend") if pop.on("updatecolor", True) else ""
    if kind == "constant":
        parts.append(
            f"{pop.variables(color=[1, 1, 1])}\n{pop.expression('uselocalconstant', 'localconstant')}\n@Cd = color;"
        )
    elif kind == "random":
        parts.append(f"{pop.variables(seed=0)}\n{pop.expression('', 'localrandom', 'seed += @id;')}\n@Cd = rand(seed);")
    elif kind == "ramp":
        parts.append("{}\n@Cd = {};".format(*along("ramp", "localramp", "ramprange")))
    elif kind == "blend":
        code, blend = along("blendramp", "localblendramp", "ramprange")
        ends = pop.variables(startcolor=[1, 0, 0], endcolor=[1, 1, 0])
        parts.append(f"{ends}\n{code}\n@Cd = lerp(startcolor, endcolor, float({blend}));")
    if pop.on("updatealpha"):
        pop.builder.default(pop.node, "Alpha", 1)
        if pop.menu("alphatype", "constant ramp") == "ramp":
            parts.append("{}\nf@Alpha = {};".format(*along("alpharamp", "localalpharamp", "alpharamprange")))
        else:
            changing = pop.expression("uselocalalphaconstant", "localalphaconstant")
            parts.append(f"{pop.variables(alpha=1)}\n{changing}\nf@Alpha = alpha;")
    pop.act("\n".join(f"{{\n{part}\n}}" for part in parts))


def _set_each(pop: Pop, defaults: dict[str, float]) -> None:
    """Sets the attributes whose toggles are on, from parms of their names."""
    chosen = [name for name in defaults if pop.on(f"do{name}")]
    for name in chosen:
        pop.builder.default(pop.node, name, defaults[name])
    setting = "\n".join(f"f@{name} = {name};" for name in chosen)
    pop.act(f"{pop.variables(**defaults)}\n{pop.expression('uselocal', 'localexpression')}\n{setting}")


def speed_limit(pop: Pop) -> None:
    _set_each(pop, dict.fromkeys(_LIMITS, -1))


def properties(pop: Pop) -> None:
    _set_each(pop, dict.fromkeys(_PROPERTIES, 1) | pop.builder.physical)


def _choice(pop: Pop, variable: str) -> str:
    """Code that declares a variable, and sets it to whether the rule, the bounds or chance pick the particle."""
    lines = [f"int {variable} = 0;", pop.expression("enablerule", "rulecode")]
    if pop.on("enablebounding"):
        kind = pop.menu("boundtype", "box sphere !object volume")
        if kind == "volume":
            geometry = picked(pop, "boundsource", "boundsop", "sop dop")
            inside = f'volumesample("{geometry}", 0, @P) > {pop.value("boundiso", 0)}'
        else:
            offset, half = f"(@P - {pop.value('t', [0, 0, 0])})", f"({pop.value('size', [1, 1, 1])} / 2)"
            inside = f"max(abs({offset}) - {half}) <= 0" if kind == "box" else f"length({offset} / {half}) <= 1"
        lines.append(f"if ({'!' * pop.on('boundinvert')}({inside})) {variable} = 1;")
    if pop.on("enablerandom"):
        adds = (
            pop.menu("randombehavior" if "randombehavior" in pop.node.parms else "randbehavior", "add remove") == "add"
        )
        lines += [pop.variables(chance=0.5, seed=0), pop.expression("userandomexpression", "randomcode")]
        lines.append(f"if (float(rand(seed + @id)) < chance) {variable} = {int(adds)};")
    return "\n".join(lines)


def kill(pop: Pop) -> None:
    pop.act(f"{_choice(pop, 'dead')}\nif (dead) i@dead = 1;")


def _collect(pop: Pop, name: str, preserves: bool) -> None:
    code = f"{_choice(pop, 'ingroup')}\npop_member = pop_member || ingroup;"
    was = f"i@group_{name}" if preserves else "0"
    pop.run(f"int pop_member = {was};\nif ({pop.chosen() or 1}) {{\n{code}\n}}\ni@group_{name} = pop_member;")


def group(pop: Pop) -> None:
    pop.only("docombine", "off", "0")
    if name := group_name(pop, "groupname"):
        _collect(pop, name, pop.on("preservegroup"))


def stream(pop: Pop) -> str:
    if not (name := group_name(pop, "streamname", "stream_")):
        raise Error("parm streamname: it is empty")
    _collect(pop, name, pop.on("preservestream"))
    return name


def own_code(pop: Pop) -> None:
    """A POP VOP or a POP Wrangle."""
    plan, test = pop.builder.plan, pop.chosen()
    others = {name: pop.node.parms[name] for name in pop.node.parms if name not in _COMMON.split()}
    translated = translate_container(pop.job, replace(pop.node, parms=others))
    plain = test.strip("()").removeprefix("i@group_")
    if pop.streams and plain == pop.streams[0]:
        translated.step["group"] = plain
    elif test:
        pop.run(f"i@group_pop_chosen = {test};", "_chosen")
        translated.step["group"] = "pop_chosen"
    inputs = pop.inputs(translated.feeds | pop.bound_inputs())
    plan.run(pop.builder.name(pop.node.name, plan.networks), translated, PARTICLES, inputs)
