"""Geometry from outside the graph: files, and whatever users supply in place of a node."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from vopgen import formats
from vopgen.cook.arguments import data_of, in_32_bits
from vopgen.cook.context import TIME
from vopgen.cook.engine import Cooking, Engine, Pull, whole_frame
from vopgen.cook.views import GeometryView
from vopgen.data import GeometryData, Ragged
from vopgen.errors import Error
from vopgen.formats.volume_rows import apart, as_primitives
from vopgen.geometry import POSITIONS, group_name
from vopgen.geometry.primitives import INTRINSIC
from vopgen.geometry.volumes import FIELD
from vopgen.graph.model import Wire
from vopgen.graph.paths import at_frame, file_in, files_by_frame, is_sequence, stamp_of
from vopgen.patterns import matches
from vopgen.runtime.geometry import Cooked
from vopgen.runtime.runtime import Runtime
from vopgen.targets.tensors import is_on_gpu
from vopgen.tracing.declaration import sop, sop_type, sop_types
from vopgen.tracing.parms import Fixed, Float, Int, Menu, Text, Toggle

Supplied = GeometryData | Mapping[str, Any] | str | os.PathLike[str]


@sop(
    "file",
    inputs=(0, 1),
    parms={
        "filemode": Menu("auto read write none", "read"),
        "file": Text(kind="file"),
        "missingframe": Menu("error empty"),
        "loadtype": Menu("full infobbox info points delayed packedseq packedgeo", without="infobbox info packedseq"),
    },
    ignored="reload objpattern geodatapath packedviewedit viewportlod packexpanded delayload mkpath cachesize prefetch "
    "retry f index wrap",  # the last three are for packed sequences
    may_skip_frames=True,
)
def file(cooking: Cooking) -> Pull[Cooked]:
    """Reads a file, relative to the graph. `$F4` in its name is the frame. It never writes: it passes its input on.

    A packed disk primitive is loaded at once, as packed geometry.
    """
    mode = cooking.parm("filemode")
    if mode in ("write", "none"):
        return (yield from cooking.input(0))
    if not (name := cooking.parm("file")):
        raise Error("parm file: no file is named")
    pattern = file_in(cooking.engine.graph.folder, name)
    if mode == "auto" and any(cooking.node.inputs) and not is_there(cooking, pattern):
        return (yield from cooking.input(0))
    if cooking.parm("missingframe") == "empty" and not is_there(cooking, pattern):
        return cooking.engine.empty
    geometry, form = read(cooking, pattern), cooking.parm("loadtype")
    if form == "points":
        return cooking.apply(sop_type("add"), [geometry], keep=1)[0]
    return geometry if form == "full" else cooking.apply(sop_type("pack"), [geometry], pivot="origin", createpath=0)[0]


@sop(
    "filecache filecache::2.0",
    inputs=(0, 1),
    parms={
        "loadfromdisk": Toggle(),
        "filemode": Menu("auto read write none", "none"),
        "filemethod": Menu("constructed explicit"),
        "file": Text(kind="file"),
        "basedir": Text({"expand": "$HIP/geo"}, kind="file"),
        "basename": Text({"expand": "$HIPNAME.$OS"}),
        "filetype": Menu(".bgeo.sc .vdb"),
        "enableversion": Toggle(True),
        "version": Int(1),
        "timedependent": Toggle(True),
        "useframeoverride": Toggle(),
        "frameoverride": Float(1.0),
        "doclampfirst": Toggle(),
        "clampfirst": Float({"expr": "$FSTART"}),
        "doclamplast": Toggle(),
        "clamplast": Float({"expr": "$FEND"}),
        "missingframe": Menu("error empty"),
        "deleteattributes": Text(),
        "deletegroups": Text(),
        "loadtype": Fixed("full"),
    },
    takes_any_parm=True,
    may_skip_frames=True,
)
def filecache(cooking: Cooking) -> Pull[Cooked]:
    """Passes its input on, or loads what Houdini saved of it. It never writes, and cooks what is not saved."""
    is_old = cooking.node.type == "filecache"
    if not (cooking.parm("loadfromdisk") or cooking.parm("filemode") in ("read", "auto")):
        return (yield from cooking.input(0))
    cooking.parm("loadtype")
    frame = float(cooking.engine.graph.frames.start)
    if cooking.parm("timedependent"):
        frame = cooking.parm("frameoverride") if cooking.parm("useframeoverride") else cooking.frame
        frame = max(frame, cooking.parm("clampfirst")) if cooking.parm("doclampfirst") else frame
        frame = min(frame, cooking.parm("clamplast")) if cooking.parm("doclamplast") else frame
    then = Cooking(cooking.engine, cooking.node, cooking.context.at(frame), cooking.reader)
    name = then.parm("file") if is_old or then.parm("filemethod") == "explicit" else _constructed(then)
    path = file_now(then, pattern := file_in(cooking.engine.graph.folder, name))
    cooking.mask |= then.mask & ~TIME
    if is_there(cooking, path) or not (any(cooking.node.inputs) or cooking.parm("missingframe") == "empty"):
        return read(cooking, path)
    cooking.note(path)
    if any(cooking.node.inputs) and cooking.parm("filemode") != "auto":
        cooking.engine.runtime.console.warn(f"{cooking.node.place}: where {pattern} is missing, its input is cooked")
    geometry = yield from cooking.input(0, frame)
    patterns = cooking.parm("deleteattributes"), cooking.parm("deletegroups")
    keys = [key for key in geometry.schema.attributes if key != POSITIONS and not key[1].startswith(INTRINSIC)]
    return geometry.without(
        [key for key in keys if matches(patterns[bool(group_name(key))], group_name(key) or key[1])]
    )


def _constructed(cooking: Cooking) -> str:
    base, version = cooking.parm("basename"), f"v{cooking.parm('version')}"
    stem = f"{version}/{base}_{version}" if cooking.parm("enableversion") else base
    frame = ".$F4" if cooking.parm("timedependent") else ""
    return f"{cooking.parm('basedir')}/{base}/{stem}{frame}{cooking.parm('filetype')}"


@sop("input", parms={"name": Text(), "required": Toggle(), "why": Text()})
def input(cooking: Cooking) -> Pull[Cooked]:
    """Empty, until `--input` or `inputs=` supplies it. If it is `required`, running without that is an error."""
    yield from ()
    if cooking.parm("required") and cooking.engine.check.needs_inputs:
        name, why = cooking.parm("name") or cooking.node.path[1:], cooking.parm("why")
        raise Error(
            f"must be supplied, with --input {name}=FILE or inputs={{{name!r}: ...}}{f' ({why})' if why else ''}"
        )
    return cooking.engine.empty


def supplied(cooking: Cooking) -> Cooked:
    given = cooking.engine.supplied[cooking.node.path]
    given = given(cooking) if callable(given) else given
    if isinstance(given, Cooked):
        return given
    if isinstance(given, str | os.PathLike):
        return read(cooking, Path(given))
    return loaded(given, cooking.engine)


def loaded(given: Any, engine: Engine) -> Cooked:
    return taken_in(given, engine.runtime, engine.graph.precision, engine.graph.volumes == "apart")


def taken_in(given: Any, runtime: Runtime, precision: int = 32, has_volumes_apart: bool = False) -> Cooked:
    if not isinstance(given, Mapping | GeometryData):
        raise Error(f"an input is a geometry, a file's path or a dict of arrays, not a {type(given).__name__}")
    runtime.tensors.begin()
    try:
        if isinstance(given, GeometryView):
            if not given.schema.volumes or (FIELD not in given.schema.attributes) == has_volumes_apart:
                with given.runtime.lock:
                    return given.cooked.on(runtime)
            given = given.data()
        if isinstance(given, GeometryData):
            data = given if given.means_widths or precision == 64 else in_32_bits(given)
        else:
            data = data_of(given, runtime.tensors, precision)
        return Cooked.load(apart(data) if has_volumes_apart else as_primitives(data), runtime)
    finally:
        runtime.tensors.end()


def has_gpu_data(given: Any) -> bool:
    if type(given) is not dict and isinstance(given, GeometryView):
        return given.runtime.target.tensors is not None
    for each in given.values() if type(given) is dict or isinstance(given, Mapping) else [given]:
        if is_on_gpu(each.values if type(each) is Ragged else each):
            return True
    return False


def file_at(pattern: Path, frame: int) -> Path:
    return pattern.with_name(at_frame(pattern.name, frame)) if is_sequence(pattern) else pattern


def file_now(cooking: Cooking, pattern: Path) -> Path:
    return file_at(pattern, whole_frame(cooking.frame)) if is_sequence(pattern) else pattern


def is_there(cooking: Cooking, pattern: Path) -> bool:
    """Whether this frame's file is. Either way, the engine notes it as an input."""
    path = file_now(cooking, pattern)
    return cooking.note_file(path, None if path == pattern else whole_frame(cooking.frame)) is not None


def read(cooking: Cooking, pattern: Path) -> Cooked:
    engine, fps = cooking.engine, cooking.engine.graph.frames.fps
    reader = engine.worker(cooking.node.path, lambda: Reader(pattern, fps))
    if not isinstance(reader, Reader) or reader.pattern != pattern:
        reader = engine.workers[cooking.node.path] = Reader(pattern, fps)
    cooking.note(pattern)
    if not reader.is_animated:
        cooking.note_file(pattern)
        return loaded(formats.read(pattern, engine.graph.frames.start, engine.graph.frames.fps), engine)
    frame = whole_frame(cooking.frame)
    if engine.check.is_running and engine.check.needs_inputs and (other := _in_place_of(pattern, frame)):
        return Cooked(loaded(formats.read(other), engine).schema, [], engine.runtime)
    return reader.at(frame, cooking)


def _in_place_of(pattern: Path, frame: int) -> Path | None:
    """The nearest file to a missing one. A simulation is checked at its first frame, which may never be cooked."""
    if not is_sequence(pattern) or stamp_of(file_at(pattern, frame)):
        return None
    files = files_by_frame(pattern, pattern.parent.glob("*"))
    return files[min(files, key=lambda each: (abs(each - frame), each))] if files else None


class Reader:
    """A file for each frame, or one for all. Once frames come in turn, the next is read while this one is cooked."""

    def __init__(self, pattern: Path, fps: float) -> None:
        self.pattern, self._fps = pattern, None if is_sequence(pattern) else fps
        self.is_animated = is_sequence(pattern) or len(formats.frames_in(pattern)) > 1
        self._thread = ThreadPoolExecutor(1, "vopgen reader")  # ends with this object
        self.release()

    def release(self) -> None:
        self._last: tuple[int, object, Cooked] | None = None
        self._ahead: tuple[object, Future[GeometryData]] | None = None

    def at(self, frame: int, cooking: Cooking) -> Cooked:
        engine, last = cooking.engine, self._last
        stamp = frame, cooking.note_file(self._file(frame), None if self._fps else frame)
        if last and last[:2] == (frame, stamp):
            return last[2]
        ahead, self._ahead, data = self._ahead, None, None
        if ahead and ahead[0] == stamp:  # another program may have written the file since
            with suppress(Error):
                data = ahead[1].result()
        self._last = frame, stamp, loaded(data or self._read(frame), engine)
        is_in_turn = last[0] == frame - 1 if last else frame == engine.graph.frames.start
        if is_in_turn and frame < engine.graph.frames.end and (coming := stamp_of(self._file(frame + 1))):
            self._ahead = (frame + 1, coming), self._thread.submit(self._read, frame + 1)
        return self._last[2]

    def _read(self, frame: int) -> GeometryData:
        return formats.read(self._file(frame), frame, self._fps)

    def _file(self, frame: int) -> Path:
        return self.pattern if self._fps else self.pattern.with_name(at_frame(self.pattern.name, frame))


def sequences(engine: Engine, wires: Iterable[Wire]) -> dict[str, Path]:
    """By node, the animated files of which some results are sure to need every frame."""
    found, seen, waiting = {}, set(), [wire.node for wire in wires]
    while waiting:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        node, reader = engine.graph.nodes[path], engine.workers.get(path)
        declared = sop_types().get(node.type)
        if isinstance(reader, Reader):
            missing = engine.parms.get((path, "missingframe"), node.parms.get("missingframe", "error"))
            if reader.is_animated and missing in ("error", 0):
                found[path] = reader.pattern
        elif node.type == "solver":
            waiting += [
                wire.node for state in node.state.values() for wire in (state.reset and state.start, state.next) if wire
            ]
        elif path not in engine.supplied and not (declared and declared.may_skip_frames):
            waiting += [wire.node for wire in node.wires]
    return found


def missing_frames(engine: Engine, wires: Iterable[Wire], frames: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Each node whose sequence lacks files, and that problem."""
    for path, pattern in sequences(engine, wires).items():
        if missing := [frame for frame in frames if not file_at(pattern, frame).is_file()]:
            others = f" (and {len(missing) - 1} more, up to frame {missing[-1]})" if len(missing) > 1 else ""
            cause = f"{file_at(pattern, missing[0])}: frame {missing[0]} of the sequence is missing{others}"
            yield path, f"{engine.graph.nodes[path].place}: {cause}"


def check_sequences(engine: Engine, frames: Sequence[int]) -> None:
    """Find missing files before a run has written anything."""
    for _, problem in missing_frames(engine, [alias.result for alias in engine.graph.geometry.values()], frames):
        raise Error(f"{engine.graph.label}: {problem}")
