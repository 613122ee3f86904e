"""The usual kernels, run over one rank's points under the numbers that these have among all."""

import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from vopgen.codegen.signature import Signature
from vopgen.farm.columns import overlap
from vopgen.farm.mpi.splitting import marks_a_group, points_read
from vopgen.farm.mpi.whole import Whole
from vopgen.farm.mpi.world import World
from vopgen.lowering.actions import Action
from vopgen.runtime.executor import Executor
from vopgen.runtime.geometry import Geometry
from vopgen.runtime.kernel import Kernel
from vopgen.runtime.program import Program
from vopgen.runtime.state import State
from vopgen.runtime.uniforms import Uniforms
from vopgen.targets.base import Launch
from vopgen.types import Owner

_RANGE, _TABLE = struct.Struct("=ii"), struct.Struct("=Qii")  # as `Signature` lays the arguments out


class _WholeUniforms(Uniforms):
    """A launch works these out first, so here the state is told of the whole launch in place of this rank's part."""

    elements: int | None = None

    def update(self, moments: Sequence[float]) -> int:
        if self.elements is not None:
            self._state.element_count = self.elements
            self._state.first_element = 1  # as for any part of the points, which are then visited in their order
        return super().update(moments)


class SplitKernel(Kernel):
    def __init__(self, signature: Signature, launch: Launch, state: State, split: Collection[str]) -> None:
        super().__init__(signature, self._shifted, state)
        self.uniforms = self._told = _WholeUniforms(signature, state)
        self._plain_launch, self._first = launch, 0
        self._reads = points_read(signature, split)

    def gather(self) -> None:
        for name, attributes in self._reads.items():
            whole = self._state.geometry[name]
            assert isinstance(whole, Whole)
            whole.gather(attributes)

    def run(self, geometry: Geometry, begin: int, end: int, moments: Sequence[float]) -> None:
        self.gather()
        if isinstance(geometry, Whole):
            self._told.elements, action = end, self._state.action
            if action and action.owner is Owner.POINT and not marks_a_group(self.signature):
                self._first, geometry = geometry.first, geometry.own
                own = overlap(range(begin, end), self._first, geometry.count())
                begin, end = own.start, own.stop
        super().run(geometry, begin, end, moments)

    def _shifted(self, arguments: bytes, count: int, times: int, prepares: bool) -> None:
        """Each column is made to start where it would if the earlier ranks' points came before it."""
        first, packed = self._first, bytearray(arguments)
        _RANGE.pack_into(packed, 0, *(end + first for end in _RANGE.unpack_from(packed)))
        for number in range(1, 1 + len(self.signature.columns)):
            address, size, stride = _TABLE.unpack_from(packed, at := _RANGE.size + _TABLE.size * number)
            _TABLE.pack_into(packed, at, (address - 4 * first) % 2**64, size + first, stride)
        self._plain_launch(bytes(packed), count, times, prepares)


class SplitExecutor(Executor):
    """While it runs, the state's split geometries are `Whole` ones."""

    def __init__(self, program: Program, state: State, split: Collection[str], world: World) -> None:
        super().__init__(program, state)
        self._world, self._split = world, sorted(split)
        self.may_repeat = False  # as the ranks exchange points
        self._wholes: dict[str, Whole] = {}
        self._split_kernels = {
            name: SplitKernel(kernel.signature, kernel._launch, state, split) for name, kernel in self.kernels.items()
        }
        self.kernels.update(self._split_kernels)

    def setup(self, moment: float) -> None:
        with self._seeing_whole():
            super().setup(moment)

    def substeps(self, moments: Sequence[float]) -> None:
        with self._seeing_whole():
            super().substeps(moments)

    @contextmanager
    def _seeing_whole(self) -> Iterator[None]:
        own = self._state.geometry
        for name in self._split:
            if name not in self._wholes or self._wholes[name].own is not own[name]:
                self._wholes[name] = Whole(own[name], self._world)
            self._wholes[name].recount()
        self._state.geometry = {**own, **self._wholes}
        try:
            yield
        finally:
            self._state.geometry = own

    def _perform(self, number: int, action: Action, moments: Sequence[float]) -> None:
        if action.kind == "emit":  # its source's area decides how many points there will be
            self._split_kernels[action.kernel].gather()
        console = self._state.console
        receive: Callable[..., None] = console.receive
        if self._world.rank and not (action.geometry in self._wholes and action.owner is Owner.POINT):
            console.receive = lambda _: None  # every rank runs it, and the first prints
        try:
            super()._perform(number, action, moments)
        finally:
            console.receive = receive

    def _count(self, action: Action, geometry: Geometry) -> int:
        return geometry.count() if action.owner is Owner.POINT else super()._count(action, geometry)
