"""Compiling source text, for the processor and for CUDA, behind one cache."""

from vopgen.toolchain.host import Compiler, load
from vopgen.toolchain.processor import Profile, native_profile, thread_count

__all__ = ["Compiler", "Profile", "load", "native_profile", "thread_count"]
