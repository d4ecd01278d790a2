"""What `fit` found, and how sure it is."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from blocks.errors import unknown_name
from blocks.variables import Array

from ..sweeps.runs import element_names

_INDISTINCT = 1e-5  # a singular value of the scaled sensitivities that is within their own error


@dataclass(frozen=True, repr=False)
class Fit:
    """Estimated `parameters` and `initial` states, with the standard `errors` and the `units` of both, by path.

    `measured` and `fitted` have each output at the log's `time`, and `inputs` what drove the model.
    """

    parameters: dict[str, Any]
    initial: dict[str, Any]
    errors: dict[str, Any]
    units: dict[str, str | None]
    time: Array
    measured: dict[str, Array]
    fitted: dict[str, Array]
    inputs: dict[str, Array]

    def __getitem__(self, path: str) -> Any:
        values = self.parameters | self.initial
        if path not in values:
            raise unknown_name("Nothing was estimated under", path, values)
        return values[path]

    @property
    def rms(self) -> dict[str, Any]:
        """The root mean square of each output's residual."""
        return {
            p: np.sqrt(np.nanmean((self.measured[p] - self.fitted[p]) ** 2, axis=0)) for p in self.measured
        }

    def to_pandas(self) -> Any:
        """A row for each estimate, with its `value`, standard `error` and `unit`."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=["path", "value", "error", "unit"]).set_index("path")

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """A matplotlib figure of each output with its fit and residual, above the inputs. It is saved to `path`."""
        from ..views.plots import new_figure, shown_unit
        from ..views.tables import labelled

        panels: list[tuple[str, str, Array, Array | None]] = []
        for name, measured in self.measured.items():
            panels += [
                (name, name, measured, self.fitted[name]),
                ("residual", name, measured - self.fitted[name], None),
            ]
        panels += [(name, name, values, None) for name, values in self.inputs.items()]
        heights = [1.2 if fitted is None else 2.4 for *_, fitted in panels]
        title = ",   ".join(self._lines()[: min(3, sum(map(np.size, self.parameters.values())))])
        with new_figure((8, 0.9 + sum(heights)), title, path) as figure:
            column = figure.subplots(len(panels), sharex=True, height_ratios=heights)
            for axes, (label, name, values, fitted) in zip(column, panels, strict=True):
                factor, unit = shown_unit(self.units[name])
                dots = {} if label in self.inputs else {"linestyle": "", "marker": ".", "markersize": 2.5}
                points = axes.plot(self.time, factor * values.reshape(len(values), -1), color="0.45", **dots)
                if fitted is not None:
                    lines = axes.plot(self.time, factor * fitted.reshape(len(fitted), -1))
                    axes.legend(
                        [points[0], lines[0]],
                        ["measured", "fitted"],
                        markerscale=3,
                        ncols=2,
                        loc="lower right",
                        bbox_to_anchor=(1, 1),
                        frameon=False,
                        borderaxespad=0,
                    )
                axes.set_ylabel(labelled(label, unit))
            column[-1].set_xlabel("time [s]")
            figure.align_ylabels()
        return figure

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _rows(self) -> list[tuple[str, float, float, str | None]]:
        return [
            (name, value, error, self.units[path])
            for path, values in (self.parameters | self.initial).items()
            for name, value, error in zip(
                element_names(path, np.shape(values)),
                np.ravel(values),
                np.ravel(self.errors[path]),
                strict=True,
            )
        ]

    def _lines(self) -> list[str]:
        return [
            f"{name} = {value:.5g} ± {error:.2g} {unit or ''}".rstrip()
            for name, value, error, unit in self._rows()
        ]


def standard_errors(slopes: Array, residuals: Array, count: int) -> Array:
    """Each unknown's error, from `slopes[unknown, time, column]` and the `count` weighted residuals that exist.

    It is the larger of that for independent noise and that for noise with the residuals' own spectrum.
    One that the others can stand in for has an infinite error.
    """
    flat = slopes.reshape(len(slopes), -1)
    sizes = np.linalg.norm(flat, axis=1)
    sizes[sizes == 0] = 1
    mixes, strengths, patterns = np.linalg.svd(flat / sizes[:, None], full_matrices=False)
    seen = strengths > _INDISTINCT
    gains = (
        (mixes[:, seen] / strengths[seen]) @ patterns[seen] / sizes[:, None]
    )  # from the data to the unknowns
    freedom = count - seen.sum()
    white = (gains**2).sum(axis=1) * (residuals**2).sum() / freedom
    length = 2 * len(residuals)
    spectra = (
        np.fft.fft(gains.reshape(slopes.shape), length, axis=1) * np.fft.fft(residuals, length, axis=0).conj()
    )
    coloured = (np.abs(spectra.sum(axis=2)) ** 2).mean(axis=1) * residuals.shape[1] / freedom
    return np.where(
        (np.abs(mixes[:, ~seen]) > 0.01).any(axis=1), np.inf, np.sqrt(np.maximum(white, coloured))
    )
