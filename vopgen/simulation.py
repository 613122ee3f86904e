"""`vopgen.Simulation`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from vopgen.cook.arguments import FrameChoice, by_name, chosen_frames
from vopgen.cook.checking import remembered_graph
from vopgen.cook.files import check_sequences
from vopgen.cook.outputs import with_format
from vopgen.cook.timeline import Timeline
from vopgen.errors import Error
from vopgen.farm.communicator import Communicator
from vopgen.farm.job import Job, Summary
from vopgen.farm.origins import default_folder
from vopgen.graph import Graph, GraphSource
from vopgen.graph.libraries import NodeFiles
from vopgen.graph.loading import showing, with_maths, with_precision, with_stand_ins
from vopgen.graph.parsing import is_scene
from vopgen.graph.paths import user_path
from vopgen.progress import in_notebook
from vopgen.python.geometry import Geometry, GeometryLike
from vopgen.targets import Target

if TYPE_CHECKING:
    from vopgen.farm.running import Run


def opened(source: GraphSource, nodes: NodeFiles = (), node: str | None = None) -> Graph:
    """A checked graph from a graph or a scene. With `node`, that is its only output."""
    if is_scene(source):
        from vopgen.houdini.importing import scene_graph

        return scene_graph(user_path(cast(Path, source)), node, nodes)
    graph = remembered_graph(source, nodes)
    return graph if node is None else showing(graph, node)


def _as_input(given: GeometryLike) -> Any:
    return user_path(given) if isinstance(given, str | os.PathLike) else Geometry.plain(given)


class Simulation(Timeline):
    """A graph on a target, and the state of its geometry. docs/python.md is its manual.

    - `graph` is the path of a graph or a scene, or a dict such as `import_hip` returns.
    - `target` names where it runs. With tensors on a GPU among the inputs, "auto" chooses "cuda".
    - `inputs` gives geometries by the names of the nodes whose results they replace. They are copied.
    - `parameters` replace the graph's values. NaN is refused.
    - `nodes` are files that add or replace the definitions of your own nodes.
    - `node` is one node, or one object of a scene, in place of the outputs.
    - `maths` is "fast" or "exact", and `precision` is 32 or 64, in place of the graph's. With 64, arrays stay wide.
    - `format` is an extension that replaces every output's.
    - `stand_ins` lets shapes of our own stand in for SideFX's test geometry.

    Its attribute `frame` is the last frame that it has simulated.
    """

    _view = Geometry.following

    if TYPE_CHECKING:

        @property
        def geometry(self) -> Mapping[str, Geometry]: ...
        def cook(self, node: str, frame: float | None = None) -> Geometry: ...

    @property
    def communicator(self) -> Communicator:
        """The processes that share its runs."""
        return Communicator()

    def __init__(
        self,
        graph: GraphSource,
        target: str | Target = "auto",
        inputs: Mapping[str, GeometryLike] | None = None,
        parameters: Mapping[str, Any] | None = None,
        nodes: NodeFiles = (),
        *,
        node: str | None = None,
        maths: str | None = None,
        precision: int | None = None,
        format: str | None = None,
        stand_ins: bool = False,
    ) -> None:
        chosen = with_stand_ins(with_precision(with_maths(opened(graph, nodes, node), maths), precision), stand_ins)
        inputs = {name: _as_input(each) for name, each in by_name("inputs", inputs).items()}
        super().__init__(with_format(chosen, format), target, inputs, parameters)

    def run(
        self,
        out_dir: str | os.PathLike[str] | None = None,
        frames: FrameChoice | None = None,
        progress: Callable[[int], None] | None = None,
        *,
        resume: bool = False,
        report: Callable[[dict[str, Any]], None] | None = None,
        variation: str = "",
    ) -> Summary:
        """Write the graph's range of frames, or else `frames`, and call `progress` after each.

        `frames` is one frame, `(first, last)`, a `range`, or text such as "1,3,7-9". Earlier frames are simulated and
        not written. A simulation that is past the first starts over, without the attributes that you assigned.
        The result has the `folder`, `frames`, `files`, `bytes` and `seconds`.

        docs/farm.md says how to `resume`, and what `report` is told. A `variation` gets a subfolder of its name.
        """
        numbers = chosen_frames(frames, self.graph.frames)
        if not isinstance(out_dir, str | os.PathLike | None):
            raise Error(f"out_dir: expected a folder's path, not {out_dir!r}")
        if self.frame >= numbers[0] or (resume and self.has_started) or self.is_lost:
            self.restart()
        self.prepare()
        if placement := self.runtime.placement:
            placement.last_frame = numbers[-1]
        check_sequences(self.engine, range(self.frame + 1, numbers[-1] + 1) if self.engine.solvers else numbers)
        folder = Path(default_folder(self.graph) if out_dir is None else user_path(out_dir), variation)
        with in_notebook(lambda: self.progress(numbers[-1])):
            return self._new_run(Job(folder, out_dir is None, numbers, resume, progress, report)).carry_out()

    def _new_run(self, job: Job) -> "Run":
        from vopgen.farm.running import Run  # only now, so that stepping does without

        return Run(self, job, self.communicator)
