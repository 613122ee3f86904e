"""Each SOP for VDBs, on those with no voxels and those whose values are not numbers."""

from dataclasses import replace

import numpy as np
import pytest

from tests.sops.trials import SOPS, attempt
from vopgen import Error, sop
from vopgen.data import SparseVolume
from vopgen.houdini.live.worker.inputs import OF_VOLUMES, usual_inputs, wired


def emptied(volume):
    return replace(volume, leaves=volume.leaves[:0], values=volume.values[:0], masks=volume.masks[:0])


def spoiled(volume):
    values = volume.values.copy()
    values.flat[::7], values.flat[::31] = np.nan, -np.inf
    return replace(volume, values=values)


@pytest.mark.slow
@pytest.mark.parametrize("change", [emptied, spoiled])
@pytest.mark.parametrize("name", OF_VOLUMES)
def test_it_gives_valid_geometry_or_an_error(name, change, interpreted):
    def changed(geometry):
        held = geometry.volumes.items()
        return replace(
            geometry, volumes={key: change(own) if isinstance(own, SparseVolume) else own for key, own in held}
        )

    for parms in SOPS[name].examples or [{}]:
        outcome = attempt(*wired(SOPS[name], parms, list(map(changed, usual_inputs(SOPS[name])[0]))))
        assert outcome.geometry or (change is spoiled and "node 'sop'" in outcome.problem), outcome.problem


@pytest.mark.parametrize("name", ["vdbfromparticles", "volumerasterizeattributes"])
def test_a_particle_beyond_reach_is_refused_and_one_that_is_nowhere_is_not(name, interpreted):
    def made(x):
        points = {"P": [[0, 0, 0], [x, 0, 0]], "pscale": [0.3, 0.3], "density": [1, 1]}
        return getattr(sop, name)(points, **{"attributes": "density"} if "raster" in name else {})

    assert made(np.nan).count() == 1
    with pytest.raises(Error, match=r"would reach 2,000,0\d\d voxels from its origin"):
        made(-200_000)
