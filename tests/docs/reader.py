"""Follows a page of the docs in the current folder, as a reader would. CONTRIBUTING.md lists the kinds of block."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

import vopgen
from tests.editor.driving import Client, Server
from tests.farm.scenes import MPIEXEC, ROOT, SLEEPING
from tests.harness import has_target, run_command

NOT_RUN = ("python dev.py pytest", "source .venv/bin/activate")  # which is how these tests come to be running
_FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


class Fence(NamedTuple):
    language: str
    file: str
    text: str


def blocks_of(page):
    return [Fence(*found) for found in _FENCE.findall(page)]


def lacking(expected, output):
    """The first expected line that the output does not have in its turn, or None."""
    lines = (" ".join(line.split()) for line in output.splitlines())
    for wanted in expected.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(wanted.split()).split("...")))
        if not any(re.fullmatch(pattern, line) for line in lines):
            return wanted
    return None


class Reader:
    def __init__(self, capsys):
        self._capsys, self._names = capsys, {}

    def follow(self, page):
        blocks = blocks_of(page)
        assert blocks and 2 * len(blocks) == page.count("```"), "a code block is indented, or has another form"
        output = ""
        for block, after in zip(blocks, [*blocks[1:], Fence("", "", "")], strict=True):
            if block.file:
                Path(block.file).write_text(block.text, encoding="utf-8")
            elif block.language == "sh":
                fails = after.language == "text" and after.text.startswith("error:")
                output = "".join(self._line(line, fails) for line in block.text.splitlines())
            elif block.language == "python":
                exec(block.text, self._names)
                output = self._capsys.readouterr().out
            elif block.language == "c":
                vopgen.vex(block.text, vopgen.sop.grid(), vopgen.sop.torus()).data()
                output = self._capsys.readouterr().out
            else:
                assert block.language == "text", f"nothing would test this block:\n{block.text}"
                assert (line := lacking(block.text, output)) is None, f"expected {line!r} in:\n{output}"
        for block in blocks:
            if block.file.endswith(".json") and '"outputs"' in block.text and page.count(block.file) == 1:
                self._line(f"vopgen run {block.file} --frames 1", fails=False)

    def _line(self, line, fails):
        if line.startswith(NOT_RUN):
            return ""
        status, output = self._command(shlex.split(line, comments=True))
        assert status == int(fails), f"{line}\nended with {status}:\n{output}"
        return output

    def _command(self, words):
        match words:
            case ["python", "dev.py", "vopgen", *arguments]:
                shutil.copytree(ROOT / "graphs", "graphs", dirs_exist_ok=True)
                return self._command(["vopgen", *arguments])
            case ["vopgen", "edit", *arguments]:
                return _edit(arguments)
            case ["vopgen", *arguments]:
                arguments = ["cpu" if each == "cuda" and not has_target(each) else each for each in arguments]
                return run_command(self._capsys, *arguments)
            case ["mpiexec", "-n", count, "vopgen", *arguments]:
                return _ranks(count, arguments)
            case [program, *_] if program == "cmake" or "/" in program:
                return _program(words)
            case ["curl", "-o", file, address]:
                shutil.copy(_in_corpus(address), file)
                return 0, ""
            case ["pip", "install", *_, wanted]:
                extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
                return int(wanted not in (".", *(f".[{name}]" for name in extras))), f"the extras are {list(extras)}"
        raise AssertionError(f"the reader does not know the command {shlex.join(words)}")


def _edit(arguments):
    """The editor starts, and cooks the graph."""
    with Server(Path.cwd(), *arguments) as server, Client(server) as client:
        return int(client.drawing()["bounds"] is None), str(client.state)


def _ranks(count, arguments):
    if not MPIEXEC.exists():
        pytest.skip("the mpich wheel is not installed")
    environment = os.environ | SLEEPING | {"PYTHONPATH": str(ROOT)}
    return _finished([MPIEXEC, "-n", count, sys.executable, "-m", "vopgen", *arguments], environment)


def _program(words):
    """CMake, or what it has built."""
    if not shutil.which("cmake") or os.name == "nt":
        pytest.skip("this needs CMake, with GCC or Clang")
    return _finished(words)


def _finished(command, environment=None):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    return done.returncode, done.stdout + done.stderr


def _in_corpus(address):
    """The corpus's copy of a file on GitHub, since tests use no network."""
    if not os.environ.get("VOPGEN_CORPUS"):
        pytest.skip("VOPGEN_CORPUS is not set")
    corpus = Path(os.environ["VOPGEN_CORPUS"], "corpus")
    rows = csv.DictReader((corpus / "SOURCES.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    copies = {"https://raw.githubusercontent.com/{repo}/{commit}/{path}".format(**row): row["file"] for row in rows}
    return corpus / copies[address]
