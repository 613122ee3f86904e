"""The cases as graphs, as an artist would write them. Each frame depends on the last, or on the time."""

import os

import numpy as np

import vopgen
from benchmarks.wide import cases as c
from vopgen.data import GeometryData, Topology, Volume, box_transform
from vopgen.types import Owner

TARGET = os.environ.get("BENCHMARK_TARGET") or os.environ["BENCHMARK_DEVICE"]
MATHS = os.environ.get("BENCHMARK_MATHS", "exact")
running = given = None  # the last simulation that was started, and its graph and inputs


def synchronize():
    running.target.synchronize()


def restart():
    running.restart()


def sop(type, *others, **parms):
    """In a `chain`, its first input is the node before it."""
    return {"type": type, "inputs": list(others), "parms": parms}


def wrangle_(snippet, *others, over="point", **parms):
    return sop("attribwrangle", *others, snippet=snippet, **{"class": over}, **parms)


def voxels_(snippet, *others):
    return sop("volumewrangle", *others, snippet=snippet)


def vop(network, *others):
    return sop("attribvop", *others) | {"network": network}


def node(type, inputs=None, /, **parms):
    return {"type": type, "inputs": inputs or {}, "parms": parms}


def solver(*body, type="solver", **parms):
    return sop(type, **parms) | {"body": body}


def loop(count, *body):
    return solver(*body, type="loop", iterations=count)


def chain(nodes, before, stem):
    """The nodes by name, each wired to the last. Text stands for a point wrangle."""
    named = {}
    for number, each in enumerate(nodes):
        name, each = f"{stem}{number}", wrangle_(each) if isinstance(each, str) else each
        if each["inputs"] is None:
            named[name] = each | {"inputs": []}
        elif "body" in each:
            body = chain(each["body"], f"{name}.geo", f"{name}_")
            named[name] = each | {"body": body, "state": {"geo": {"start": before, "next": list(body)[-1]}}}
        else:
            named[name] = each | {"inputs": [before, *each["inputs"]]}
        before = name
    return named


def geometry(triangles=None, **rows):
    data = GeometryData({Owner.POINT: {name: values.T for name, values in rows.items()}})
    if triangles is not None:
        offsets = np.arange(0, triangles.size + 1, triangles.shape[1], dtype=np.int32)
        data.topology = Topology(offsets, triangles.ravel(), np.full(len(triangles), triangles.shape[1] == 3))
    return data


def volumes(half=1, **values):
    box = box_transform([-half] * 3, [half] * 3)
    arrays = {name: np.moveaxis(each, 0, -1) if each.ndim == 4 else each for name, each in values.items()}
    return GeometryData(volumes={name: Volume(each, box, "streak") for name, each in arrays.items()})


def start(first, result, *nodes, other=None, side=(), **fields):
    """The nodes are a chain from the geometry `first`. They may read `other`, or `side0`, which follows it."""
    global running, given
    main = chain(nodes, "first", "node")
    graph = {
        "version": 2,
        "nodes": {"first": sop("input"), "other": sop("input"), **chain(side, "other", "side"), **main},
        "outputs": [{"node": list(main)[-1], "file": "$F4.npz"}],
        **fields,
        "frames": {"end": 10_000} | fields.get("frames", {}),  # which tells `auto` that a GPU is worth starting
    }
    graph |= {"maths": MATHS} if MATHS != "exact" else {}
    inputs = {"first": first, "other": other or GeometryData()}
    running = simulation = vopgen.Simulation(graph, TARGET, inputs)
    given = graph, inputs

    def values():
        found = simulation.cook(list(main)[-1])[result]
        return found.reshape(-1, *found.shape[3:]) if found.ndim > 2 else found

    return simulation.step, values


def vector(parts):
    return "{{{}, {}, {}}}".format(*parts)


FALL = f"v@v += {vector(c.GRAVITY)} * @TimeInc; @P += v@v * @TimeInc;"
DRIFT = "@P += v@v * (0.02 * sin(@Time));"  # so that a search starts afresh on every frame


def advect(P, v):
    return start(geometry(P=P, v=v), "P", solver(FALL))


def smoke(P, v):
    nodes = {
        "global": node("geometryvopglobal"),
        "curl": node("curlnoise", {"pos": "global.P"}, type="correctnoise", turb=2, rough=0.5, amp=1),
        "wind": node("parameter", parmname="wind"),
        "air": node("add", {"input1": "curl.noise", "input2": "wind.wind"}),
        "slip": node("subtract", {"input1": "air.sum", "input2": "global.v"}),
        "drag": node("multiply", {"input1": "slip.diff", "input2": "global.TimeInc"}),
        "v": node("add", {"input1": "global.v", "input2": "drag.product"}),
        "step": node("multiply", {"input1": "v.sum", "input2": "global.TimeInc"}),
        "P": node("add", {"input1": "global.P", "input2": "step.product"}),
        "output": node("geometryvopoutput", {"P": "P.sum", "v": "v.sum"}),
    }
    fields = {"networks": {"smoke": {"nodes": nodes}}, "parameters": {"wind": {"type": "vector", "value": c.WIND}}}
    return start(geometry(P=P, v=v), "P", solver(vop("smoke")), frames={"substeps": c.SUBSTEPS}, **fields)


def displace(rest, N):
    """Fractal noise, added to P so that each frame has work to do."""
    nodes = {
        "global": node("geometryvopglobal"),
        "rest": node("bind", parmname="rest", parmtype="vector"),
        "noise": node("aanoise", {"pos": "rest.rest"}, maxoctave=c.OCTAVES, amp=c.AMPLITUDE),
        "push": node("multiply", {"input1": "global.N", "input2": "noise.noise"}),
        "P": node("add", {"input1": "global.P", "input2": "push.product"}),
        "output": node("geometryvopoutput", {"P": "P.sum"}),
    }
    return start(geometry(P=rest, rest=rest, N=N), "P", solver(vop("push")), networks={"push": {"nodes": nodes}})


def tornado(P):
    """A swirl is written into a vector volume, and moves P by the midpoint method."""
    swirl = """
        float sway = 0.5 * sin(@Time), x = @P.x - sway, z = @P.z;
        v@vel = set(-4 * z, sway, 4 * x) * (1 / (x * x + z * z + 1));"""
    move = """
        vector midway = @P + volumesamplev(1, "vel", @P) * (0.5 * @TimeInc);
        @P += volumesamplev(1, "vel", midway) * @TimeInc;"""
    air = volumes(c.HALF, vel=np.zeros((3, *[c.RESOLUTION] * 3), np.float32))
    return start(geometry(P=P), "P", solver(wrangle_(move, "side0")), other=air, side=[voxels_(swirl)])


def divergent(P):
    """The escape time of the Mandelbrot set at scattered points, added up from frame to frame."""
    escape = f"""
        float x = 0, y = 0;
        int turn = 0;
        while (turn < {c.TURNS} && x * x + y * y < 4) {{
            float next = x * x - y * y + @P.x;
            y = 2 * x * y + @P.y;
            x = next;
            turn++;
        }}
        i@turns += turn;"""
    return start(geometry(P=P), "turns", solver(escape))


def wrangle(P):
    colour = """
        float r = length(@P);
        float angle = atan2(@P.z, @P.x) + sin(3 * r - @Time) * exp(-0.5 * r);
        @Cd = set(cos(angle) * pow(r + 1, 0.7), log(r + 1), sin(angle));"""
    return start(geometry(P=P), "Cd", colour)


def whole(count, folder):
    """Frames of emitting, advecting, ageing and reaping, each written as .npz. Its `frame` is the whole run."""
    global running
    birth = """
        float scatter(int word) {{ return (shr(word, 8) & 16777215) / 16777216.0; }}
        @P = set(scatter(@id * {}), 0, scatter(@id * {}));
        @life = 0.5 + scatter(@id * {});""".format(*c.SCATTER)
    graph = {
        "version": 1,
        "frames": {"end": c.FRAMES},
        "geometry": {"points": {}},
        "emitters": {"patch": {"count": c.births(count), "velocity": c.WIND}},
        "networks": {"birth": {"vex": birth}, "fall": {"vex": FALL}},
        "steps": [
            {"emit": "patch", "into": "points", "birth": "birth"},
            {"run": "fall", "over": "points"},
            {"age": "points"},
            {"reap": "points"},
        ],
        "outputs": [{"geometry": "points", "file": "$F4.npz"}],
    }
    running = simulation = vopgen.Simulation(graph, TARGET)
    return lambda: simulation.run(folder), lambda: simulation.geometry["points"]["P"]


def colours(P):
    code = """
        float d = length(@P);
        @Cd = hsvtorgb(set(frac(@P.y * 0.3 + @Time), fit(d, 0, 2, 0.3, 1), fit01(rand(@ptnum), 0.5, 1)));
        @pscale = 0.1 * smooth(0.2, 1.5, d);"""
    return start(geometry(P=P), "Cd", code)


def ramp(P):
    code = """
        float mask = chramp("falloff", fit(distance(@P, set(sin(@Time), 0, 0)), 0, 2, 0, 1));
        @Cd = lerp({0.1, 0.2, 0.9}, {1, 0.6, 0.1}, mask);"""
    keys = [{"position": at, "value": value} for at, value in c.FALLOFF]
    return start(geometry(P=P), "Cd", code, parameters={"falloff": {"type": "ramp", "value": keys}})


def orient(P, v):
    code = """
        vector4 aim = dihedral({0, 0, 1}, normalize(v@v));
        p@orient = qmultiply(aim, quaternion(@Time + @P.x, {0, 0, 1}));
        v@up = qrotate(p@orient, {0, 1, 0});"""
    return start(geometry(P=P, v=v), "up", code)


def twist(P):
    code = """
        matrix3 m = ident();
        rotate(m, @P.y * 2 + @Time, normalize({1, 4, 2}));
        @P *= m;"""
    return start(geometry(P=P), "P", code)


def orbit(P, v):
    code = """
        vector p = @P, v = v@v, sun = set(2, sin(@Time), 0);
        for (int i = 0; i < 16; i++) {
            vector to = sun - p;
            v += normalize(to) / (length2(to) + 0.1) * 0.02;
            p += v / max(length(v), 1) * 0.02;
        }
        @P = p;"""
    return start(geometry(P=P, v=v), "P", code)


def fractal(P):
    code = """
        vector z = @P;
        float power = 8 + 0.01 * sin(@Time);
        int i;
        for (i = 0; i < 10; i++) {
            float r = length(z);
            if (r > 2) break;
            float theta = acos(z.z / r) * power, phi = atan2(z.y, z.x) * power;
            z = pow(r, power) * set(sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)) + @P;
        }
        i@turns = i;"""
    return start(geometry(P=P), "turns", code)


def pairs(P):
    code = """
        vector pull = 0;
        float soft = 0.02 + 0.01 * sin(@Time);
        for (int i = 0; i < @numpt; i++) {
            vector to = point(0, "P", i) - @P;
            float squared = dot(to, to) + soft;
            pull += to / (squared * sqrt(squared));
        }
        v@force = pull / @numpt;"""
    return start(geometry(P=P), "force", code)


def median(P):
    code = """
        float samples[];
        for (int i = 0; i < 9; i++) append(samples, frac(@P.x * (i + 1) + @P.y * (9 - i) + @Time));
        samples = sort(samples);
        f@middle = samples[4];"""
    return start(geometry(P=P), "middle", code)


def boxed(P, v):
    return start(geometry(P=P, v=v), "Cd", DRIFT, "@Cd = relbbox(0, @P);")


def lookup(P, v, target):
    return start(geometry(P=P, v=v, target=target), "P", '@P = lerp(@P, point(0, "v", i@target), sin(@Time));')


def blur(P, triangles):
    code = """
        vector total = 0;
        int near[] = neighbours(0, @ptnum);
        foreach (int other; near) total += point(0, "P", other);
        @P = lerp(@P, total / len(near), 0.5);"""
    return start(geometry(triangles, P=P), "P", solver(code))


def curvature(P, triangles):
    code = """
        vector up = normalize(set(0.1 * sin(@Time), 1, 0));
        float bend = 0;
        int count = neighbourcount(0, @ptnum);
        for (int i = 0; i < count; i++) {
            vector there = point(0, "P", neighbour(0, @ptnum, i));
            bend += acos(dot(normalize(there - @P), up));
        }
        f@bend = bend / count;"""
    return start(geometry(triangles, P=P), "bend", code)


def faces(P, triangles):
    code = """
        int corners[] = primpoints(0, @primnum);
        vector centre = 0;
        foreach (int corner; corners) centre += point(0, "P", corner);
        centre /= len(corners);
        vector a = point(0, "P", corners[0]), b = point(0, "P", corners[1]), c = point(0, "P", corners[2]);
        f@facing = dot(normalize(cross(c - a, b - a)), normalize(set(sin(@Time), 2, 0) - centre));"""
    return start(geometry(triangles, P=P), "facing", wrangle_(code, over="primitive"))


def radius(P, v, radius):
    code = """
        float total = 0, radius = chf("radius");
        foreach (int other; nearpoints(0, @P, radius)) total += 1 - distance(@P, point(0, "P", other)) / radius;
        f@density = total;"""
    return start(geometry(P=P, v=v), "density", DRIFT, wrangle_(code, radius=radius))


def pcfilter(P, v, radius):
    code = 'v@mean = pcfilter(pcopen(0, "P", @P, chf("radius"), 8), "v");'
    return start(geometry(P=P, v=v), "mean", DRIFT, wrangle_(code, radius=radius))


def nearpoint(P, v, radius):
    code = '@Cd = point(1, "v", nearpoint(1, @P.zxy + 0.02 * sin(@Time), chf("radius")));'
    return start(geometry(P=P), "Cd", wrangle_(code, "other", radius=radius), other=geometry(P=P, v=v))


def xyzdist(P, corners, triangles):
    code = """
        int face;
        vector uv;
        f@distance = xyzdist(1, @P + 0.02 * sin(@Time), face, uv);
        @P = primuv(1, "P", face, uv);"""
    return start(geometry(P=P), "distance", wrangle_(code, "other"), other=geometry(triangles, P=corners))


def intersect(P, corners, triangles):
    code = """
        vector hit, uv;
        if (intersect(1, @P, set(0.1 * sin(@Time), -2, 0.1), hit, uv) >= 0) @P = hit;"""
    return start(geometry(P=P), "P", wrangle_(code, "other"), other=geometry(triangles, P=corners))


def primuvconvert(P, curve):
    code = """
        float u = primuvconvert(1, frac(@P.x + 0.1 * @Time), 0, PRIMUV_UNITLEN_TO_UNIT);
        @P = primuv(1, "P", 0, set(u, 0, 0));"""
    line = geometry(np.arange(curve.shape[1], dtype=np.int32)[None], P=curve)
    return start(geometry(P=P), "P", wrangle_(code, "other"), other=line)


SWEEP = """
    vector at = set(@ix, @iy, @iz);
    @pressure = (volumeindex(0, "pressure", at - {1, 0, 0}) + volumeindex(0, "pressure", at + {1, 0, 0})
        + volumeindex(0, "pressure", at - {0, 1, 0}) + volumeindex(0, "pressure", at + {0, 1, 0})
        + volumeindex(0, "pressure", at - {0, 0, 1}) + volumeindex(0, "pressure", at + {0, 0, 1}) - @source) / 6;"""
PUSH_OUT = """
    float depth = volumesample(1, "surface", @P);
    if (depth < 0) {
        vector out = normalize(volumegradient(1, "surface", @P));
        @P -= out * depth;
        v@v -= out * (1.5 * min(dot(v@v, out), 0));
    }"""


def jacobi(source):
    return start(volumes(pressure=0 * source, source=source), "pressure", solver(loop(c.SWEEPS, voxels_(SWEEP))))


def collide(P, v, surface):
    return start(geometry(P=P, v=v), "P", wrangle_(DRIFT + PUSH_OUT, "other"), other=volumes(surface=surface))


def backtrace(density, vel):
    code = '@density = volumesample(0, "density", @P - v@vel * @TimeInc);'
    return start(volumes(density=density, vel=vel), "density", solver(voxels_(code)))


def blobs(density):
    code = """
        float d = @density;
        for (int i = 0; i < 6; i++) {
            float ball = length(@P - 0.6 * set(sin(@Time + i), cos(2 * i), sin(3 * i))) - 0.2;
            float h = clamp(0.5 + 0.5 * (ball - d) / 0.1, 0, 1);
            d = lerp(ball, d, h) - 0.1 * h * (1 - h);
        }
        @density = d;"""
    return start(volumes(density=density), "density", voxels_(code))


def tangents(P):
    code = """
        vector before = point(0, "P", max(@ptnum - 1, 0)), after = point(0, "P", min(@ptnum + 1, @numpt - 1));
        @N = normalize(after - before + set(0, 0.01 * cos(@Time), 0));
        f@curveu = @ptnum / float(@numpt - 1);"""
    return start(geometry(P=P), "N", code)


def uvs(P, triangles):
    code = 'vector p = point(0, "P", vertexpoint(0, @vtxnum)); v@uv = set(p.x + @Time, p.z * 2, @primnum % 4);'
    return start(geometry(triangles, P=P), "uv", wrangle_(code, over="vertex"))


def areas(P, triangles):
    measure = """
        vector a = point(0, "P", primpoint(0, @primnum, 0));
        vector b = point(0, "P", primpoint(0, @primnum, 1)), c = point(0, "P", primpoint(0, @primnum, 2));
        f@area = length(cross(b - a, c - a)) * (1 + @Time) / 2;"""
    share = 'f@mass = 0; foreach (int face; pointprims(0, @ptnum)) f@mass += prim(0, "area", face) / 3;'
    return start(geometry(triangles, P=P), "mass", wrangle_(measure, over="primitive"), share)


def life(alive):
    """Conway's, on points that are numbered as a grid's are."""
    code = """
        int side = chi("side"), x = @ptnum % side, y = @ptnum / side, around = -i@alive;
        for (int j = -1; j <= 1; j++) for (int i = -1; i <= 1; i++)
            around += point(0, "alive", (y + j + side) % side * side + (x + i + side) % side);
        i@alive = around == 3 || (around == 2 && i@alive);"""
    return start(geometry(alive=alive), "alive", solver(wrangle_(code, side=round(len(alive) ** 0.5))))


def march(P, surface):
    code = """
        vector ray = normalize(set(0.3 * sin(@Time), -1, 0.2));
        float gone = 0;
        for (int i = 0; i < 32; i++) {
            float gap = volumesample(1, "surface", @P + ray * gone);
            if (gap < 0.001 || gone > 2) break;
            gone += gap;
        }
        f@gone = gone;"""
    return start(geometry(P=P), "gone", wrangle_(code, "other"), other=volumes(surface=surface))


def soften(density):
    code = """
        float total = 0;
        for (int z = -1; z <= 1; z++) for (int y = -1; y <= 1; y++) for (int x = -1; x <= 1; x++)
            total += volumeindex(0, "density", set(@ix + x, @iy + y, @iz + z));
        @density = total / 27;"""
    return start(volumes(density=density), "density", solver(voxels_(code)))


def smear(density):
    code = """
        int r = chi("reach");
        float total = 0;
        for (int z = -r; z <= r; z++) for (int y = -r; y <= r; y++) for (int x = -r; x <= r; x++)
            total += volumeindex(0, "density", set(@ix + x, @iy + y, @iz + z));
        @density = total * (1 + @Time);"""
    return start(volumes(density=density), "density", sop("volumewrangle", snippet=code, reach=c.REACH))


def slope(density):
    code = '@density = length(volumegradient(0, "density", @P)) * (1 + @Time);'
    return start(volumes(density=density), "density", voxels_(code))


def highest(P, triangles):
    """The middle one of the rises to a point's higher neighbours."""
    code = """
        float rises[];
        foreach (int other; neighbours(0, @ptnum)) {
            float rise = dot(point(0, "P", other) - @P, set(0.1 * sin(@Time), 1, 0));
            if (rise > 0) append(rises, rise);
        }
        f@rise = sort(rises)[len(rises) / 2];"""
    return start(geometry(triangles, P=P), "rise", code)


def inertia(P, triangles):
    code = """
        matrix3 spread = ident() * (1 + @Time);
        foreach (int other; neighbours(0, @ptnum)) {
            vector to = (point(0, "P", other) - @P) * sqrt(@numpt);
            spread += outerproduct(to, to);
        }
        v@flat = {0, 1, 0} * invert(spread);"""
    return start(geometry(triangles, P=P), "flat", code)


def match(P, v, id):
    code = '@P += point(1, "v", findattribval(1, "point", "id", 3 * @ptnum)) * sin(@Time);'
    return start(geometry(P=P), "P", wrangle_(code, "other"), other=geometry(v=v, id=id))


def pciterate(P, v, radius):
    code = """
        int handle = pcopen(0, "P", @P, chf("radius"), 8);
        vector total = 0, speed;
        float away;
        while (pciterate(handle)) {
            pcimport(handle, "v", speed);
            pcimport(handle, "point.distance", away);
            total += speed * (chf("radius") - away);
        }
        v@push = total;"""
    return start(geometry(P=P, v=v), "push", DRIFT, wrangle_(code, radius=radius))


def deposit(P, v, target):
    code = 'setpointattrib(0, "mass", i@target, @P.x + @Time, "add");'
    return start(geometry(P=P, target=target, mass=v[0]), "mass", code)


def cull(P, v):
    return start(geometry(P=P, v=v), "v", "if (@P.x > 0.01 * (int(@Frame) % 2)) removepoint(0, @ptnum);")


def hairs(P, v):
    code = 'addprim(0, "polyline", @ptnum, addpoint(0, @P + v@v * (0.1 + 0.02 * sin(@Time))));'
    return start(geometry(P=P, v=v), "P", code)


def lorenz(count):
    """With a `rho` at which it spirals in, so that rounding does not grow."""
    code = """
        vector p = set(1, 1, 1 + sin(@Time));
        int line = addprim(0, "polyline");
        for (int i = 0; i < chi("count"); i++) {
            p += 0.0001 * set(10 * (p.y - p.x), p.x * (14 - p.z) - p.y, p.x * p.y - 2.5 * p.z);
            addvertex(0, line, addpoint(0, p));
        }"""
    return start(GeometryData(), "P", wrangle_(code, over="detail", count=count))


def peak(P):
    code = """
        float top = -1e9;
        i@who = -1;
        for (int i = 0; i < @numpt; i++) {
            vector p = point(0, "P", i);
            float height = p.y + p.x * sin(@Time);
            if (height > top) {
                top = height;
                i@who = i;
            }
        }"""
    return start(geometry(P=P), "who", wrangle_(code, over="detail"))


def total(P):
    code = """
        float total = 0;
        vector centre = set(sin(@Time), 0, 0);
        for (int i = 0; i < @numpt; i++) total += distance(point(0, "P", i), centre);
        f@mean = total / @numpt;"""
    return start(geometry(P=P), "mean", wrangle_(code, over="detail"))


radius_in_order, total_in_order = radius, total


def sparks(count, surface):
    """Particles are born, fall, bounce off a volume and the ground, die, and leave trails."""
    birth = f"""
        int id = (int(@Frame) - 1) * @numelem + @elemnum;
        vector random = rand(id);
        int point = addpoint(0, set(random.x - 0.5, 0.7, random.z - 0.5));
        setpointattrib(0, "v", point, {vector(c.WIND)} * random.y);
        setpointattrib(0, "left", point, 12 + id % 24);"""
    bounce = """
        if (@P.y < -0.9) {
            @P.y = -0.9;
            v@v *= {0.8, -0.5, 0.8};
        }
        if (--i@left < 0) removepoint(0, @ptnum);"""
    born = wrangle_(birth, over="number", vex_numcount=c.births(count) // c.TRAIL)
    simulated = solver(sop("merge", "side0"), FALL, wrangle_(PUSH_OUT, "other"), bounce)
    nodes = simulated, sop("trail", length=c.TRAIL, evalframe=True)
    graph = {"other": volumes(surface=surface), "side": [born | {"inputs": None}]}
    return start(GeometryData(), "P", *nodes, **graph)


def growth(P):
    """A loop's points push each other apart and follow their neighbours, and a few long edges split."""
    relax = """
        vector push = 0;
        foreach (int other; nearpoints(0, @P, 2.5)) {
            vector away = @P - point(0, "P", other);
            push += normalize(away) * (1 - length(away) / 2.5);
        }
        vector before = point(0, "P", i@before), after = point(0, "P", i@after);
        @P += 0.3 * push + 0.2 * ((before + after) / 2 - @P);"""
    split = """
        vector after = point(0, "P", i@after);
        if (distance(@P, after) > 0.5 && (@ptnum + int(@Frame)) % 16 == 0) {
            int middle = addpoint(0, (@P + after) / 2);
            setpointattrib(0, "before", middle, @ptnum);
            setpointattrib(0, "after", middle, i@after);
            setpointattrib(0, "before", i@after, middle);
            i@after = middle;
        }"""
    numbers = np.arange(P.shape[1], dtype=np.int32)
    frame, result = start(
        geometry(P=P, before=np.roll(numbers, 1), after=np.roll(numbers, -1)), "P", solver(relax, split)
    )
    return frame, lambda: result()[: len(numbers)]


def reaction(P, triangles):
    """Gray and Scott's, over a mesh."""
    code = """
        float a = 0, b = 0;
        int near[] = neighbours(0, @ptnum);
        foreach (int other; near) {
            a += point(0, "a", other);
            b += point(0, "b", other);
        }
        float made = @a * @b * @b;
        @a += 0.9 * (a / len(near) - @a) - made + 0.055 * (1 - @a);
        @b += 0.45 * (b / len(near) - @b) + made - 0.117 * @b;"""
    return start(geometry(triangles, P=P, **c.chemicals(P)), "b", solver(loop(c.RELAXATIONS, code)))


def cloth(P, triangles):
    """Position-based dynamics, with one edge pinned."""
    predict = f"v@last = @P; if (v@rest.x > 0.01) {{ {FALL} }}"
    relax = """
        vector move = 0;
        int near[] = neighbours(0, @ptnum);
        foreach (int other; near) {
            vector to = point(0, "P", other) - @P;
            move += to * (1 - distance(v@rest, point(0, "rest", other)) / length(to));
        }
        if (v@rest.x > 0.01) @P += move / len(near);"""
    nodes = predict, loop(c.RELAXATIONS, relax), "v@v = (@P - v@last) / @TimeInc;"
    return start(geometry(triangles, P=P, rest=P, v=0 * P), "P", solver(*nodes))


def plume(density):
    """Smoke on a grid: it is fed, rises, is carried along, and is made free of divergence."""
    feed = "@density += max(0, 1 - 4 * distance(@P, {0, -0.6, 0})); v@vel.y += @density * @TimeInc;"
    carry = """
        vector from = @P - v@vel * @TimeInc;
        @density = volumesample(0, "density", from);
        v@vel = volumesamplev(0, "vel", from);"""
    diverge = """
        vector at = set(@ix, @iy, @iz);
        @source = 0.5 * (volumeindexv(0, "vel", at + {1, 0, 0}).x - volumeindexv(0, "vel", at - {1, 0, 0}).x
            + volumeindexv(0, "vel", at + {0, 1, 0}).y - volumeindexv(0, "vel", at - {0, 1, 0}).y
            + volumeindexv(0, "vel", at + {0, 0, 1}).z - volumeindexv(0, "vel", at - {0, 0, 1}).z);"""
    project = """
        vector at = set(@ix, @iy, @iz);
        v@vel -= 0.5 * set(volumeindex(0, "pressure", at + {1, 0, 0}) - volumeindex(0, "pressure", at - {1, 0, 0}),
            volumeindex(0, "pressure", at + {0, 1, 0}) - volumeindex(0, "pressure", at - {0, 1, 0}),
            volumeindex(0, "pressure", at + {0, 0, 1}) - volumeindex(0, "pressure", at - {0, 0, 1}));"""
    fields = volumes(density=density, vel=np.array([density] * 3), pressure=density, source=density)
    nodes = *map(voxels_, (feed, carry, diverge)), loop(c.SWEEPS, voxels_(SWEEP)), voxels_(project)
    return start(fields, "vel", solver(*nodes))


def flock(P, v, radius):
    steer = """
        vector centre = 0, heading = 0, apart = 0;
        float radius = chf("radius");
        int near[] = nearpoints(0, @P, radius, 16);
        foreach (int other; near) {
            vector there = point(0, "P", other);
            centre += there;
            heading += point(0, "v", other);
            apart += normalize(@P - there) * (1 - distance(@P, there) / radius);
        }
        v@v = normalize(v@v + 0.1 * (centre / len(near) - @P) / radius + 0.2 * heading / len(near) + 0.1 * apart);"""
    move = '@P = clamp(@P + v@v * (0.2 * chf("radius")), -1, 1);'
    return start(geometry(P=P, v=v), "P", solver(wrangle_(steer, radius=radius), wrangle_(move, radius=radius)))
