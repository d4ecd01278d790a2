"""Redraw figures 3 to 10 and table 1 of doi:10.1177/1729881418786646, and print the metrics."""

import itertools
import timeit
import tracemalloc
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from paper_reports import (
    COLOURS,
    REFERENCE,
    Line,
    compared,
    draw_signals,
    figure,
    measure,
    output_folder,
    print_table,
    style,
)

from diagrams import Result, controllers, peak, rms, settling_time, simulate
from diagrams.scenarios import path_following

STOP, APPROACH, SETTLED = 300, 30, 50
NAMES = list(controllers.PATH_FOLLOWING)
HULL = np.array([0.5, 0.15 + 0.19j, -0.5 + 0.16j, -0.5 - 0.16j, 0.15 - 0.19j])  # ahead + 1j * to starboard
METRICS = {
    "e_z rms": rms("e_z", start=SETTLED),
    "e_z max": peak("e_z", start=SETTLED),
    "cross rms": rms("cross_track", start=SETTLED),
    "cross max": peak("cross_track", start=SETTLED),
    "psi_e rms": rms("psi_e", start=SETTLED),
    "settle": settling_time("e_z", 0, tolerance=0.1),
    "tau_u rms": rms("tau_u", start=SETTLED),
    "tau_r rms": rms("tau_r", start=SETTLED),
}


def run_all(scenario: str) -> dict[str, Result]:
    """Every controller, under the same draw of the paper's Gauss-Markov disturbance."""
    return {name: simulate(path_following(scenario, "markov", name), STOP, interval=0.02) for name in NAMES}


def draw_hulls(axes: Axes, run: Result, length: float) -> None:
    """The vessel's place and heading every 25 s, much enlarged."""
    for i in np.searchsorted(run.time, np.arange(0, STOP, 25)):
        outline = run["x"][i] + 1j * run["y"][i] + length * HULL * np.exp(1j * run["psi"][i])
        axes.fill(outline.imag, outline.real, facecolor=COLOURS["cndsc"], edgecolor="white", lw=0.8, zorder=4)


def draw_track(axes: Axes, runs: dict[str, Result]) -> None:
    axes.plot(runs["cndsc"]["y_d"], runs["cndsc"]["x_d"], label="path", **REFERENCE)
    for name, run in runs.items():
        axes.plot(run["y"], run["x"], **style(name))
    axes.set(xlabel="east [m]", ylabel="north [m]", aspect="equal", xmargin=0.1)


def draw_settled(axes: Axes, runs: dict[str, Result], signal: str) -> None:
    for name, run in runs.items():
        axes.plot(run.time[run.time >= APPROACH], 100 * run[signal][run.time >= APPROACH], **style(name))
    axes.set(xlabel="time [s]", ylabel={"e_z": "range error [cm]", "cross_track": "cross-track [cm]"}[signal])


def draw_tracks(path: Path, title: str, runs: dict[str, Result]) -> None:
    """The whole track with CNDSC's hull, the approach, and the errors that are too small to see there."""
    with figure(path, title, (11, 6.5)) as page:
        views = page.subplot_mosaic(
            [["all", "approach"], ["all", "cross_track"], ["all", "e_z"]], height_ratios=[1.7, 1, 1]
        )
        draw_track(views["all"], runs)
        draw_hulls(views["all"], runs["cndsc"], length=16)
        views["all"].set(adjustable="datalim")
        draw_track(views["approach"], runs)
        views["approach"].set(xlim=(-8, 16), ylim=(-17, 28), aspect="auto")
        for signal in ("cross_track", "e_z"):
            draw_settled(views[signal], runs, signal)
        page.align_ylabels()


def time_histories(runs: dict[str, Result]) -> dict[str, dict[str, list[Line]]]:
    """Figures 6 to 10, by title and then by axis label."""
    paper = runs["cndsc"]
    target, predicted = (
        {"label": "virtual vessel", **REFERENCE},
        {"label": "prediction", "color": COLOURS["bdsc"], "linewidth": 0.9},
    )

    def own(signal: str) -> list[Line]:
        return compared({"cndsc": paper}, signal)

    return {
        "Positions": {
            "$x$, north [m]": [*compared(runs, "x"), (paper["x_d"], target)],
            "$y$, east [m]": [*compared(runs, "y"), (paper["y_d"], target)],
        },
        "Tracking errors": {
            "range $e_z$ [m]": compared(runs, "e_z"),
            "cross-track [m]": compared(runs, "cross_track"),
            r"bearing $\psi_e$ [deg]": compared(runs, "psi_e"),
        },
        "CNDSC's state predictions": {
            "$u$ [m/s]": [*own("u"), (paper["controller.surge_loop.predictor.nu_hat"], predicted)],
            "$r$ [deg/s]": [*own("r"), (paper["controller.yaw_loop.predictor.nu_hat"], predicted)],
        },
        "CNDSC's adaptive parameters": {
            r"$\theta_u$ [1/s]": own("theta_u"),
            r"$\theta_r$ [1/s]": own("theta_r"),
        },
        "CNDSC's controls": {r"$\tau_u$ [m/s²]": own("tau_u"), r"$\tau_r$ [rad/s²]": own("tau_r")},
    }


def draw_cover(path: Path, runs: dict[str, Result]) -> None:
    """A small picture of the track, and of how closely the paper's controller and ESO hold it."""
    with figure(path, "", (7.2, 3.3)) as page:
        track, errors = page.subplots(1, 2, width_ratios=[1, 1.25])
        draw_track(track, {"cndsc": runs["cndsc"]})
        draw_hulls(track, runs["cndsc"], length=25)
        track.set(facecolor="#e3f1fa", adjustable="datalim", ymargin=0.07)
        track.grid(color="white", alpha=1)
        draw_settled(errors, {name: runs[name] for name in ("cndsc", "eso")}, "cross_track")


def burden(name: str) -> dict[str, Any]:
    """What a compiled run costs, with every signal recorded."""
    loop = path_following("case1", "markov", name)
    run = partial(simulate, loop, STOP, solver="rk4", step=0.01, interval=0.1)
    result = run()
    learnt = [result[path][0] for path in result if path.endswith(("adaptive_law.w", "adaptive_law.theta"))]
    tracemalloc.start()
    run()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return {
        "controller": name,
        "adaptive parameters": np.size(learnt),
        "peak memory [MB]": megabytes,
        "run time [ms]": 1000 * min(timeit.repeat(run, number=1, repeat=5)),
    }


def main() -> None:
    folder = output_folder(__doc__, "figures/path-following")
    circle, curve = run_all("case1"), run_all("case2")
    draw_tracks(folder / "figure-03.png", "Figure 3. A line, then a circle", circle)
    draw_tracks(folder / "figure-04.png", "Figure 4. With 30% more damping from 100 s", run_all("case1p"))
    draw_tracks(folder / "figure-05.png", "Figure 5. An S-curve", curve)
    for number, (subject, lines) in enumerate(time_histories(curve).items(), start=6):
        title = f"Figure {number}. {subject} on the S-curve"
        draw_signals(folder / f"figure-{number:02}.png", title, curve["cndsc"].time, APPROACH, lines)
    draw_cover(folder / "track.png", circle)

    print_table("Table 1. Computing burden", [burden("ndsc"), burden("cndsc")])
    rows = [
        dict(zip(("scenario", "disturbance", "controller"), names, strict=True))
        | measure(path_following(*names), STOP, METRICS, interval=0.1)
        for names in itertools.product(("case1", "case1p", "case2"), ("none", "sines", "markov"), NAMES)
    ]
    print_table(f"Metrics from {SETTLED} s, in SI units", rows)
    print(f"\nThe figures are in {folder}")


if __name__ == "__main__":
    main()
