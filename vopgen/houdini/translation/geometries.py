"""The graph's geometries, each from the SOP or the file that feeds it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from vopgen.errors import Error
from vopgen.houdini.description import Node, Translation
from vopgen.houdini.sops import Upstream
from vopgen.houdini.translation.job import Feed, Job


def declare(
    job: Job, result: Translation, name: str, feed: Feed | None, cook: Callable[[Node], Upstream] | None
) -> dict[str, Any]:
    """An input with no wire is empty, as in Houdini. One that we cannot cook must be supplied."""
    if feed is None:
        return {}
    if feed.file:
        return {"file": feed.file}
    if not feed.sop:
        result.obstacles[name] = ["it comes from a simulation"]
        return {"required": True, "description": "It comes from a simulation."}
    result.feeds[name], result.feed_outputs[name] = feed.sop, feed.output
    if cook is None:
        return {"required": True, "description": f"It comes from {feed.sop}."}
    try:
        sop = job.scene.node(feed.sop)
        if sop is None:
            raise Error("the scene has no such node")
        if feed.output:
            raise Error("only a SOP's first output can be a source")
        cooked = cook(sop)
    except Error as error:
        result.obstacles[name] = list(error.problems)
        reasons = "; ".join(error.problems)
        return {"required": True, "description": f"It comes from {feed.sop}, which cannot be cooked here: {reasons}."}
    result.files.update(cooked.files)
    job.notes += cooked.notes
    return {"description": f"It comes from {feed.sop}.", "source": cooked.source}
