"""The graph's geometries, each from the SOP or the file that feeds it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.description import Scene, Translation
from vopgen.houdini.sops import Networks, source_of
from vopgen.houdini.translation.job import Feed
from vopgen.houdini.translation.solver import STATE


def declare(result: Translation, name: str, feed: Feed | None) -> dict[str, Any]:
    """An input with no wire is empty, as in Houdini. One that comes from a SOP is required until it has a source."""
    if feed is None:
        return {}
    if feed.file:
        return {"file": feed.file}
    if not feed.sop:
        lack = feed.lack or "it comes from a simulation"
        result.obstacles[name] = [lack]
        return {"required": True, "description": f"{lack[0].upper()}{lack[1:]}."}
    result.feeds[name], result.feed_outputs[name] = feed.sop, feed.output
    return {"required": True, "description": f"It comes from {feed.sop}."}


def with_sources(scene: Scene, translation: Translation, networks: Networks | None = None) -> Translation:
    """A copy in which the SOPs that we can cook make their geometries. With `networks`, so do VOPs and wrangles."""
    geometries = {name: dict(given) for name, given in translation.graph["geometry"].items()}
    files, notes, obstacles = dict(translation.files), list(translation.notes), dict(translation.obstacles)
    for name, path in translation.feeds.items():
        given = geometries[name]
        if not given.get("required"):
            continue
        try:
            sop = scene.node(path)
            if sop is None:
                raise Error("the scene has no such node")
            if translation.feed_outputs[name]:
                raise Error("only a SOP's first output can be a source")
            cooked = source_of(scene, sop, networks, starts_solver=name == STATE and not given.get("reset"))
        except Error as error:
            obstacles[name] = list(error.problems)
            given["description"] = f"It comes from {path}, which cannot be cooked here: {'; '.join(error.problems)}."
        else:
            del given["required"]
            given["source"] = cooked.source
            files.update(cooked.files)
            notes += cooked.notes
    graph = {**translation.graph, "geometry": geometries}
    return replace(translation, graph=graph, files=files, notes=list(dict.fromkeys(notes)), obstacles=obstacles)
