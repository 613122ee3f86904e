"""A scene file as the plain description."""

from __future__ import annotations

import base64
import functools
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

from vopgen.errors import Error, located
from vopgen.houdini.description import IDENTITY, Node, Parm, Scene, Value, find_channel, resolve
from vopgen.houdini.hip.formulas import formulas_of
from vopgen.houdini.hip.records import Record, Records
from vopgen.houdini.hip.values import Evaluator

_RAMP_KEY = re.compile(r"(.*?)_?[0-9]+(?:pos|value|c|interp)")
_REFERENCE = re.compile(r"""\s*ch\(\s*["']([^"'$`]+)["']\s*\)\s*""")
_BYPASS = re.compile(r"OutputName (\S+)\n.*\nBypassCorrInputName (\S+)")
_STASHED = "geometry:"


class SavedScene(Scene):
    """Use it in a `with` block: the file stays open while nodes are read from it."""

    def __init__(self, path: str | PathLike[str]) -> None:
        with located(path):
            self._records = Records(Path(path))
        self.settings = self._records.settings
        self._evaluator = Evaluator(self._records)
        self._nodes: dict[str, Node] = {}
        self._types: dict[str, str] = {}

    def __enter__(self) -> SavedScene:
        return self

    def __exit__(self, *_: object) -> None:
        self._records.archive.close()

    def types(self) -> dict[str, str]:
        """Every node's type by its path, without describing any."""
        if not self._types:
            paths = (path for paths in self._records.children.values() for path in paths)
            self._types = {path: Record(self._records.archive, path).type for path in paths}
        return self._types

    def node(self, path: str) -> Node | None:
        if path not in self._nodes and (record := self._records.get(path)):
            self._nodes[path] = self._describe(record)
        return self._nodes.get(path)

    def children(self, path: str) -> list[Node]:
        return [node for node in map(self.node, self._records.children.get(path, ())) if node]

    def _describe(self, record: Record) -> Node:
        flags = record.definition.flags
        bypassed = flags.get("bypass") == "on"
        passing = _BYPASS.findall(record.text("outputinfos")) if bypassed else []
        return Node(
            record.path,
            record.type,
            record.inputs,
            record.definition.outputs,
            _Parms(self._evaluator, record),
            bypassed=bypassed,
            displayed=flags.get("display") == "on",
            has_pretransform=_has_pretransform(record),
            bypass_inputs={output: input for output, input in passing if input != "__default__"},
            stored_geometry=_stored_geometry(record),
        )


def _has_pretransform(record: Record) -> bool:
    found = re.search(r"(?m)^pretransform\s+\S+(.*)", record.text("def"))
    return found is not None and found[1].split() != [f"{number:g}" for number in IDENTITY]


def _stored_geometry(record: Record) -> Callable[[], bytes] | None:
    section = f"{record.path[1:]}.data"
    if record.definition.flags.get("lock") == "hard" and section in record.archive.sections:
        return functools.partial(record.archive.read, section)
    if record.type != "stash" or f"\t{_STASHED}" not in record.text("parm").replace('"', ""):
        return None

    def stashed() -> bytes:
        try:
            return base64.b64decode(record.parms["stash"][0].text.removeprefix(_STASHED))
        except (ValueError, LookupError):
            raise Error(f"{record.path}: the stashed geometry is damaged") from None

    return stashed


class _Parms(Mapping[str, Parm]):
    def __init__(self, evaluator: Evaluator, record: Record) -> None:
        self._evaluator = evaluator
        self._record = record
        self._described: dict[str, Parm] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._record.parms

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._record.parms if not self._is_ramp_key(name))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _is_ramp_key(self, name: str) -> bool:
        key = _RAMP_KEY.fullmatch(name)
        return key is not None and key[1] in self and self._record.kind(key[1]) == "ramp"

    def __getitem__(self, name: str) -> Parm:
        if name not in self._described:
            self._described[name] = self._describe(name)
        return self._described[name]

    def _describe(self, name: str) -> Parm:
        record, evaluator = self._record, self._evaluator
        stored, kind = record.parms[name], record.kind(name)

        def at(frame: float) -> Value:
            return (evaluator.ramp if kind == "ramp" else evaluator.components)(record, name, frame)

        before = evaluator.time_reads
        with suppress(Error):  # it is raised again for whoever wants the value
            at(evaluator.records.settings.start)
        raw = str(stored[0].text) if len(stored) == 1 and not stored[0].channel else None
        animated, spare = evaluator.time_reads != before, bool(record.spare(name).type)
        formulas = functools.cache(lambda: formulas_of(evaluator, record, name))
        return Parm(at, kind, animated, raw, record.menu(name), self._follows(name), spare, formulas)

    def _follows(self, name: str) -> tuple[str, str] | None:
        stored = self._record.parms[name]
        followed = set()
        for index, component in enumerate(stored):
            channel = self._record.channels.get(component.channel or "")
            plain = channel and len(channel.segments) == 1 and _REFERENCE.fullmatch(channel.segments[0].expr)
            if not plain:
                return None
            path, wanted = posixpath.split(resolve(self._record.path, plain[1]))
            other = self._evaluator.records.get(path)
            found = other and find_channel(wanted, lambda parm: len(other.parms.get(parm, ())))  # noqa: B023
            if not other or not found or found[1] != index or len(other.parms[found[0]]) != len(stored):
                return None
            followed.add((path, found[0]))
        return followed.pop() if len(followed) == 1 else None
