"""Cooking a node again after an edit, without planning its region anew."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from vopgen.cook.asking import answer, supply
from vopgen.cook.channels import is_literal
from vopgen.cook.engine import Cooking, Pull
from vopgen.cook.fragments import differing
from vopgen.errors import Error
from vopgen.geometry import Schema
from vopgen.graph.model import Json, Wire
from vopgen.tracing.declaration import SopType
from vopgen.tracing.fragments import Fragment

_OF_ONE_PARM = ("parm", "zero", "given", "group")  # the questions and feeds that read only the parm that they name


class Refeeding:
    """For a node that never changes by itself. Its program serves while its trace would be the same.

    A literal parm that has not been set since the last time is not worked out again.
    """

    def __init__(self, declared: SopType, fragment: Fragment, leaves: Sequence[tuple[Wire, Schema]]) -> None:
        self._declared, self._fragment, self._leaves = declared, fragment, leaves
        self._feeds: list[Any] = [None] * len(fragment.feeds)
        self._settings: dict[tuple[str, str], Json] = {}  # of the literal parms: what was set, or None
        self._asked, self._places = fragment.asked, list(range(len(fragment.feeds)))  # those of all the others
        self._is_spent = fragment.is_volatile or any(feed.kind == "geometry" for feed in fragment.feeds)

    def inputs(self, cooking: Cooking) -> Pull[list[Any] | None]:
        """What its program takes; None if the region has to be planned."""
        if self._is_spent or cooking.engine.check.is_running:
            return None
        self._is_spent, inputs = True, []
        for wire, schema in self._leaves:
            geometry = yield from cooking.pull(wire)
            if geometry.schema is not schema:
                return None
            inputs += geometry.values
        mask, cooking.mask = cooking.mask, 0
        try:
            is_fit = self._refed(cooking) and not cooking.mask
        except Error:  # which planning reports
            is_fit = False
        cooking.mask = mask
        self._is_spent = bool(mask) or not is_fit  # inputs that have begun to change may join its region next time
        return inputs + self._feeds if is_fit else None

    def _refed(self, cooking: Cooking) -> bool:
        engine, declared, fragment, reader = cooking.engine, self._declared, self._fragment, cooking.reader
        settings, readers = engine.parms, engine.cache.readers
        for key, raw in self._settings.items():
            readers[key].add(reader)
            if settings.get(key) is not raw:
                self._forget(key[1])
        if self._asked and differing(partial(answer, cooking, declared), self._asked):
            return False
        for at in self._places:
            self._feeds[at] = supply(cooking, declared, fragment.feeds[at], self._feeds[at])
        if self._asked or self._places:
            self._asked = {each: then for each, then in self._asked.items() if not self._settles(cooking, *each[:2])}
            self._places = [at for at in self._places if not self._settles(cooking, *fragment.feeds[at][:2])]
        return True

    def _forget(self, name: str) -> None:
        asked, feeds = self._fragment.asked, self._fragment.feeds
        self._asked = {each: then for each, then in asked.items() if each.name == name or each in self._asked}
        self._places = [at for at, feed in enumerate(feeds) if feed.name == name or at in self._places]

    def _settles(self, cooking: Cooking, kind: str, name: str) -> bool:
        """Whether only setting its parm can change an answer or a feed. If so, it notes the parm."""
        if kind not in _OF_ONE_PARM or not is_literal(cooking, cooking.node, name):
            return False
        key = cooking.node.path, name
        self._settings[key] = cooking.engine.parms.get(key)
        return True
