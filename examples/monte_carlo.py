"""ESO and RNSMC beside the papers' controllers, on runs that the papers did not try."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from paper_reports import print_table

from blocks import (
    Block,
    Compass,
    Delay,
    Gnss,
    Input,
    NorrbinShip,
    RateGyro,
    Saturation,
    SpeedLog,
    SurfaceVessel,
)
from diagrams import Diagram, Metric, controllers, random_samples, rms, sampled, scenarios, sweep

Ranges = dict[str, tuple[Any, Any]]


@dataclass(frozen=True)
class Study:
    """One paper's loop, who competes in it, and what is drawn at random under each condition."""

    loop: Callable[[Block], Diagram]
    papers: Mapping[str, Block]
    challengers: Mapping[str, Block]
    sensors: Mapping[type[Block], float]
    controls: tuple[str, ...]
    conditions: Mapping[str, Ranges]
    error: Metric
    lost_above: float
    step: float
    stop: float

    def cases(self, condition: str, count: int, seed: int) -> dict[str, Any]:
        """Draws for one condition or for "all" at once. Each run has its own noise too."""
        chosen = self.conditions.values() if condition == "all" else [self.conditions[condition]]
        draws = random_samples(
            count, {path: ends for ranges in chosen for path, ends in ranges.items()}, seed
        )
        return {**draws, "seed": range(seed * count, (seed + 1) * count)}


def on_board(controller: Block, study: Study) -> Diagram:
    """The controller as a boat would run it: noisy sensors, a sampled computer, and limited, late actuators."""
    d = Diagram("on_board")
    period, delay = (d.parameter(name, study.step, unit="s", fixed=True) for name in ("period", "delay"))
    noise = d.parameter("noise", 0.0)
    limits = {
        name: d.parameter(f"{name}_max", controller.settings.get(f"{name}_max", np.inf))
        for name in study.controls
    }
    told = {f"{name}_max": limit for name, limit in limits.items() if f"{name}_max" in controller.variables}
    computer = d.add("computer", sampled(controller, 1, "rk4", substeps=3).replace(period=period, **told))
    signals = {name: d.input(name) for name in controller.variables_of(Input)}
    for kind, deviation in study.sensors.items():
        sensor = kind(noise * deviation, period)
        placed = d.add(sensor.title, sensor)
        for name in sensor.variables_of(Input):
            d.connect(signals[name], placed[name])
            signals[name] = placed[f"{name}_m"]
    for name, signal in signals.items():
        d.connect(signal, computer[name])
    for name, limit in limits.items():
        limiter, late = (
            d.add(f"{name}_limit", Saturation(-limit, limit)),
            d.add(f"{name}_delay", Delay(delay)),
        )
        d.connect(computer[name], limiter.u)
        d.connect(limiter.y, late.u)
        d.output(name, late.y)
    return d


def within_30_percent(path: str, plant: Block, names: str) -> Ranges:
    ends = {name: np.sort(np.multiply(plant.settings[name], [0.7, 1.3])) for name in names.split()}
    return {f"{path}.{name}": (low, high) for name, (low, high) in ends.items()}


PATH_FOLLOWING = Study(
    loop=lambda controller: scenarios.path_following("case2", "markov", controller),
    papers={"bdsc": controllers.bdsc(), "ndsc": controllers.ndsc(), "cndsc": controllers.cndsc()},
    challengers={
        "cndsc, T = 0.3": controllers.cndsc(T=0.3),
        "eso": controllers.eso(),
        "eso on board": controllers.eso(**controllers.ESO_ON_BOARD),
    },
    sensors={Gnss: 0.01, Compass: np.radians(0.2), SpeedLog: 0.01, RateGyro: np.radians(0.2)},
    controls=("tau_u", "tau_r"),
    conditions={
        "parameters": within_30_percent("vessel", SurfaceVessel(), "m11 m22 m23 m33 d11 d22 d23 d32 d33"),
        "starts": {"vessel.x0": (-20, -5), "vessel.y0": (-10, 10), "vessel.psi0": ("-45 deg", "45 deg")},
        "noise": {"controller.noise": (0.5, 1.5)},
        "sampling": {"controller.period": (0.02, 0.1)},
        "delay": {"controller.delay": (0.02, 0.08)},
        "saturation": {"controller.tau_u_max": (0.5, 1), "controller.tau_r_max": (4, 8)},
    },
    error=Metric(lambda time, a, b: np.sqrt(np.mean(a**2 + b**2)), "e_z", "cross_track", start=75),
    lost_above=0.5,
    step=0.01,
    stop=150,
)

STEERING = Study(
    loop=lambda controller: scenarios.steering("disturbed", controller),
    papers={"smc": controllers.smc(), "nsmc": controllers.nsmc()},
    challengers={
        "smc, b = 0.02": controllers.smc(b=0.02),
        "rnsmc": controllers.rnsmc(),
        "rnsmc on board": controllers.rnsmc(**controllers.RNSMC_ON_BOARD),
    },
    sensors={Compass: np.radians(0.1), RateGyro: np.radians(0.2)},
    controls=("delta",),
    conditions={
        "parameters": within_30_percent(
            "ship", NorrbinShip(), "K T alpha beta K_after T_after alpha_after beta_after"
        ),
        "starts": {"ship.psi0": ("-30 deg", "30 deg"), "ship.r0": ("-10 deg/s", "10 deg/s")},
        "noise": {"controller.noise": (0.5, 1.5)},
        "sampling": {"controller.period": (0.01, 0.05)},
        "delay": {"controller.delay": (0.01, 0.05)},
        "saturation": {"controller.delta_max": ("20 deg", "35 deg")},
    },
    error=rms("e", start=10),
    lost_above=0.1,
    step=0.002,
    stop=30,
)


def scores(study: Study, loop: Diagram, cases: Mapping[str, Any]) -> Any:
    """A row for each run: its error, then each control's effort. A lost run's are infinite."""
    metrics = {"error": study.error} | {name: rms(name, start=study.error.start) for name in study.controls}
    interval = study.stop / 2003  # a prime, so that the samples do not keep step with the ticks
    runs = sweep(loop, cases, study.stop, metrics=metrics, solver="rk4", step=study.step, interval=interval)
    table = np.column_stack([runs[name] for name in metrics])
    return np.where(table[:, :1] < study.lost_above, table, np.inf)


def compare(study: Study, condition: str, count: int, seed: int = 0) -> list[dict[str, Any]]:
    """A row for each controller. Ratios are to whichever of the paper's had the least error in the same run."""
    cases = study.cases(condition, count, seed)
    entrants = {**study.papers, **study.challengers}
    table = {
        name: scores(study, study.loop(on_board(block, study)), cases) for name, block in entrants.items()
    }
    papers = np.stack([table[name] for name in study.papers])
    best = papers[papers[:, :, 0].argmin(axis=0), np.arange(count)]
    rows = []
    for name, own in table.items():
        lost = np.isinf(own[:, 0])
        ratios = np.divide(own, best, out=np.full_like(own, np.inf), where=~lost[:, None])
        error, effort = ratios[:, 0], ratios[:, 1:].max(axis=1)
        rows.append(
            {"condition": condition, "controller": name, "lost": f"{lost.sum()}/{count}"}
            | dict(zip(("error", *study.controls), np.median(own, axis=0), strict=True))
            | {"error ratio": np.median(error), "effort ratio": np.median(effort)}
            | {
                "goal met": f"{np.mean((error <= 0.5) & (effort <= 1.1)):.0%}",
                "worse": f"{np.mean(error > 1):.0%}",
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=50, help="for each condition; four times as many for all at once"
    )
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for title, study in (("Path following", PATH_FOLLOWING), ("Steering", STEERING)):
        counts = dict.fromkeys(study.conditions, given.runs) | {"all": 4 * given.runs}
        rows = [row for name, count in counts.items() for row in compare(study, name, count, given.seed)]
        print_table(
            f"{title}: medians in SI units. The goal is half the error at 1.1 times the effort.", rows
        )


if __name__ == "__main__":
    main()
