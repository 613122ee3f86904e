"""Damaged files either read or raise `Error`. VOPGEN_FUZZ sets how many are tried for each sample."""

import os
import random
import re

import pytest

from vopgen import Error, formats

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROUNDS = int(os.environ.get("VOPGEN_FUZZ", 150))
WORDS = [b"-1", b"0", b"2147483647", b"99999999999999999999", b"1e999", b"nan", b"[]", b"{}", b'"x"', b"null", b"0.5"]
BYTES = [b"\xff" * 4, b"\0" * 4, b"\xff\xff\xff\x7f", b"\xf8", b"\n", b"\\", b"[", b"]"]


def damaged(data, dice):
    for _ in range(dice.choice([1, 1, 2, 5])):
        at = dice.randrange(len(data) + 1)
        kind = dice.randrange(5)
        if kind == 0 and (word := re.compile(rb'-?\d[\d.]*|"\w+"').search(data, at)):
            data = data[: word.start()] + dice.choice(WORDS) + data[word.end() :]
        elif kind == 1:
            data = data[:at] + data[at + dice.randrange(1, 30) :]
        elif kind == 2:
            data = data[:at] + data[dice.randrange(len(data) + 1) :][:20] + data[at:]
        else:
            patch = dice.choice(BYTES) if kind == 3 else dice.randbytes(1)
            data = data[:at] + patch + data[at + len(patch) :]
    return data


def fuzz(data, name, rounds):
    dice, refused = random.Random(name), 0
    for _ in range(rounds):
        try:
            formats.read_bytes(damaged(data, dice), name)
        except Error as error:
            assert str(error).startswith(name)
            refused += 1
    return refused


@pytest.mark.parametrize("extension", [".obj", ".geo", ".bgeo", ".bgeo.sc", ".ply", ".ascii.ply", ".npz"])
def test_our_own_files(tmp_path, rich, extension):
    formats.write(tmp_path / f"a{extension}", rich(points=5))
    data = (tmp_path / f"a{extension}").read_bytes()
    assert fuzz(data, f"a{extension}", ROUNDS) > 0
    for length in range(20, len(data) - 20, len(data) // 30):
        with pytest.raises(Error, match="cut off"):
            formats.read_bytes(data[:length], f"a{extension}")


def test_other_programs_files(shared):
    paths = [*(shared / "corpus/geometry").iterdir(), *(shared / "meshes").iterdir()]
    small = [path for path in paths if path.stat().st_size < 12_000 and path.name.lower().endswith(formats.READABLE)]
    assert sum(fuzz(path.read_bytes(), path.name, ROUNDS // 5) for path in small) > 0
