"""CUDA text to a cubin, by the NVRTC that CuPy brings. No GPU is needed.

CuPy's own compile step always flushes denormals, which the CPU does not, so it is given finished cubins.
"""

from pathlib import Path

from vopgen.errors import Error
from vopgen.toolchain import cache

FLAGS = ("--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true")


def version() -> str | None:
    """NVRTC's version, if it is installed."""
    try:
        from cupy.cuda import nvrtc

        return "{}.{}".format(*nvrtc.getVersion())
    except (ImportError, RuntimeError, OSError):
        return None


def cubin(source: str, architecture: str) -> Path:
    """The cubin that `source` compiles to for an architecture such as sm_90."""
    from cupy.cuda import nvrtc

    flags = [*FLAGS, f"--gpu-architecture={architecture}"]

    def make(path: Path) -> None:
        program = nvrtc.createProgram(source, "kernels.cu", (), ())
        try:
            nvrtc.compileProgram(program, flags)
            path.write_bytes(nvrtc.getCUBIN(program) + b"\0")  # CuPy drops the last byte, as if it ended text
        except nvrtc.NVRTCError:
            raise Error(
                f"NVRTC {version()} failed for {architecture}. The graph is not at fault: NVRTC does not know this "
                f"GPU, or vopgen has a bug.\n{nvrtc.getProgramLog(program)[:2000]}"
            ) from None
        finally:
            nvrtc.destroyProgram(program)

    return cache.cached([f"nvrtc {version()}", *flags, source], ".cubin", make)
