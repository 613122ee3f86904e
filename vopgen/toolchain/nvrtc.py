"""CUDA text to a cubin, by the NVRTC that CuPy brings. No GPU is needed.

CuPy's own compile step always flushes denormals, which the CPU does not, so it is given finished cubins.
"""

from pathlib import Path
from typing import Any

from vopgen.errors import Error
from vopgen.toolchain import cache

INSTALL = 'for an NVIDIA GPU, pip install "cupy-cuda13x[ctk]", or "cupy-cuda12x[ctk]" if nvidia-smi shows CUDA 12'
FLAGS = ("--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true")


class CannotCompile(Error):
    """NVRTC does not know an architecture, or fails for it."""


def version() -> str | None:
    """NVRTC's version, if it is installed."""
    try:
        from cupy.cuda import nvrtc

        return "{}.{}".format(*nvrtc.getVersion())
    except (ImportError, RuntimeError, OSError):
        return None


def cubin(source: str, architecture: str) -> Path:
    """The cubin that `source` compiles to for an architecture such as sm_90."""

    def make(path: Path) -> None:
        # CuPy drops the last byte, as if it ended text.
        path.write_bytes(_compiled(source, architecture, "getCUBIN") + b"\0")

    return cache.cached([f"nvrtc {version()}", *FLAGS, architecture, source], ".cubin", make)


def ptx(source: str, architecture: str) -> str:
    return str(_compiled(source, architecture, "getPTX").decode()).rstrip("\0")


def resources(source: str, architecture: str) -> str:
    """The assembler's own report of each kernel's registers and spills."""
    if version() is None:
        return f"{architecture}: unknown without NVRTC; {INSTALL}"
    return str(_compiled(source, architecture, "getProgramLog", "--ptxas-options=-v")).rstrip("\0\n")


def require(architecture: str) -> None:
    if version() is None:
        raise Error(f"CUDA needs NVRTC; {INSTALL}")
    from cupy.cuda import nvrtc

    known = [f"sm_{number}" for number in nvrtc.getSupportedArchs()]
    if architecture not in known:
        raise CannotCompile(f"NVRTC {version()} compiles for {', '.join(known)}, not {architecture!r}")


def _compiled(source: str, architecture: str, getter: str, *options: str) -> Any:
    require(architecture)
    from cupy.cuda import nvrtc

    program = nvrtc.createProgram(source, "kernels.cu", (), ())
    try:
        nvrtc.compileProgram(program, [*FLAGS, *options, f"--gpu-architecture={architecture}"])
        return getattr(nvrtc, getter)(program)
    except nvrtc.NVRTCError:
        raise CannotCompile(
            f"NVRTC {version()} failed for {architecture}. The graph is not at fault: vopgen has a bug.\n"
            f"{nvrtc.getProgramLog(program)[:2000]}"
        ) from None
    finally:
        nvrtc.destroyProgram(program)
