"""`blocktackle demo`."""

from pathlib import Path

import numpy as np

from blocks import FileError, Fmu
from diagrams import controllers, scenarios, simulate
from diagrams.views.plots import new_figure
from fmu_export import export_fmu

from .messages import say
from .outputs import check_outputs

_FILES = ("path_following.png", "steering.png", "co_simulation.png", "nsmc.fmu")


def run_demo(folder: Path) -> None:
    """Run both papers' loops, then steer through an exported controller. Write the plots and the FMU."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(
            f"Cannot make the folder {str(folder)!r}: {error.strerror}. Give --output."
        ) from error
    path_plot, steering_plot, comparison_plot, fmu = files = [folder / name for name in _FILES]
    check_outputs(files, [".png", ".fmu"])

    say("1. Path following with composite neural dynamic surface control (CNDSC), 300 s")
    path = simulate(scenarios.path_following("case1", "sines", "cndsc"), stop=300, interval=0.1)
    say(f"   RMS cross-track error after 50 s: {_rms(path['cross_track'][path.time >= 50]):.2g} m")
    shown = "u", "r", "cross_track", "tau_u", "tau_r"
    path.plot(*shown, track=True, title="Path following with CNDSC", path=path_plot)

    say("2. Steering with neural sliding-mode control (NSMC), 30 s")
    direct = simulate(scenarios.steering("disturbed", "nsmc"), stop=30, interval=0.01)
    say(f"   RMS heading error: {np.degrees(_rms(direct['e'])):.2g} deg")
    direct.plot(["psi", "psi_d"], "e", "delta", title="Steering with NSMC", path=steering_plot)

    say("3. NSMC exported as an FMU, and the same loop closed round it through FMPy")
    export_fmu(controllers.nsmc(), fmu, platforms="native")
    loop = scenarios.steering("disturbed", Fmu(fmu))
    with new_figure(
        (7, 3.5), "Heading through the FMU, less that of the direct run", comparison_plot
    ) as figure:
        axes = figure.add_subplot(xlabel="time [s]", ylabel="difference [deg]", xmargin=0)
        for step in (1e-3, 1e-4):
            coupled = simulate(loop, 30, interval=0.01, record="psi", parameters={"controller.step": step})
            difference = np.degrees(coupled["psi"] - direct["psi"])
            label = f"step of {1000 * step:g} ms"
            say(f"   With a {label}, the heading is within {abs(difference).max():.2g} deg of the direct run")
            axes.plot(coupled.time, difference, label=label)
        axes.legend()
    say(f"Wrote {', '.join(_FILES)} to {folder}")


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
