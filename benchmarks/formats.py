"""Time each file format against a plain write of the same bytes, and against other libraries' readers.

    python -m benchmarks.formats [--points N] [--repeats N] [--folder DIR] [--only .ply .npz]

Peers that are not installed are left out: pip install orjson plyfile pyvista-miniply pyvista-stl rapidobj
tinyobjloader usd-core. Each figure is the best of its repeats, with files in the page cache.
"""

import argparse
import importlib
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from vopgen import Error, formats
from vopgen.data import GeometryData, Topology
from vopgen.types import Owner


def particles(count):
    """Laid out as the runtime hands them over: each component contiguous."""
    random = np.random.default_rng(0)
    points = {name: random.standard_normal((3, count + 64), np.float32).T[:count] for name in ("P", "v")}
    points |= {"age": random.random(count, np.float32), "id": np.arange(count, dtype=np.int32)}
    return GeometryData({Owner.POINT: points})


def mesh(count):
    side = round(count**0.5)
    corners = np.arange(side * side, dtype=np.int32).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    points = (corners + np.int32([0, 1, side, 1, side + 1, side])).ravel()
    topology = Topology(np.arange(0, len(points) + 1, 3, dtype=np.int32), points, np.ones(len(points) // 3, bool))
    return GeometryData({Owner.POINT: {"P": particles(side * side).positions}}, topology)


def best(repeats, job, *arguments, remove=None):
    times = []
    while len(times) < repeats and sum(times) < 3:
        if remove:
            remove.unlink(missing_ok=True)
        start = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def tinyobj(module, path):
    reader, config = module.ObjReader(), module.ObjReaderConfig()
    config.triangulate = False
    reader.ParseFromFile(str(path), config)
    return reader.GetAttrib().numpy_vertices(), [shape.mesh.numpy_indices() for shape in reader.GetShapes()]


def plyfile(module, path):
    data = module.PlyData.read(path, mmap="c", known_list_len={"face": {"vertex_indices": 3}})
    return [
        np.array(element.data["vertex_indices"] if element.name == "face" else element.data.view(np.uint8))
        for element in data
    ]


def usd(module, path):
    stage = module.Stage.Open(str(path))
    return [np.array(value.Get()) for prim in stage.Traverse() for value in prim.GetAuthoredAttributes()]


def trimesh_load(module, path):
    return module.load(path, process=False)


# Nothing outside Houdini reads today's .bgeo, so its peer is the bound on any reader: loading the bytes.
READERS = {
    ".obj": {"rapidobj": lambda m, p: m.parse_obj(str(p)).vertices, "tinyobjloader": tinyobj},
    ".ply": {"pyvista_miniply": lambda m, p: m.read(str(p)), "plyfile": plyfile},
    ".ascii.ply": {"pyvista_miniply": lambda m, p: m.read(str(p))},
    ".npz": {"numpy": lambda m, p: dict(m.load(p))},
    ".geo": {"orjson": lambda m, p: m.loads(p.read_bytes()), "json": lambda m, p: json.loads(p.read_bytes())},
    ".bgeo": {"numpy": lambda m, p: m.fromfile(p, np.uint8)},
    ".bgeo.sc": {},
    ".usdc": {"pxr.Usd": usd},
    ".stl": {"pyvista_stl": lambda m, p: m.read(str(p)), "trimesh": trimesh_load},
    ".glb": {"trimesh": trimesh_load},
}


def fastest_reader(extension, path, repeats):
    times = {}
    for name, job in READERS[extension].items():
        try:
            times[name] = best(repeats, job, importlib.import_module(name), path)
        except ImportError:
            continue
    return min(times.items(), key=lambda item: item[1], default=None)


def row(label, geometry, extension, folder, repeats):
    path, plain = folder / f"ours{extension}", folder / "plain"
    writing = ["", ""]
    if extension in formats.WRITABLE:
        formats.write(path, geometry)
        data = path.read_bytes()
        # In turns, so that both meet the same state of the machine.
        turns = [
            (best(1, formats.write, path, geometry, remove=path), best(1, plain.write_bytes, data, remove=plain))
            for _ in range(repeats)
        ]
        ours, bound = np.min(turns, axis=0)
        writing = [f"{ours * 1000:.0f}", f"{bound / ours:.0%}"]
    else:
        import trimesh

        trimesh.Trimesh(geometry.positions, geometry.topology.points.reshape(-1, 3), process=False).export(path)
    ours = best(repeats, formats.read, path)
    peer = fastest_reader(extension, path, repeats)
    against = f"{ours / peer[1]:.2f} x {peer[0]}" if peer else ""
    cells = [label, extension, f"{path.stat().st_size / 1e6:.0f}", *writing, f"{ours * 1000:.0f}", against]
    print("|", " | ".join(cells), "|", flush=True)
    path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--folder", help="where to write; the default is the temporary folder")
    parser.add_argument("--only", nargs="+", default=list(READERS), metavar="EXTENSION")
    options = parser.parse_args()
    print("| geometry | format | MB | write, ms | speed of a plain write | read, ms | time of the fastest peer |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for label, geometry in (("particles", particles(options.points)), ("mesh", mesh(options.points))):
            for extension in options.only:
                if label == "mesh" or extension in formats.WRITABLE:
                    try:
                        row(label, geometry, extension, Path(folder), options.repeats)
                    except Error as error:
                        print(f"| {label} | {extension} | {error} |")


if __name__ == "__main__":
    main()
