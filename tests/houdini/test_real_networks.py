"""Networks that artists saved, imported unedited and compared with NumPy written from the nodes' documentation.

The numbers in each reference are the scene's own parms. A spline ramp is looked up at its points, where every spline
agrees.
"""

import colorsys

import numpy as np
import pytest

import vopgen
from vopgen.data import GeometryData, Volume, box_transform

COUNT = 200
CLOUD, WEBS = "0x384c0__vortex_cloud.hip", "qlab__polywirecurves_webs.hip"
GROUPS = "qlab__connect_by_distance_SOP.hip", "/obj/example_A_geometry/visualize_point_groups"


def uniform(seed, *shape, low=0, high=1):
    return np.random.default_rng(seed).uniform(low, high, (COUNT, *shape)).astype(np.float32)


P, CD = uniform(0, 3, low=-4, high=4), uniform(1, 3)


@pytest.fixture
def run(shared):
    def run(scene, path, first, parameters=None, **others):
        graph = vopgen.import_hip(shared / "corpus/scenes" / scene, path)
        simulation = vopgen.Simulation(graph, "cpu", {"input0": first, **others}, parameters)
        simulation.step()
        return simulation.geometry["input0"]

    return run


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


def fit(value, low, high, new_low=0, new_high=1):
    return new_low + (new_high - new_low) * np.clip((value - low) / (high - low), 0, 1)


def random(numbers):
    """Wang's hash, then one linear congruential step."""
    key = numbers.astype(np.uint32)
    key += ~(key << 16)
    key ^= key >> 5
    key += key << 3
    key ^= key >> 13
    key += ~(key << 9)
    key ^= key >> 17
    return (key * 1664525 + 1013904223) % 2**23 / 2**23


def at_points(*ramp):
    """A `uv` that goes round a ramp's (position, value) points, and the value at each."""
    positions, values = (np.array(part)[np.arange(COUNT) % len(ramp)] for part in zip(*ramp, strict=True))
    return np.column_stack([positions, CD[:, :2]]), values


def test_cosine_hills(run):
    result = run("wqaetly__iiif_programmer_getting_started.hipnc", "/obj/cos_sample_vop/attribvop1", {"P": P})
    close(result["P"], np.column_stack([P[:, 0], np.cos(P[:, 0]) + np.cos(P[:, 2]), P[:, 2]]))


def test_gamma(run):
    close(run(GROUPS[0], f"{GROUPS[1]}/pt_apply_gamma", {"P": P, "Cd": CD})["Cd"], CD**2.2)


def test_colours_by_group(run):
    index, member = uniform(2, low=-3, high=3), np.arange(COUNT) % 2
    parameters = {"has_no_hilite": 0, "hilite_grp_name": "lit"}
    first = {"P": P, "__gidx": index, "group_lit": member}
    result = run(GROUPS[0], f"{GROUPS[1]}/pt_apply_colors_n_hilite", first, parameters)
    ramp = [
        colorsys.rgb_to_hsv(*rgb) for rgb in [(0.5, 0.1665, 0.1665), (0.75, 0.75, 0.24975), (0.2887833, 0.5, 0.1665)]
    ]
    blended = [np.interp(index % 1, [0, 0.5, 1], channel) for channel in np.transpose(ramp)]
    colours = np.array(list(map(colorsys.hsv_to_rgb, *blended)))
    close(result["Cd"], colours * np.where(member, 2, 0.333)[:, None])


def test_emission_that_decays(run):
    v = uniform(2, 3, low=-0.02, high=0.02)
    path = "/obj/breako_setup/solver_emit_decay/d/s/vopsop1"
    result = run("qlab__breako.hip", path, {"P": P, "v": v, "Cd": CD})
    speed = fit(np.linalg.norm(v, axis=1), 0, 0.02)
    red, blue = np.maximum(CD[:, 0] - speed * 0.16, 0), np.clip(speed + CD[:, 2], 0, 1)
    close(result["Cd"], np.column_stack([red, CD[:, 1], blue]))
    close(result["emit_amount"], red * blue)


@pytest.mark.parametrize(("number", "middle", "amount", "power"), [(1, 0.5, 0.38, 1.4), (2, 0.4977169, 0.25, 1.8)])
def test_webs_sag(run, number, middle, amount, power):
    uv, tightness = at_points((0, 1), (0.1, 1), (middle, 0), (0.9, 1))
    length = uniform(2, high=2)
    path = f"/obj/complex_webbings_example/vopsop_add_curvyness_{number}"
    sag = (1 - tightness) * amount * fit(length, 0, 1.49) ** power
    sag *= fit(random(np.arange(COUNT)), 0, 1, 0.5, 1) if number == 1 else 1
    close(run(WEBS, path, {"P": P, "uv": uv, "length": length})["P"], P - np.outer(sag, [0, 1, 0]))


def test_colour_and_width_along_webs(run):
    path, width = "/obj/complex_webbings_example/vopsop_map_color_and_width", uniform(2)
    uv, scale = at_points((0, 1), (0.5, 0.333), (1, 1))
    close(run(WEBS, path, {"P": P, "uv": uv, "width": width})["width"], width * scale)
    uv, grey = at_points((0, 0), (0.5081081, 0.095), (1, 0))
    close(run(WEBS, path, {"P": P, "uv": uv, "width": width})["Cd"], np.outer(grey, [1, 1, 1]))


def test_sizes_of_debris(run):
    ids, curve = np.arange(COUNT) * 7, {0: 0.1, 0.7: 0.2, 1: 1}
    path = "/obj/rolling.debris/pop--rolling.debris/set.sizes.by.distribution.curve"
    parameters = {"__distibution_curve": [{"position": at, "value": value} for at, value in curve.items()]}
    result = run("qlab__rolling_debris.hip", path, {"P": P, "id": ids}, parameters)
    close(result["pscale"], fit(np.interp(random(ids + 1976), list(curve), list(curve.values())), 0, 1, 0.05, 0.25))


def test_smoke_slows_near_the_ground(run):
    vel = uniform(2, 3).reshape(5, 8, 5, 3)
    box = box_transform([0, -4, 0], [5, 4, 5])
    smoke = GeometryData(volumes={"density": Volume(vel[..., 0], box), "vel": Volume(vel, box)})
    path = "/obj/cloud/dopnet_cloud_low/gasfieldvop_slow_velocity_for_smoke_at_bottom"
    result = run(CLOUD, path, smoke, {"Down_attenuate": 0.25, "Down_position": 1})
    is_low = (np.arange(8) - 3.5 < 1)[:, None, None]
    close(result["vel"], vel * np.where(is_low, [1, 0.25, 1], 1))


@pytest.mark.parametrize(("holder", "radius"), [("vortex_force_particles", 0.2), ("vortex_shape", 0.08)])
def test_velocity_from_a_point_cloud(run, holder, radius):
    here, there = uniform(2, 3) * radius * 3, uniform(3, 3) * radius * 3
    expected = []
    for position in here:
        distances = np.linalg.norm(there - position, axis=1)
        near = [index for index in np.argsort(distances)[:10] if distances[index] <= radius]
        share = distances[near] / (distances[near].max() * 1.1)
        expected.append(np.average(CD[near], 0, 1 - share * share * (3 - 2 * share)))
    close(run(CLOUD, f"/obj/{holder}/attribvop1", {"P": here}, input1={"P": there, "vel": CD})["vel"], expected)


def test_curl_noise_slows_each_component_of_a_velocity(run):
    kept = run(CLOUD, "/obj/vortex_force_particles/attribvop_curl_noise", {"P": CD, "vel": P})["vel"] / P
    assert kept.min() == pytest.approx(0.4) and kept.max() <= 1 and kept.std(axis=0).min() > 0.05
