"""The POPs that push particles. They add to `force`, or blend a wind into `targetv` and `airresist`."""

from __future__ import annotations

from vopgen.houdini.translation.pops.builder import MASS, PARTICLES, Pop, group_name, member
from vopgen.houdini.translation.pops.feeds import picked

_COMMON = "activate usegroup partgroup ignoremass "
_NOISE = "amp swirlsize swirlscale pulselength rough atten turb offset uselocalnoise localnoiseexpression "
FORCE_PARMS = _COMMON + _NOISE + "force uselocalforce localforceexpression"
WIND_PARMS = _COMMON + _NOISE + "wind windspeed airresist uselocalwind localwindexpression"
DRAG_PARMS = _COMMON + "windvelocity airresist uselocaldrag localdragexpression"
AXIS_PARMS = (
    f"{_COMMON}type t dir r height uselocalshape localshapeexpression orbitspeed liftspeed suctionspeed uselocalspeed "
    "localspeedexpression softedge innerstrength outerstrength uselocalfalloff localfalloffexpression treataswind "
    "airresist uselocalbehavior localbehavior"
)
ATTRACT_PARMS = (
    f"{_COMMON}attracttype goal goalvel usecontextgeo dopobjects soppath pointgroup matchmethod usepartid partidattrib "
    "usegoalid goalidattrib numclusters goalprim goalprimuv uselocalprimuv primuvcode uselocalgoal goalcode "
    "forcemethod predictintercept forcescale reversaldist peakdist mindist maxdist ambientspeed speedscale "
    "uselocalforce forcecode"
)
ADVECT_PARMS = (
    f"{_COMMON}velsource dopobj soppath fieldname velscale advecttype velupdate treataswind forcescale airresist "
    "remapforce forceramp velblend advectmethod cfl uselocal localexpression"
)
_ZERO = [0, 0, 0]


def _weight(pop: Pop) -> str:
    return f" * {MASS}" * pop.on("ignoremass", True)


def _push(pop: Pop, force: str) -> str:
    return f"v@force += ({force}){_weight(pop)};"


def _blow(pop: Pop, wind: str, resistance: str = "airresist") -> str:
    return f"""
        float pop_share = ({resistance}){_weight(pop)};
        f@airresist += pop_share;
        if (f@airresist != 0) v@targetv += ({wind} - v@targetv) * (pop_share / f@airresist);
    """


def _noise(pop: Pop) -> str:
    """Declares pop_noise."""
    shape = pop.variables(amp=0, swirlsize=1, swirlscale=[1, 1, 1], pulselength=1, offset=[0, 0, 0, 0])
    return f"""
        {shape}
        {pop.variables(rough=0.5, atten=1, turb=3)}
        {pop.expression("uselocalnoise", "localnoiseexpression")}
        vector pop_noise = 0, pop_at = @P / (swirlscale * swirlsize);
        vector4 pop_place = set(pop_at.x, pop_at.y, pop_at.z, @Time / pulselength) - offset;
        if (amp != 0) pop_noise = amp * swirlnoise(pop_place, turb, rough, atten);
    """


def force(pop: Pop) -> None:
    pop.act(f"""
        {pop.variables(force=_ZERO)}
        {pop.expression("uselocalforce", "localforceexpression")}
        {_noise(pop)}
        {_push(pop, "force + pop_noise")}
    """)


def wind(pop: Pop) -> None:
    pop.act(f"""
        {pop.variables(wind=_ZERO, windspeed=1, airresist=1)}
        {pop.expression("uselocalwind", "localwindexpression")}
        {_noise(pop)}
        {_blow(pop, "wind * windspeed + pop_noise")}
    """)


def drag(pop: Pop) -> None:
    pop.act(f"""
        {pop.variables(windvelocity=_ZERO, airresist=1)}
        {pop.expression("uselocaldrag", "localdragexpression")}
        {_blow(pop, "windvelocity")}
    """)


def axis_force(pop: Pop) -> None:
    nearest = """
        vector pop_along = pop_axis;
        vector pop_out = pop_from - pop_axis * clamp(dot(pop_from, pop_axis), -height / 2, height / 2);
        float pop_reach = r;
    """
    if pop.menu("type", "sphere torus") == "torus":
        nearest = """
            vector pop_spoke = normalize(pop_from - pop_axis * dot(pop_from, pop_axis));
            vector pop_along = cross(pop_axis, pop_spoke), pop_out = pop_from - pop_spoke * r;
            float pop_reach = height;
        """
    as_wind = _blow(pop, "pop_speed", "airresist * pop_strength")
    pop.act(f"""
        {pop.variables(t=_ZERO, dir=[0, 1, 0], r=1, height=1, orbitspeed=1, liftspeed=0, suctionspeed=0)}
        {pop.variables(softedge=0.25, innerstrength=1, outerstrength=0, airresist=1)}
        {pop.expression("uselocalshape", "localshapeexpression")}
        {pop.expression("uselocalspeed", "localspeedexpression")}
        {pop.expression("uselocalfalloff", "localfalloffexpression")}
        {pop.expression("uselocalbehavior", "localbehavior")}
        vector pop_axis = normalize(dir), pop_from = @P - t;
        {nearest}
        if (length(pop_out) < pop_reach) {{
            float pop_fade = clamp((length(pop_out) / pop_reach - softedge) / (1 - softedge), 0.0, 1.0);
            float pop_strength = lerp(innerstrength, outerstrength, pop_fade);
            vector pop_speed = normalize(cross(pop_along, pop_out)) * orbitspeed + pop_along * liftspeed;
            pop_speed -= normalize(pop_out) * suctionspeed;
            {as_wind if pop.on("treataswind", True) else _push(pop, "pop_speed * pop_strength")}
        }}
    """)


def attract(pop: Pop) -> None:
    pop.menu("forcemethod", "accel !follow")
    pop.only("predictintercept", "off", "0")
    pop.act(f"""
        {pop.variables(goal=_ZERO, forcescale=1, reversaldist=0, peakdist=0.1, mindist=0, maxdist=100)}
        int pop_found = 1;
        {_goal(pop)}
        {pop.expression("uselocalgoal", "goalcode")}
        {pop.expression("uselocalforce", "forcecode")}
        float pop_far = distance(goal, @P), pop_beyond = pop_far - reversaldist;
        float pop_pull = peakdist > 0 ? clamp(pop_beyond / peakdist, -1.0, 1.0) : sign(pop_beyond);
        if (pop_found && pop_far < mindist) {{
            {_push(pop, "-@v / @TimeInc")}
        }} else if (pop_found && pop_far <= maxdist) {{
            {_push(pop, "normalize(goal - @P) * forcescale * pop_pull")}
        }}
    """)


def _goal(pop: Pop) -> str:
    """Sets goal and pop_found."""
    kind = pop.menu("attracttype", "position particles points surface")
    if kind == "position":
        return ""
    source = PARTICLES if kind == "particles" else picked(pop, "usecontextgeo", "soppath")
    if kind == "surface":
        return f"""
            int goalprim = {pop.value("goalprim", 0, "int")};
            {pop.variables(goalprimuv=_ZERO)}
            {pop.expression("uselocalprimuv", "primuvcode")}
            pop_found = goalprim >= 0 && goalprim < nprimitives("{source}");
            goal = primuv("{source}", "P", goalprim, goalprimuv);
        """
    goals = source
    if test := member("point", pop.read.text("pointgroup")):
        goals = pop.builder.scratch(f"{pop.node.name}_goals")
        pop.builder.plan.steps.append({"copy": source, "into": goals})
        pop.run(f"if (!{test}) removepoint(0, @ptnum);", "_goals", goals)
    if pop.menu("matchmethod", "center point") == "center":
        pop.only("numclusters", "1")
        centre = pop.builder.scratch(f"{pop.node.name}_centre")
        adding = f'for (int at = 0; at < npoints("{goals}"); at++) v@centre += vector(point("{goals}", "P", at));'
        pop.run(f'v@centre = 0;\n{adding}\nv@centre /= npoints("{goals}");', "_centre", centre, "detail")
        return f'goal = detail("{centre}", "centre");\npop_found = npoints("{goals}") > 0;'
    own, other = (group_name(pop, f"{side}idattrib") * pop.on(f"use{side}id") for side in ("part", "goal"))
    by_value = f'haspointattrib("{goals}", "{other}") ? findattribval("{goals}", "point", "{other}", pop_match) : '
    return f"""
        int pop_match = {f'haspointattrib(0, "{own}") ? i@{own} : ' * bool(own)}@ptnum;
        pop_match = {by_value * bool(other)}pop_match % max(npoints("{goals}"), 1);
        pop_found = pop_match >= 0 && pop_match < npoints("{goals}");
        goal = point("{goals}", "P", pop_match);
    """


def advect(pop: Pop) -> None:
    geometry = picked(pop, "velsource", "soppath", "sop dop")
    # Without a volume of that name, the first three are the velocity.
    name = f'"{geometry}", "{group_name(pop, "fieldname") or "vel"}"'
    is_named = f'volumevoxeldiameter({name}) + volumevoxeldiameter({name[:-1]}.x") > 0'
    sample = f'velscale * ({is_named} ? volumesamplev({name}, @P) : volumesamplev("{geometry}", 0, @P))'
    kind = pop.menu("advecttype", "force velocity position")
    if kind == "velocity":
        effect = f"@v = lerp(@v, {sample}, velblend);"
    elif kind == "force":
        remap = f" * float({pop.ramp('forceramp', 'forceramp')})" if pop.on("remapforce") else ""
        as_wind = pop.on("treataswind", True)
        effect = _blow(pop, sample, f"airresist{remap}") if as_wind else _push(pop, f"{sample} * forcescale{remap}")
    else:
        effect = f"@P += {sample} * @TimeInc;"
        if pop.menu("advectmethod", "single trace !tracemid !tracerk3 !tracerk4") == "trace":
            effect = f"""
                float pop_voxel = volumevoxeldiameter("{geometry}", 0) / sqrt(3.0);
                int pop_steps = clamp(int(ceil(length({sample}) * @TimeInc / (cfl * pop_voxel))), 1, 1000);
                for (int pop_step = 0; pop_step < pop_steps; pop_step++) @P += {sample} * (@TimeInc / pop_steps);
            """
        effect += {"none": "", "final": f"\n@v = {sample};", "zero": "\n@v = 0;"}[
            pop.menu("velupdate", "none final zero")
        ]
    pop.act(f"""
        {pop.variables(velscale=1, forcescale=1, airresist=1, velblend=0.5, cfl=1)}
        float forceramp = 0;
        {pop.expression("uselocal", "localexpression")}
        {effect}
    """)
