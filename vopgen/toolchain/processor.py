"""What the processor at hand can do."""

import os
import platform
from dataclasses import dataclass

from vopgen.errors import Error, unknown


@dataclass(frozen=True)
class Profile:
    """An instruction set. `width` floats fill one of its `registers` vector registers."""

    name: str
    instructions: str
    width: int
    registers: int
    needs: tuple[str, ...] = ()

    @property
    def is_x86(self) -> bool:
        return self.name.startswith("x86")


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("x86-64-v4", "AVX-512", 16, 32, ("AVX512F", "AVX512BW", "AVX512CD", "AVX512DQ", "AVX512VL")),
        Profile("x86-64-v3", "AVX2", 8, 16, ("AVX2", "FMA3", "F16C")),
        Profile("x86-64-v2", "SSE4.2", 4, 16, ("SSE42", "POPCNT")),
        Profile("arm64", "NEON", 4, 32, ("ASIMD",)),
    )
}


def usable_profiles() -> list[Profile]:
    """The profiles that this processor runs, the widest first."""
    from numpy._core._multiarray_umath import __cpu_features__ as features  # type: ignore[import-not-found]

    return [profile for profile in PROFILES.values() if all(features.get(need) for need in profile.needs)]


def native_profile() -> Profile:
    """The widest profile, or the one that VOPGEN_PROFILE names."""
    usable = usable_profiles()
    if name := os.environ.get("VOPGEN_PROFILE"):
        if name not in PROFILES:
            raise Error(f"VOPGEN_PROFILE: {unknown('profile', name, PROFILES)}")
        if PROFILES[name] not in usable:
            raise Error(f"VOPGEN_PROFILE: this processor lacks the {PROFILES[name].instructions} of {name}")
        return PROFILES[name]
    if not usable:
        raise Error(f"this processor ({platform.machine()}) has neither SSE4.2 nor NEON")
    return usable[0]


def thread_count() -> int:
    """The processors that this process may use, or the number that VOPGEN_THREADS gives."""
    if chosen := os.environ.get("VOPGEN_THREADS"):
        if not chosen.isdecimal() or not 1 <= int(chosen) <= 1024:
            raise Error(f"VOPGEN_THREADS is {chosen!r}; expected a number from 1 to 1024")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
