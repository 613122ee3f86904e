"""The part of `cupy.cuda` that a `SideStream` uses, for the `emulate` target, where all work is done at once."""

import ctypes
from collections.abc import Callable
from contextlib import nullcontext
from types import SimpleNamespace

from vopgen.targets.base import Allocation


class _Stream(nullcontext[None]):
    ptr = 0

    def record(self, event: object) -> object:
        return event

    def wait_event(self, event: object) -> None:
        assert event is not None

    def synchronize(self) -> None:
        pass


def stand_in_for_cuda(allocate: Callable[[int], Allocation], checked: Callable[[int, int], int]) -> SimpleNamespace:
    """`allocate` takes words. `checked` returns an address, if so many bytes from there on are the device's."""
    runtime = SimpleNamespace(
        hostAllocPortable=1,
        memcpyDeviceToHost=2,
        CUDARuntimeError=RuntimeError,
        setDevice=lambda device: None,
        memGetInfo=lambda: (2**40, 2**40),
        memcpyAsync=lambda to, source, count, kind, stream: ctypes.memmove(to, checked(source, count), count),
    )
    return SimpleNamespace(
        runtime=runtime,
        Stream=lambda non_blocking, priority: _Stream(),
        get_current_stream=_Stream,
        Event=lambda disable_timing: object(),
        Memory=lambda count: allocate(-(-count // 4)),
        PinnedMemory=lambda count, flags: bytearray(count),
        PinnedMemoryPointer=lambda memory, offset: memoryview(memory)[offset:],
    )
