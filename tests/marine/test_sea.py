"""Current, wind, waves and the instruments."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, signal

from blocks import (
    Compass,
    Current,
    Gnss,
    HeadingReference,
    JonswapWaves,
    Mariner,
    NomotoShip,
    PidAutopilot,
    RateGyro,
    RudderServo,
    SpeedLog,
    WaveFilter,
    WaveYaw,
    Wind,
    WindLoad,
    wrap_angle,
)
from diagrams import simulate
from diagrams.manoeuvres import control_loop

SEA = JonswapWaves(Hs=3, Tp=8)
COARSE = {"solver": "euler", "step": 1.0}  # for blocks that have nothing to integrate


def sea(stop, interval, seed=0, **parameters):
    return simulate(SEA, stop, interval=interval, seed=seed, parameters=parameters, **COARSE)


@pytest.mark.parametrize(("Hs", "Tp", "gamma"), [(3, 8, 3.3), (0.4, 3, 1), (9, 14, 7)])
def test_waves_have_their_significant_height_and_spectrum(Hs, Tp, gamma):
    result = sea(2000 * Tp, Tp / 10, Hs=Hs, Tp=Tp, gamma=gamma)
    elevation = result["elevation"]
    assert 4 * elevation.std() == approx(Hs, rel=0.005)

    f, power = signal.periodogram(elevation, fs=10 / Tp)
    f, power = f[1:], power[1:]
    width = np.where(f * Tp < 1, 0.07, 0.09)
    jonswap = f**-5 * np.exp(-1.25 / (f * Tp) ** 4) * gamma ** np.exp(-((f * Tp - 1) ** 2) / (2 * width**2))
    ours, theirs = (np.cumsum(density) / density.sum() for density in (power, jonswap))
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        assert f[np.searchsorted(ours, share)] == approx(f[np.searchsorted(theirs, share)], rel=0.04)


def test_highest_third_of_the_waves_is_near_the_significant_height():
    elevation = sea(10_000, 0.25)["elevation"]
    upcrossings = np.flatnonzero((elevation[:-1] < 0) & (elevation[1:] >= 0))
    heights = np.sort([np.ptp(wave) for wave in np.split(elevation, upcrossings)[1:-1]])
    assert 0.92 * 3 < heights[-len(heights) // 3 :].mean() < 3  # real seas give about 0.95·Hs


def test_head_seas_are_met_at_the_doppler_frequency():
    f, power = signal.periodogram(sea(5000, 0.25, U=5)["elevation"], fs=4)
    peak = 2 * np.pi / 8
    assert 2 * np.pi * f[power.argmax()] == approx(peak + peak**2 * 5 / 9.81, rel=0.04)


def test_waves_follow_the_seed_and_give_their_rate():
    first, again, other = (sea(60, 0.01, seed, U=3) for seed in (1, 1, 2))
    assert np.array_equal(first["elevation"], again["elevation"])
    assert np.std(first["elevation"] - other["elevation"]) > 0.3
    rise = integrate.cumulative_simpson(first["elevation_rate"], x=first.time, initial=0)
    assert rise == approx(first["elevation"] - first["elevation"][0], abs=1e-6)


@pytest.mark.parametrize(("T", "Tw"), [(10, 8), (0.3, 2), (100, 12)])
def test_wave_filter_has_the_stated_poles(T, Tw):
    observer = WaveFilter(0.1, T, Tw, cutoff=0.2)
    rest = dict.fromkeys(["heading", "yaw_rate", "delta_0", "wave", "wave_integral"], 0.0)
    columns = [observer.evaluate(psi=0, delta=0, **rest | {name: 1.0}).der for name in rest]
    wave = 2 * np.pi / Tw
    poles = [-wave, -wave, -0.2 * wave, -0.2 * wave, -0.2 * wave - 1 / T]
    assert np.poly([[column[name] for column in columns] for name in rest]) == approx(np.poly(poles))


def test_wave_filter_calms_the_rudder_and_finds_its_offset_while_heading_south():
    parts = {
        "psi_ref": "180 deg",
        "reference": HeadingReference(0.1),
        "autopilot": PidAutopilot(0.1, 10, 0.15),
        "servo": RudderServo(),
        "ship": NomotoShip(0.1, 10, delta_0="2 deg", psi0="170 deg"),
        "waves": SEA,
        "yaw": WaveYaw(),
        "compass": Compass(),
    }
    raw, filtered = (
        simulate(control_loop(**parts, **more), 600) for more in ({}, {"filter": WaveFilter(0.1, 10, 8)})
    )
    late = raw.time > 200
    assert np.ptp(filtered["psi_m"][late]) > 6  # the compass keeps wrapping
    assert filtered["delta"][late].std() < raw["delta"][late].std() / 5
    assert np.degrees(filtered["psi"][late]) == approx(180, abs=0.3)
    assert np.degrees(filtered["filter.delta_0"][late].mean()) == approx(2, abs=0.02)


def test_tide_turns():
    tide = Current(2, towards="90 deg", tide="12 hour")
    assert [tide.evaluate(t=hours * 3600).current_y for hours in (0, 3, 6)] == approx([2, 0, -2])


def test_wind_has_its_direction_mean_and_gusts():
    result = simulate(Wind(10, coming_from="270 deg", gust=2, T=5), 20_000, interval=1, **COARSE)
    east = result["wind_y"]
    assert (east.mean(), east.std()) == approx((10, 2), abs=0.02)
    assert result["wind_x"] == approx(0, abs=1e-12)
    assert np.corrcoef(east[:-5], east[5:])[0, 1] == approx(1 / np.e, abs=0.1)


def test_wind_load_from_ahead_abeam_and_astern():
    def load(north, east, u=0):
        s = WindLoad(100, 400, L=60, centre=-3).evaluate(wind_x=north, wind_y=east, psi="90 deg", u=u, v=0)
        return np.array([s.load_X, s.load_Y, s.load_N]) / (0.5 * 1.224 * 10**2)

    assert load(0, -4, u=6) == approx([-65, 0, 0], abs=1e-9)
    assert load(0, 10) == approx([55, 0, 0], abs=1e-9)
    assert load(-10, 0) == approx([0, 340, -3 * 340], abs=1e-9)
    assert load(0, 0) == approx([0, 0, 0])
    assert load(7, -7) == approx(load(-7, -7) * [1, -1, -1])


@pytest.mark.parametrize(
    ("angle", "expected"),
    [(0.6, [-3819.987, 13670.059, 102314.925]), (2.2, [2335.444, 19834.279, -194284.688])],
)
def test_wind_load_from_the_port_bow_and_quarter(angle, expected):
    """The figures are from blendermann94.m of Fossen's MSS (commit 736a3d1)."""
    s = WindLoad(100, 400, 60, -3).evaluate(
        wind_x=-10 * np.cos(angle), wind_y=10 * np.sin(angle), psi=0, u=0, v=0
    )
    assert [s.load_X, s.load_Y, s.load_N] == approx(expected, abs=1e-3)


def test_autopilot_holds_the_mariner_against_a_beam_wind():
    loop = control_loop(
        psi_d=0, psi_d_dot=0, psi_d_ddot=0, autopilot=PidAutopilot(0.185, 107.3, 0.05), servo=RudderServo(),
        wind=Wind(20, coming_from="270 deg"), windage=WindLoad(400, 1800, 161), ship=Mariner(loads=True),
    )  # fmt: skip
    result = simulate(loop, 3000)
    assert result["psi"][-1] == approx(0, abs=1e-5)
    assert result["v"][-1] > 0.05  # leeway, to the east


def test_instruments_are_sampled_with_independent_noise_of_the_stated_size():
    true = {"x": 5, "y": -7, "psi": "540 deg", "r": 0.1, "u": 2, "v": 0.5}
    loop = control_loop(
        gnss=Gnss(3, 0.5),
        compass=Compass(0.02, 0.5, bias=0.1),
        gyro=RateGyro(0.01, 0.5, bias=-0.1),
        log=SpeedLog(0.2, 0.5),
    )
    result = simulate(loop, 5000, interval=0.25, inputs=true, **COARSE)
    read = np.array([result[f"{name}_m"] for name in true])
    assert np.array_equal(read[:, :-1:2], read[:, 1::2])
    assert np.array_equal(read[2], wrap_angle(read[2]))
    noise = (read[:, ::2].T - [5, -7, 0.1 - np.pi, 0, 2, 0.5]) / [3, 3, 0.02, 0.01, 0.2, 0.2]
    assert noise.mean(axis=0) == approx(0, abs=0.04)
    assert np.cov(noise.T) == approx(np.eye(6), abs=0.05)
