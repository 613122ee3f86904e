"""Every command that reads a graph takes --set and --nodes as `run` does."""

import json
from pathlib import Path

import pytest

from tests.harness import export, graph_of, node, run_command
from vopgen import formats

COMMANDS = ["check", "inspect", "draw", "build --no-compile", "sheet", "view -o a.png", "parity --targets cpu,debug"]
BODIES = {"vex": "y = 1;", "implementations": {"other": {"vex": "y = 2;"}}}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The graph is wrong without both options."""
    monkeypatch.chdir(tmp_path)
    nodes = {
        "use": node("mine", implementation={"parameter": "style"}),
        "gain": node("parameter", parmname="gain", parmtype="float"),
        "sum": node("add", {"input1": "use.y", "input2": "gain.gain"}),
        "write": export("f", "sum.sum"),
    }
    graph = graph_of(nodes, parameters={"style": {"type": "string", "value": "unset"}})
    graph["geometry"] = {"g": {"source": {"nodes": {"box": {"type": "box"}}, "output": "box"}}}
    graph["outputs"] = [{"geometry": "g", "file": "g.ply"}]
    library = {"version": 1, "definitions": {"mine": {"outputs": {"y": {"type": "float"}}, **BODIES}}}
    Path("g.json").write_text(json.dumps(graph))
    Path("mine.json").write_text(json.dumps(library))

    def run(command, options, status=0):
        name, *rest = command.split()
        code, printed = run_command(capsys, name, "g.json", *rest, "--nodes", "mine.json", *options.split())
        assert (code or 0) == status, printed
        return printed

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_them(cli, command):
    assert "unknown choice 'unset'" in cli(command, "", status=1)
    cli(command, "--set style=other --set gain=3")
    assert "did you mean 'gain'" in cli(command, "--set style=other --set gian=3", status=1)
    assert "parameter 'gain': expected a number" in cli(command, "--set style=other --set gain=x", status=1)


def test_a_build_holds_the_values_that_it_was_given(cli):
    cli("build -o built", "--set style=other --set gain=3")
    parameters = json.loads(Path("built/manifest.json").read_text())["parameters"]
    assert "3" in str(parameters["gain"]["keys"][0]["value"])
    cli("run -o out --target cpu --build built", "--set style=other --set gain=5")
    assert set(formats.read("out/g.ply").points["f"]) == {7}
    assert "no longer matches" in cli("run -o out --target cpu --build built", "--set style=default", status=1)


def test_a_wedges_last_string_is_checked_before_the_first_runs(cli):
    graph = json.loads(Path("g.json").read_text())
    graph["parameters"]["style"]["value"] = "default"
    Path("g.json").write_text(json.dumps(graph))
    assert "unknown choice 'nope'" in cli("run -o out", "--wedge style=other,nope", status=1)
    assert not Path("out").exists()
