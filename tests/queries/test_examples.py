"""The flock and the sliding particles do what their descriptions say."""

from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

import vopgen

GRAPHS = Path(__file__).parents[2] / "graphs"


def test_neighbours_in_the_flock_come_to_fly_the_same_way(fast_target):
    made = vopgen.Simulation(GRAPHS / "flock.json", fast_target)

    def agreement():
        birds = made.geometry["birds"]
        headings = birds["v"] / np.linalg.norm(birds["v"], axis=1, keepdims=True)
        return np.mean(np.sum(headings * headings[cKDTree(birds["P"]).query(birds["P"], 2)[1][:, 1]], axis=1))

    made.step()
    assert agreement() < 0.3
    made.step(40)
    assert agreement() > 0.8


def test_rain_slides_over_the_ball_and_never_enters_it(fast_target):
    made = vopgen.Simulation(GRAPHS / "sliding.json", fast_target)
    made.step(48)
    offsets = made.geometry["rain"]["P"] - [0.55, 0.85, 0.8]
    heights = np.linalg.norm(offsets, axis=1) - 0.4
    assert heights[offsets[:, 1] > -0.2].min() > 0  # lower down, the ring comes into the ball
    assert np.count_nonzero((heights < 0.01) & (offsets[:, 1] < 0)) > 200
