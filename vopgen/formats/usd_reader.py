"""USD in, through usd-core: what a render of the stage would show at one time, in world space."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vopgen.data import Array, GeometryData
from vopgen.errors import Error, located
from vopgen.formats import usd_volumes, vdb
from vopgen.formats.arrays import checked
from vopgen.formats.files import warn
from vopgen.formats.parts import by_path, refuse_any
from vopgen.formats.usd_prims import read_instancer, read_prim
from vopgen.formats.usd_writer import INSTANCER, PATHS, require
from vopgen.geometry.packed import Embedded


def frames(path: Path) -> list[int]:
    """The stage's own whole frames at which its geometry or a transform has a sample, or else its first."""
    stage = _open(path)
    from pxr import UsdGeom

    moving = set[Any]()
    for prim in _shapes(stage.GetPseudoRoot()):
        moving.update(filter(None, usd_volumes.fields_of(prim).values()))
        while prim and prim not in moving:
            moving.add(prim)
            prim = prim.GetParent()
    attributes = [each for prim in moving if prim.IsA(UsdGeom.Imageable) for each in prim.GetAuthoredAttributes()]
    times = {time for attribute in attributes for time in attribute.GetTimeSamples()}
    step = _codes_per_frame(stage, None)
    return sorted({round(time / step) for time in times or [stage.GetStartTimeCode()]})


def read(path: Path, frame: float | None, fps: float | None) -> GeometryData:
    """The stage at `frame`, or at its start. Without `fps`, frames are the stage's own."""
    stage = _open(path)
    from pxr import Tf, UsdGeom

    time = stage.GetStartTimeCode() if frame is None else frame * _codes_per_frame(stage, fps)
    try:
        geometry = _gathered(stage.GetPseudoRoot(), time, UsdGeom.XformCache(time), ())
    except (Tf.ErrorException, ValueError, IndexError, TypeError) as error:
        raise Error(f"the file is damaged: {str(error).strip()}") from None
    if UsdGeom.GetStageUpAxis(stage) == "Z":
        warn("a USD stage has Z up, and is not turned to have Y up")
    return geometry


def _gathered(root: Any, time: float, transforms: Any, outer: tuple[Any, ...]) -> GeometryData:
    """All that is at or under a prim, in the space of its parent. For a prototype, `outer` has those that it is in."""
    from pxr import UsdGeom

    def matrix_of(prim: Any) -> Array:
        return np.array(transforms.ComputeRelativeTransform(prim, root.GetParent() or root)[0])

    parts, refused, grids, load = {}, Counter[str](), [], functools.cache(usd_volumes.grids_of)
    for prim in _shapes(root):
        kind, shape = prim.GetTypeName(), UsdGeom.Imageable(prim)
        if _is_invisible(prim, root, time):
            warn("a USD stage's invisible prims are left out")
        elif (purpose := shape.ComputePurpose()) in ("proxy", "guide"):
            warn(f"a USD stage's prims of the purpose {purpose!r} are left out")
        elif kind == "BasisCurves" and prim.GetAttribute("type").Get() != "linear":
            refused["cubic BasisCurves"] += 1
        elif kind == "Volume":
            with located(prim.GetPath()):
                grids += usd_volumes.read_volume(prim, time, matrix_of, load)
        elif kind in PATHS or kind == "PointInstancer":
            with located(prim.GetPath()):
                matrix = matrix_of(prim)
                if kind in PATHS:
                    parts[str(prim.GetPath())] = read_prim(prim, time, matrix)
                else:
                    prototypes = _prototypes(prim, time, transforms, outer)
                    parts[str(prim.GetPath())] = read_instancer(prim, time, matrix, prototypes)
        else:
            refused[kind] += 1
    refuse_any(refused, "Points, Mesh, linear BasisCurves, Volume and PointInstancer")
    is_ours = all(each in PATHS.values() or each.startswith(INSTANCER) for each in parts)
    return replace(by_path(parts, are_told_apart=not is_ours), volumes=vdb.by_key(grids))


def _prototypes(instancer: Any, time: float, transforms: Any, outer: tuple[Any, ...]) -> list[Embedded]:
    found = []
    for path in instancer.GetRelationship("prototypes").GetTargets():
        if not (prim := instancer.GetStage().GetPrimAtPath(path)) or path in outer:
            raise Error(f"its prototype {path} is missing, or holds itself")
        found.append(Embedded.of(checked(_gathered(prim, time, transforms, (*outer, path)))))
    return found


def _is_invisible(prim: Any, root: Any, time: float) -> bool:
    """What hides a prototype's parent does not hide its instances."""
    while not ((held := prim.GetAttribute("visibility")) and held.Get(time) == "invisible"):
        if prim == root:
            return False
        prim = prim.GetParent()
    return True


def _shapes(root: Any) -> Iterator[Any]:
    from pxr import Usd, UsdGeom

    wanted = Usd.PrimDefaultPredicate if root.IsPseudoRoot() else Usd.PrimIsActive & Usd.PrimIsLoaded
    prims = iter(Usd.PrimRange(root, Usd.TraverseInstanceProxies(wanted)))
    for prim in prims:
        if prim.IsA(UsdGeom.PointInstancer):
            prims.PruneChildren()
            yield prim
        elif prim.IsA(UsdGeom.Gprim):
            yield prim


def _codes_per_frame(stage: Any, fps: float | None) -> float:
    """A stage that states no frame rate has a frame for each time code."""
    codes = stage.GetTimeCodesPerSecond()
    own = stage.GetFramesPerSecond() if stage.HasAuthoredMetadata("framesPerSecond") else codes
    if not (0 < codes < np.inf and 0 < own < np.inf):
        raise Error(f"has {codes:g} time codes and {own:g} frames a second")
    return float(codes / (fps or own))


def layers(path: Path) -> list[Path]:
    """The other files that a stage is composed of, and those of its volumes."""
    stage = _open(path)  # which keeps its layers alive
    found = {Path(layer.realPath) for layer in stage.GetUsedLayers() if layer.realPath}
    found.update(*map(usd_volumes.files_of, _shapes(stage.GetPseudoRoot())))
    return sorted(each for each in found if each.is_file() and not each.samefile(path))


def _open(path: Path) -> Any:
    require()
    from pxr import Sdf, Tf, Usd

    path.open("rb").close()  # for the system's own word on a missing file
    try:
        stage = Usd.Stage.Open(Sdf.Layer.FindOrOpen(str(path)) or str(path))
    except Tf.ErrorException as error:
        try:
            cause = error.args[0].commentary.strip().replace(str(path), path.name)
        except UnicodeDecodeError:
            cause = "it has text that is not UTF-8"
        if "\r" in cause.replace("\r\n", ""):
            raise Error("USD cannot read lines that end in CR alone; save the file with LF") from None
        raise Error(f"the file is cut off, damaged or no USD: {cause[:300]}") from None
    if faults := stage.GetCompositionErrors():
        raise Error(f"a part of the stage cannot be loaded: {str(faults[0]).strip()}")
    return stage
