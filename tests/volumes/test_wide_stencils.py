"""Kernels with very many reads by index, over which Clang once never finished."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import vopgen


@pytest.mark.slow
def test_a_wrangle_reads_all_27_neighbours_in_a_vdb():
    values = np.random.default_rng(0).uniform(1, 2, (12, 12, 12))
    grid = vopgen.sop.convertvdb({"volume/density": values}, conversion="vdb")
    steps = itertools.product((-1, 0, 1), repeat=3)
    total = " + ".join(f"volumeindex(0, 0, set(@ix + {x}, @iy + {y}, @iz + {z}))" for x, y, z in steps)
    blurred = grid.vex(f"@density = ({total}) / 27;", target="cpu")
    assert blurred["density"] == pytest.approx(ndimage.uniform_filter(values, 3, mode="constant"), abs=1e-5)
