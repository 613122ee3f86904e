"""Install the last commit as users do, from a git URL and from a wheel, and try each away from the checkout.

python dev.py tests.installed
"""

import io
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import urllib.request
import venv
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
from websockets.sync.client import connect

from tests.houdini.scene_writer import SceneWriter

ROOT = Path(__file__).parents[1]
PATIENCE = 120  # seconds


def check(source, folder):
    """In a fresh environment, with an empty cache and no compiler but its own."""
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VOPGEN", "CXX"))}
    variables |= {"VOPGEN_CACHE": str(folder / "cache"), "VOPGEN_COMPILE": "always"}
    options = {"cwd": folder, "env": variables}

    def run(program, *arguments):
        subprocess.run([programs / program, *arguments], check=True, **options)

    run("python", "-m", "pip", "install", "--quiet", "--no-compile", source)
    run("vopgen", "doctor")

    scene = SceneWriter()
    scene.node("/obj/geo", "geo", flags="display on")
    scene.node("line", "line")
    scene.wrangle("move", "@P.x += @Frame;", "line", flags="display on")
    scene.save(folder)
    run("vopgen", "run", "scene.hip", "--format", "obj", "-o", "frames")
    [last] = (folder / "frames").glob("*.0004.obj")
    points = [[*map(float, line.split()[1:])] for line in last.read_text().splitlines() if line.startswith("v ")]
    assert points == [[4, 0, 0], [4, 1, 0]], points

    run("vopgen", "examples")
    assert files_in(folder / "examples") == files_in(ROOT / "graphs")
    run("vopgen", "view", "examples/sparks.json", "--frame", "3", "-o", "sparks.png")
    assert (folder / "sparks.png").read_bytes().startswith(b"\x89PNG")

    command = [programs / "vopgen", "edit", "scene.hip", "--port", "0", "--no-browser"]
    editor = psutil.Popen(command, stdout=subprocess.PIPE, text=True, **options)
    try:
        frame = first_frame(re.search(r"http://\S+", editor.stdout.readline())[0])
        assert frame["drawing"]["bounds"] == [[1, 0, 0], [1, 1, 0]], frame
    finally:
        for each in (editor, *editor.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        editor.wait()


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def first_frame(address):
    """Fetch what the editor's page does."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for name in ("", "editor.js", "editor.css", "viewport.js"):
        assert direct.open(address + name, timeout=PATIENCE).read()
    with connect(f"ws{address[4:]}socket", origin=address.rsplit("/", 2)[0], proxy=None) as socket:
        while isinstance(message := socket.recv(PATIENCE), str):
            pass
    return json.loads(message[4 : 4 + struct.unpack_from("<I", message)[0]])


def copy_last_commit(clone):
    """As the only one of a new repository. From a shallow clone, such as CI's, pip's way of fetching never ends."""
    archive = subprocess.run(["git", "archive", "--format=zip", "HEAD"], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(clone)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "--quiet"], ["add", "--force", "."], ["commit", "--quiet", "--message", "All"]):
        subprocess.run([*git, *arguments], cwd=clone, check=True)


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        clone, wheels = Path(scratch, "clone"), Path(scratch, "wheels")
        copy_last_commit(clone)
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels], cwd=clone, check=True)
        for name, source in {"a git URL": f"git+{clone.as_uri()}", "a wheel": next(wheels.glob("*.whl"))}.items():
            check(source, Path(scratch, name))
            print(f"From {name}, it runs a scene, copies the examples, draws one, and opens the editor.", flush=True)


if __name__ == "__main__":
    main()
