"""What a build is for: one kind of processor, and any number of GPUs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from vopgen.errors import Error, unknown
from vopgen.toolchain import Profile, native_profile
from vopgen.toolchain.processor import PROFILES

OLDEST_GPU = 75
_GPU = re.compile(r"(sm|compute)_([1-9]\d{1,2})")


@dataclass(frozen=True)
class Profiles:
    cpu: Profile
    cubins: tuple[int, ...] = ()  # such as 90, for sm_90
    ptx: tuple[int, ...] = ()  # none unless GPUs were asked for
    opencl: bool = False

    @staticmethod
    def parse(profiles: Iterable[str] = (), architectures: Iterable[str] = ()) -> "Profiles":
        """Each may hold several names, apart by commas. The newest GPU also gets PTX, for those that come after it."""
        names, gpus = (
            [name.strip() for text in texts for name in text.split(",")] for texts in (profiles, architectures)
        )
        opencl, names = "opencl" in names, [name for name in names if name != "opencl"]
        for name in names:
            if name not in PROFILES and not _GPU.fullmatch(name):
                raise Error(f"--profile: {unknown('profile', name, [*PROFILES, 'sm_75', 'sm_90', 'opencl'])}")
        if len(cpus := sorted(PROFILES.keys() & names)) > 1:
            raise Error(f"--profile: a build is for one kind of processor, not {' and '.join(cpus)}")
        asked: dict[str, set[int]] = {"sm": set(), "compute": set()}
        for name in gpus + [name for name in names if name not in PROFILES]:
            if not (match := _GPU.fullmatch(name)):
                raise Error(f"--arch {name}: expected a GPU such as sm_90, or compute_75 for PTX alone")
            asked[match[1]].add(int(match[2]))
        cubins = sorted(asked["sm"])
        ptx = sorted(asked["compute"] | set(cubins[-1:]))
        return Profiles(PROFILES[cpus[0]] if cpus else native_profile(), tuple(cubins), tuple(ptx), opencl)

    @property
    def gpu_names(self) -> list[str]:
        return [*(f"sm_{number}" for number in self.cubins), *(f"compute_{number}" for number in self.ptx)]

    def for_nvcc(self) -> list[str]:
        return [f"-gencode=arch=compute_{name.partition('_')[2]},code={name}" for name in self.gpu_names]

    def for_cmake(self) -> list[str]:
        asked = [*(f"{number}-real" for number in self.cubins), *(f"{number}-virtual" for number in self.ptx)]
        return asked or [str(OLDEST_GPU)]
