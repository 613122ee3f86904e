"""The compiled kernels of a build folder: making them, and targets that load them in place of compiling.

Each is listed under the hash of its source. A run generates the sources again, so it sees any change that matters.
"""

import itertools
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vopgen.codegen.layout import Layout
from vopgen.codegen.module import Module
from vopgen.codegen.signature import Signature
from vopgen.codegen.templates import render_once
from vopgen.cook.checking import needed
from vopgen.cook.engine import Engine
from vopgen.cook.regions import Region
from vopgen.errors import Error
from vopgen.formats import native
from vopgen.graph.model import VARIABLE
from vopgen.ir.slots import Order, Tree
from vopgen.program.instructions import Launch
from vopgen.runtime import device_text
from vopgen.standalone.baking import prints_held
from vopgen.standalone.description import KernelNames
from vopgen.standalone.folder import MANIFEST, checksum, read_manifest
from vopgen.standalone.profiles import OLDEST_GPU, Profiles
from vopgen.targets import Target, base, cuda, open_target
from vopgen.targets.cpu import CpuTarget
from vopgen.targets.cuda import CudaTarget
from vopgen.targets.trees import build_source
from vopgen.toolchain import cache, host, nvrtc, thread_count
from vopgen.toolchain.processor import PROFILES, usable_profiles
from vopgen.tracing.declaration import sop_type

# Nodes that a check traces all the kernels of, though the engine cooks them itself.
_CHECKED_WHOLE = ("solver", VARIABLE, "switch", "subnet", "timeshift", "file", "input")


@dataclass
class Compiled:
    files: dict[str, Path] = field(default_factory=dict)  # by their names in the build folder
    index: dict[str, Any] = field(default_factory=dict)  # for the manifest
    outcomes: dict[str, str] = field(default_factory=dict)  # what came of each target, for people

    def add(self, target: str, name: str, binary: Path, *texts: str) -> None:
        self.files[name := f"compiled/{name}{binary.suffix}"] = binary
        self.index[target]["sources"] |= {_hash(text): name for text in texts}


def _hash(source: str) -> str:
    return cache.digest(source.encode())


def kernels_of(engine: Engine, schemas: Mapping[str, object], *, cooks: bool) -> KernelNames:
    """Those that `vopgen run` wants, given an engine that has checked the graph.

    Where a check cannot tell, it `cooks` two frames to see.
    """
    graph, names = engine.graph, KernelNames()
    roots, start = [alias.result for alias in graph.geometry.values()], graph.frames.start
    pulling = {node.type for node in needed(engine, roots) if sop_type(node.type).is_pulling}
    if cooks and (None in schemas.values() or pulling.difference(_CHECKED_WHOLE)):
        with suppress(Error), prints_held(engine):
            for frame, wire in itertools.product((start, start + 1), roots):
                engine.cook(wire, frame)
    for region in engine.workers.values():
        if isinstance(region, Region) and region.executor:
            for each in region.executor.program.instructions:
                if isinstance(each.op, Launch):
                    names.name(each.op.kernel, region.members[each.nodes[0]].node.label)
    for kernel in engine.kernels():
        names.name(kernel, "other")
    return names


def precompile(kernels: KernelNames, profiles: Profiles) -> Compiled:
    compiled, layouts = Compiled(), list(kernels.layouts.values())
    slots = [each.slot for layout in layouts for each in layout.signature.tables]
    trees = {"trees": build_source()} if any(isinstance(slot, Tree | Order) for slot in slots) else {}
    _for_cuda(compiled, layouts, profiles, {"support": cuda.support_source(), "text": device_text.source()} | trees)

    cpu = CpuTarget(profiles.cpu)
    texts = {layout.signature.name: _source(layout, cpu) for layout in layouts}
    texts |= {"support": render_once("support/host.cpp"), **trees}
    texts |= {name: native.source(f"{name}.cpp") for name in ("read", "write")}
    texts |= {name: render_once(f"trees/{name}.cpp") for name in ("paths", "hull")}
    is_foreign = profiles.cpu.is_x86 != (platform.machine().lower() in ("x86_64", "amd64"))
    compiled.index["cpu"] = {
        "profile": profiles.cpu.name,
        "system": "linux" if is_foreign else sys.platform,
        "sources": {},
    }
    for (name, text), binary in zip(texts.items(), _in_parallel(cpu.compile, texts.values()), strict=True):
        compiled.add("cpu", name, binary, text)
    compiled.outcomes = {"cpu": f"compiled for {profiles.cpu.name} ({profiles.cpu.instructions})"} | compiled.outcomes
    return compiled


def _source(layout: Layout, target: Target | type[Target]) -> str:
    """As a run generates it."""
    return Module([layout.named("kernel")]).whole(target.wrapper)


def _in_parallel(make: Callable[[str], Path], texts: Iterable[str]) -> list[Path]:
    with ThreadPoolExecutor(thread_count()) as compilers:
        return list(compilers.map(make, texts))


def _for_cuda(compiled: Compiled, layouts: Sequence[Layout], profiles: Profiles, support: Mapping[str, str]) -> None:
    whole = Module(layouts).whole(CudaTarget.wrapper)
    texts = {"kernels": whole, **support}
    if names := profiles.gpu_names:
        binaries = _in_parallel(lambda text: _fat_binary(text, profiles), texts.values())
    elif isinstance(gpu := open_target("auto"), CudaTarget):
        names, binaries = [gpu.architecture], _in_parallel(gpu.compile, texts.values())
    elif nvrtc.version():
        nvrtc.cubin(whole, f"sm_{OLDEST_GPU}")
        compiled.outcomes["cuda"] = (
            f"compiled for sm_{OLDEST_GPU} as a check; there is no GPU here, so name some with --arch"
        )
        return
    else:
        compiled.outcomes["cuda"] = (
            "written, but not compiled: that needs the cuda12 or cuda13 extra, or --arch and nvcc"
        )
        return
    entries = {_hash(_source(layout, CudaTarget)): layout.signature.name for layout in layouts}
    compiled.index["cuda"] = {"architectures": names, "sources": {}, "entries": entries}
    compiled.outcomes["cuda"] = f"compiled for {', '.join(names)}"
    compiled.add("cuda", "kernels", binaries[0], *(_source(layout, CudaTarget) for layout in layouts))
    for (name, text), binary in zip(support.items(), binaries[1:], strict=True):
        compiled.add("cuda", name, binary, text)


def _fat_binary(source: str, profiles: Profiles) -> Path:
    if not (nvcc := shutil.which("nvcc")):
        raise Error("--arch needs nvcc, from NVIDIA's CUDA toolkit, on the PATH")

    def call(*arguments: str, folder: Path | None = None) -> str:
        done = subprocess.run([nvcc, *arguments], cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Error(f"{nvcc} failed with status {done.returncode}:\n{(done.stderr or done.stdout)[:2000]}".rstrip())
        return done.stdout

    known = call("--list-gpu-code").split()
    for number in (*profiles.cubins, *profiles.ptx):
        if f"sm_{number}" not in known:
            raise Error(f"--arch: {nvcc} compiles for {', '.join(known)}, not sm_{number}")
    flags = [*nvrtc.FLAGS, *profiles.for_nvcc(), "--fatbin"]

    def make(path: Path) -> None:
        path.with_suffix(".cu").write_text(source, encoding="utf-8")
        call(*flags, path.with_suffix(".cu").name, "-o", path.name, folder=path.parent)

    return cache.cached([call("--version"), *flags, source], ".fatbin", make)


class _Shelf:
    """One target's binaries."""

    def __init__(self, folder: Path, manifest: Mapping[str, Any], target: str) -> None:
        self._folder = folder
        self.binaries: dict[str, Path] = {}
        self.entries: dict[str, str] = manifest["compiled"][target].get("entries", {})  # in a binary of many kernels
        for source, name in manifest["compiled"][target]["sources"].items():
            path = (folder / name).absolute()
            if not path.is_file() or checksum(path) != manifest["files"][name]:
                raise Error(f"{folder / name} is missing or damaged; build again")
            self.binaries[source] = path

    def require(self, sources: Iterable[str]) -> None:
        if any(_hash(source) not in self.binaries for source in sources):
            raise Error(
                f"the build in {self._folder} no longer matches this graph, the attributes of its inputs, or this "
                "version of vopgen; build again, or run without --build"
            )


class _BuiltCpu(CpuTarget):
    shelf: _Shelf
    interprets = False

    def require_kernels(self, sources: Iterable[str]) -> None:
        self.shelf.require(sources)

    def compile(self, source: str) -> Path:
        return self.shelf.binaries.get(_hash(source)) or super().compile(source)


class _BuiltCuda(CudaTarget):
    shelf: _Shelf
    interprets = has_teams = False

    def _require_compiler(self) -> None:
        """nvcc may have compiled for a GPU that NVRTC does not know."""

    def require_kernels(self, sources: Iterable[str]) -> None:
        self.shelf.require(sources)

    def compile(self, source: str) -> Path:
        """For one kernel of many, its name follows the binary's path."""
        binary, entry = self.shelf.binaries.get(key := _hash(source)), self.shelf.entries.get(key)
        return binary / entry if binary and entry else binary or super().compile(source)

    def load(self, binary: Path, signature: Signature) -> base.Launch:
        if binary.parent.is_file():
            return super().load(binary.parent, replace(signature, name=binary.name))
        return super().load(binary, signature)


@contextmanager
def built_target(folder: Path, name: str) -> Iterator[Target]:
    """A target that takes its kernels from a build folder. Inside the block, so do the readers and writers."""
    if name not in ("auto", "cpu", "cuda"):
        raise Error(f"a build holds kernels for cpu and cuda, not {name!r}")
    try:
        manifest = read_manifest(folder) or {}
        cpu = _built_cpu(folder, manifest)
        target = cpu if name == "cpu" else _built_cuda(folder, manifest, cpu if name == "auto" else None)
    except (KeyError, TypeError, AttributeError, ValueError, OSError):
        raise Error(f"{folder / MANIFEST} is missing, or is not from this version of vopgen build") from None
    host.PRECOMPILED.update(cpu.shelf.binaries)
    try:
        yield target
    finally:
        host.PRECOMPILED.clear()


def _built_cpu(folder: Path, manifest: Mapping[str, Any]) -> _BuiltCpu:
    built_for = manifest["compiled"]["cpu"]
    profile = PROFILES[built_for["profile"]]
    if built_for["system"] != sys.platform:
        raise Error(f"the build in {folder} is for {built_for['system']}, not {sys.platform}; build again here")
    if profile not in usable_profiles():
        raise Error(
            f"the build in {folder} is for {profile.name}, and this processor lacks its {profile.instructions}; "
            "build again here, or with another --profile"
        )
    cpu = _BuiltCpu(profile)
    cpu.shelf = _Shelf(folder, manifest, "cpu")
    return cpu


def _built_cuda(folder: Path, manifest: Mapping[str, Any], otherwise: Target | None) -> Target:
    try:
        gpu = _BuiltCuda()
        names = manifest["compiled"].get("cuda", {}).get("architectures", [])
        if not any(runs_on(name, gpu.architecture) for name in names):
            raise Error(f"the build in {folder} has nothing for this GPU; build with --arch {gpu.architecture}")
    except Error:
        if otherwise:
            return otherwise
        raise
    gpu.shelf = _Shelf(folder, manifest, "cuda")
    return gpu


def runs_on(built_for: str, gpu: str) -> bool:
    """PTX runs on any later GPU, and a cubin on the later ones of its own generation."""
    built, actual = (int(name.partition("_")[2]) for name in (built_for, gpu))
    return built <= actual and (built_for.startswith("compute") or built // 10 == actual // 10)
