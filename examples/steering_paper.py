"""Redraw figures 2 to 17 of doi:10.1177/1687814018795523, and print the metrics."""

import itertools
from typing import NamedTuple

from paper_reports import REFERENCE, compared, draw_signals, measure, output_folder, print_table

from diagrams import Metric, controllers, peak, rms, settling_time, simulate, total_variation
from diagrams.scenarios import steering

STOP, SETTLED, TRANSIENT = 30, 5, 2
SCENARIOS = {"calm": "without disturbance", "disturbed": "with disturbance"}
METRICS = {
    "e rms": rms("e", start=SETTLED),
    "e max": peak("e", start=SETTLED),
    "settle": settling_time("e", 0, tolerance=0.002),
    "delta rms": rms("delta", start=SETTLED),
    "travel": total_variation("delta"),
    "least Gamma": Metric(lambda time, gain: gain.min(), "Gamma"),
}


class Panel(NamedTuple):
    title: str
    label: str
    signal: str
    truth: str | None = None
    truth_label: str = "desired"


PANELS = [
    Panel("Heading", r"$\psi$ [deg]", "psi", "psi_d"),
    Panel("Yaw rate", "$r$ [deg/s]", "r", "reference.psi_d_dot"),
    Panel("Heading error", "$e$ [deg]", "e"),
    Panel("Yaw rate error", r"$\dot e$ [deg/s]", "errors.e_dot"),
    Panel("Rudder angle", r"$\delta$ [deg]", "delta"),
    Panel("Sliding variable", "$s$ [deg/s]", "s"),
    Panel("$f$ and its estimates", r"$\hat f$ [deg/s²]", "f_hat", "ship.f", "the ship's $f$"),
    Panel("Variable gain", r"$\Gamma$ [1/s²]", "Gamma", "ship.g", "the ship's $g$"),
]


def main() -> None:
    folder = output_folder(__doc__, "figures/steering")
    numbers = itertools.count(2)
    for scenario, words in SCENARIOS.items():
        runs = {
            name: simulate(steering(scenario, name), STOP, interval=0.005) for name in controllers.STEERING
        }
        for panel, number in zip(PANELS, numbers, strict=False):
            lines = compared(runs, panel.signal)
            if panel.truth:
                lines.append((runs["nsmc"][panel.truth], {"label": panel.truth_label, **REFERENCE}))
            path, title = folder / f"figure-{number:02}.png", f"Figure {number}. {panel.title} {words}"
            draw_signals(path, title, runs["nsmc"].time, TRANSIENT, {panel.label: lines})

    variants = [(name, "sat", 0.01) for name in controllers.STEERING] + [
        ("smc", "sgn", 0.001),
        ("nsmc", "sgn", 0.001),
    ]
    rows = [
        {"scenario": scenario, "controller": name, "switch": switch}
        | measure(steering(scenario, controllers.STEERING[name](switch)), STOP, METRICS, interval=interval)
        for scenario, (name, switch, interval) in itertools.product(SCENARIOS, variants)
    ]
    print_table(f"Metrics in SI units: RMS and max from {SETTLED} s, the others over the whole run", rows)
    print(f"\nThe figures are in {folder}")


if __name__ == "__main__":
    main()
