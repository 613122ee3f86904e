"""The places where kernels run, and the buffers that hold their data."""

from collections.abc import Callable
from contextlib import suppress

from vopgen.errors import Error
from vopgen.targets.base import Target
from vopgen.targets.buffer import Buffer
from vopgen.targets.cpu import CpuTarget, DebugTarget
from vopgen.targets.cuda import CudaTarget
from vopgen.targets.emulate import EmulatedTarget
from vopgen.targets.opencl import OpenClTarget

__all__ = ["TARGETS", "Buffer", "Target", "open_target"]

TARGETS: dict[str, Callable[[], Target]] = {
    "cpu": CpuTarget,
    "debug": DebugTarget,
    "emulate": EmulatedTarget,
    "cuda": CudaTarget,
    "opencl": OpenClTarget,
}


def open_target(name: str | Target) -> Target:
    """A target by name. One that this machine lacks raises `Error`, saying why; `auto` then takes the CPU."""
    if isinstance(name, Target):
        return name
    if name == "auto":
        with suppress(Error):
            return CudaTarget()
        with suppress(Error):
            return OpenClTarget(only_gpus=True)
        return CpuTarget()
    if name not in TARGETS:
        raise Error(f"unknown target {str(name)!r}; expected one of {', '.join(['auto', *TARGETS])}")
    return TARGETS[name]()
