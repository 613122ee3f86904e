"""Python's `zipfile` reads the archives that we write."""

import os
import zipfile

import numpy as np
import pytest

from vopgen.formats.archives import write_stored

MEMBERS = {"empty": [], "größe/雪.npy": [b"head", b"", np.arange(70_000).astype(np.uint8).data], "last": [b"x"]}


def check(members, path):
    with path.open("wb") as file:
        write_stored(file, members.items())
    with zipfile.ZipFile(path) as archive:  # which checks each checksum as it reads
        assert [(name, archive.read(name)) for name in archive.namelist()] == [
            (name, b"".join(pieces)) for name, pieces in members.items()
        ]


@pytest.mark.parametrize("members", [MEMBERS, {}, {str(n): [b"%d" % n] for n in range(66_000)}], ids=len)
def test_names_and_contents(members, tmp_path):
    check(members, tmp_path / "a.zip")


@pytest.mark.parametrize("taken", [0, 7, 30_000])
def test_a_system_that_takes_only_a_part_at_once(taken, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "writev", lambda to, pieces: os.write(to, b"".join(pieces)[:taken]), raising=False)
    check(MEMBERS, tmp_path / "a.zip")
