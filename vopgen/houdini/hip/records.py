"""The nodes of a scene file as they are stored. Each section is parsed when it is first needed."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar, cast

from vopgen.errors import Error, located
from vopgen.graph.model import VOP
from vopgen.houdini.description import VOP_CONTAINERS, Input, Settings, Wire
from vopgen.houdini.hip import syntax
from vopgen.houdini.hip.archive import Archive
from vopgen.houdini.hip.assets import Assets
from vopgen.houdini.hip.channels import parse_channels
from vopgen.houdini.hip.libraries import Asset

Parsed = TypeVar("Parsed")

_ROOTS = ("obj", "out", "ch", "shop", "img", "vex", "mat", "stage", "tasks", "part")  # the rest is embedded assets
MOST_OPENED = 20_000
_LONGEST_REMEMBERED = 1 << 16
_VARIABLE = re.compile(r"^set -g (\w+) = '(.*)'", re.MULTILINE)
_TYPE = re.compile(r"type = (\S+)")
_NETWORK = re.compile(r"type = op:([^\s?]+)")
_BUILT_IN = syntax.Spare()


@lru_cache(maxsize=2048)
def _remembered(parse: Callable[[str], object], text: str) -> object:
    """Many nodes of a large scene have the same sections."""
    return parse(text)


class Records:
    """The nodes by path, and the scene's own settings and variables."""

    def __init__(self, path: Path) -> None:
        self.archive = Archive(path)
        self._names: dict[Archive, dict[str, list[str]]] = {}
        self._records: dict[str, Record | None] = {}
        self._inside: dict[str, list[Place]] = {"/": [Place(self.archive, "")]}
        self._folder, self._opened = path.absolute().parent, 0
        try:
            self._read_settings(path.absolute())
        except Error:
            self.archive.close()
            raise

    @cached_property
    def assets(self) -> Assets:
        return Assets(self.archive, self._folder)

    def own_paths(self) -> list[str]:
        """Of the nodes that the scene itself holds."""
        named = self._named(self.archive).items()
        return [f"/{stem}/{name}" for stem, names in named if stem.partition("/")[0] in _ROOTS for name in names]

    def get(self, path: str) -> "Record | None":
        if path not in self._records:
            parent, name = posixpath.split(path)
            places = [each.child(name) for each in self._places_in(parent)] if name and path[0] == "/" else []
            places = [each for each in places if each.has("def")]
            self._records[path] = Record(places, path, self) if places else None
        return self._records[path]

    def children(self, path: str) -> list[str]:
        names = (name for archive, stem in self._places_in(path) for name in self._named(archive).get(stem, ()))
        return [posixpath.join(path, name) for name in dict.fromkeys(names) if path != "/" or name in _ROOTS]

    def _named(self, archive: Archive) -> dict[str, list[str]]:
        if archive not in self._names:
            self._names[archive] = defaultdict(list)
            for stem, name in (posixpath.split(name[:-4]) for name in archive.sections if name.endswith(".def")):
                self._names[archive][stem].append(name)
        return self._names[archive]

    def _places_in(self, path: str) -> list["Place"]:
        """Where a node's children are stored. What a scene holds of an asset's editable nodes comes first."""
        missing = [path]
        while missing[-1] not in self._inside and (parent := posixpath.dirname(missing[-1])) != missing[-1]:
            missing.append(parent)
        for each in reversed(missing[:-1]):
            parent, name = posixpath.split(each)
            places = [place.child(name) for place in self._inside.get(parent, ())]
            edited = next((at for at, place in enumerate(places[:-1]) if self.has_nodes(place)), len(places))
            self._inside[each] = [*places[: edited + 1], *self._definition(self.get(each))]
        return self._inside.get(path, [])

    def _plain_places(self, path: str) -> list["Place"]:
        """Those of a VOP network. It is looked for from the nearest node that is open, so that no asset is entered."""
        around = next(str(each) for each in PurePosixPath(path).parents if str(each) in self._inside)
        places = [each.child(posixpath.relpath(path, around)) for each in self._inside[around]]
        return [each for each in places if each.has("def")]

    def has_nodes(self, place: "Place") -> bool:
        return any(place.child(name).has("init") for name in self._named(place.archive).get(place.stem, ()))

    def _definition(self, record: "Record | None") -> list["Place"]:
        """What is wrong with a locked asset is noted on its record."""
        if not record or record.is_unlocked:
            return []
        if record.network:
            found = None if f"{record.network}/".startswith(f"{record.path}/") else self._plain_places(record.network)
            record.problem = "" if found else f"its type is the VOP network {record.network}, which the scene lacks"
            return found or []
        try:
            is_nested = record.place_of("init").archive is not self.archive
            if not record.type or (record.asset_type in self.assets and record.definition.is_object):
                return []
            if not (asset := self.assets.find(record.asset_type, is_nested=is_nested)):
                return []
            if any(
                (each := self.get(str(path))) and each.asset_type == record.asset_type
                for path in PurePosixPath(record.path).parents
            ):
                raise Error(f"the asset {record.type} holds itself")
            if self._opened >= MOST_OPENED:
                raise Error(f"the scene has more than the limit of {MOST_OPENED:,} nodes that are assets")
            is_code = record.asset_type.startswith(VOP) and asset.interface.code
            places, _ = [] if is_code else [Place(*asset.nodes)], asset.parms
            for place in places:
                self.assets.note(place.archive)
        except Error as error:
            record.problem = str(error)
            return []
        record.asset, self._opened = asset, self._opened + 1
        return places

    def script_line(self, command: str, count: int) -> list[float]:
        found = re.search(rf"^{command} (.*)", self.archive.text(".start"), re.MULTILINE)
        try:
            numbers = [float(word) for word in found[1].split()] if found else []
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(abs(number) < 1e9 for number in numbers):
            raise Error(f"the scene is damaged, or is another kind of Houdini file: it gives no {command!r}")
        return numbers

    def _read_settings(self, path: Path) -> None:
        (fps,) = self.script_line("fps", 1)
        if fps < 1e-3:
            raise Error(f"the scene is damaged: it plays at {fps} frames a second")
        first, last = self.script_line("frange", 2)
        begins, ends = self.script_line("tset", 2)
        saved = dict(_VARIABLE.findall(self.archive.text(".variables")))
        version = tuple(map(int, re.findall("[0-9]{1,6}", saved.get("_HIP_SAVEVERSION", ""))))
        ranges = {"RFSTART": first, "RFEND": last, "FSTART": round(begins * fps) + 1, "FEND": round(ends * fps)}
        variables = {name: text for name, text in saved.items() if name != "HIP"} | {"HIPFILE": path.as_posix()}
        start, end = round(first), max(round(first), round(last))
        self.settings = Settings(str(path), version, fps, start, end, {**variables, **ranges, "HIPNAME": path.stem})


class Place(NamedTuple):
    """A node's sections are named `stem.EXTENSION`."""

    archive: Archive
    stem: str

    def child(self, name: str) -> "Place":
        return Place(self.archive, posixpath.join(self.stem, name))

    def has(self, extension: str) -> bool:
        return f"{self.stem}.{extension}" in self.archive.sections

    def read(self, extension: str) -> bytes:
        return self.archive.read(f"{self.stem}.{extension}")


class Record:
    def __init__(self, places: list[Place], path: str, records: Records) -> None:
        self._places, self._records = places, records
        self.path = path
        self.name = posixpath.basename(path)
        self.asset: Asset | None = None  # a locked one's definition, once its children have been asked for
        self.problem = ""  # or why there is none

    def place_of(self, extension: str) -> Place:
        """An editable node's channels go with its parms."""
        key = "parm" if extension == "chn" else extension
        return next((place for place in self._places if place.has(key)), self._places[0])

    def text(self, extension: str) -> str:
        return self.place_of(extension).read(extension).decode(errors="replace").replace("\r\n", "\n")

    @property
    def is_unlocked(self) -> bool:
        """An asset of code has no nodes, and so is never said to match its definition."""
        is_own = self.asset_type in self._records.assets and "matchesdef = 0" in self.text("init")
        return is_own and (not self.asset_type.startswith(VOP) or self._records.has_nodes(self._places[0]))

    def _parse(self, extension: str, parse: Callable[[str], Parsed]) -> Parsed:
        with located(f"the section {self.path}.{extension}"):
            text = self.text(extension)
            return cast(Parsed, _remembered(parse, text)) if len(text) < _LONGEST_REMEMBERED else parse(text)

    @cached_property
    def type(self) -> str:
        """Empty for the editable inside of a locked asset."""
        found = _TYPE.match(self.text("init"))
        return "vopsop" if self.network else found[1] if found else ""

    @cached_property
    def network(self) -> str:
        """An old SOP's type may be a VOP network that lies elsewhere, as `op:vex/bend?bend` is. This is its path."""
        found = _NETWORK.match(self.text("init"))
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.path), found[1])) if found else ""

    @cached_property
    def asset_type(self) -> str:
        """As libraries are searched for it."""
        around = (self._records.get(str(path)) for path in PurePosixPath(self.path).parents)
        is_vop = any(each and each.type.partition("::")[0] in VOP_CONTAINERS for each in around)
        return VOP * is_vop + self.type

    @cached_property
    def definition(self) -> syntax.Definition:
        return self._parse("def", syntax.parse_definition)

    @cached_property
    def parms(self) -> dict[str, list[syntax.Stored]]:
        """A parm or a component that its asset has gained since the scene was saved has its default."""
        saved = self._parse("parm", syntax.parse_parms)
        if not self.asset:
            return saved
        declared = {name: parm.default for name, parm in self.asset.parms.items() if parm.default and "#" not in name}
        return saved | {name: [*(own := saved.get(name, [])), *rest[len(own) :]] for name, rest in declared.items()}

    @cached_property
    def channels(self) -> dict[str, dict[str, Any]]:
        return self._parse("chn", parse_channels)

    @cached_property
    def _spares(self) -> dict[str, syntax.Spare]:
        own = self._parse("spareparmdef", syntax.parse_spares)
        return self.asset.parms | {name: each for name, each in own.items() if each.type} if self.asset else own

    def spare(self, name: str) -> syntax.Spare:
        """An instance of a multiparm is defined with # in place of its number."""
        spares = self._spares
        return (
            spares
            and (
                spares.get(name) or spares.get(re.sub("[0-9]+", "#", name)) or spares.get(re.sub("[0-9]+$", "#", name))
            )
        ) or _BUILT_IN

    @cached_property
    def inputs(self) -> list[Input]:
        return [Input(row.name, self._wire(row.source, row.output)) for row in self.definition.inputs]

    def _wire(self, source: str, output: int) -> Wire | None:
        """`(0)` is an input of the subnet, and `(name)` is a routing dot."""
        passed = set()
        while source.startswith("("):
            dot = source.strip("()")
            if re.fullmatch("[0-9]{1,4}", dot):
                return Wire(None, int(dot))
            try:
                archive, stem = self.place_of("def")
                words = (
                    json.loads(archive.text(f"{posixpath.dirname(stem)}/{dot}.networkdotinit")).get("input", "").split()
                )
                source, output = (words[0].strip('"'), int(words[1])) if words else ("", 0)
            except (ValueError, LookupError, AttributeError, RecursionError):
                raise Error(f"{self.path}: the routing dot {dot} is damaged") from None
            if dot in passed:
                raise Error(f"{self.path}: the routing dot {dot} feeds itself")
            passed.add(dot)
        return Wire(source, output) if source else None
