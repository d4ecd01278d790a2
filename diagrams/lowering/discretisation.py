"""Runge-Kutta steps as expressions, so that each tick of a sampled block costs the same."""

from collections import defaultdict
from collections.abc import Callable

import casadi as ca

from blocks import BlockError

from ..solvers import Tableau
from ..tracing.terms import SX

Rates = Callable[[SX, SX], SX]
"""The states' derivatives, from the time and the states."""

_BISECTIONS = 16
_MOST_FACTORING = 50_000  # products; as many as a dense matrix of 53 rows needs


def step(tableau: Tableau, rates: Rates, t: SX, x: SX, h: SX) -> SX:
    """The states after one step."""
    gain = h * tableau.diagonal
    newton = Newton(rates, t, x, gain) if tableau.diagonal else None
    stage, slopes = x, [rates(t, x)]
    for row in tableau.a:
        known = x + h * sum(weight * slope for weight, slope in zip(row, slopes, strict=True))
        then = t + h * (sum(row) + tableau.diagonal)
        if newton:
            stage = newton.solve(then, known, stage, slopes[-1])
            slopes.append((stage - known) / gain)  # rates() would magnify the error by the stiffness
        else:
            stage = known
            slopes.append(rates(then, stage))
    return _rescue(newton, rates, t + h, x, stage, h) if newton else stage


def _rescue(newton: "Newton", rates: Rates, t: SX, before: SX, after: SX, h: SX) -> SX:
    """Step again, by backward Euler and bisection, each state on which Newton's method did not converge.

    That befalls a state that is both fast and nonlinear in itself, as a rate limiter's is.
    """
    if not (bent := newton.bent):
        return after
    old, new = before[bent], after[bent]
    converged = newton.unrest[bent] <= 0.01 * ca.fabs(new - old) + 1e-12 * ca.fabs(old)
    converged = ca.logic_and(converged, ca.fabs(new) < ca.inf)

    def moved(change: SX) -> SX:
        states = ca.SX(after)
        states[bent] = ca.if_else(converged, new, old + change)
        return states

    reach = h * rates(t, moved(0))[bent]
    change = reach
    for halvings in range(1, _BISECTIONS + 1):
        trial = change - reach / 2**halvings
        change = ca.if_else((h * rates(t, moved(trial))[bent] - trial) * reach > 0, change, trial)
    return moved(change)


class Newton:
    """Solves x = known + gain·rates(t, x) in a fixed number of iterations, with one Jacobian.

    `bent` lists the states whose rates are nonlinear in themselves. `unrest` sums the last corrections.
    """

    def __init__(self, rates: Rates, t: SX, x: SX, gain: SX) -> None:
        self._rates, self._gain = rates, gain
        point = ca.SX.sym("point", x.numel())
        slope = rates(t, point)
        jacobian = ca.jacobian(slope, point)
        self.unrest = ca.SX.zeros(x.numel())
        self.bent = [
            i
            for i in range(x.numel())
            if ca.depends_on(slope[i] if jacobian[i, i].is_zero() else jacobian[i, i], point[i])
        ]
        self._iterations = 2 if self.bent or ca.depends_on(jacobian, point) else 1
        jacobian = ca.substitute(jacobian, point, x)
        slopes = jacobian.nz[:]
        # The slope of a square root at zero, say, is not finite.
        matrix = ca.SX.eye(x.numel()) - gain * ca.SX(
            jacobian.sparsity(), ca.if_else(ca.fabs(slopes) < ca.inf, slopes, 0)
        )
        places = list(zip(*matrix.sparsity().get_triplet(), strict=True))
        _factor(dict.fromkeys(places, ca.inf))  # a dry run, which refuses too large a matrix quickly
        self._divide = _factor(dict(zip(places, matrix.nonzeros(), strict=True)))

    def solve(self, t: SX, known: SX, guess: SX, slope: SX) -> SX:
        """The solution, from a guess and roughly the rates there."""
        for _ in range(1 + self._iterations):
            correction = self._divide(known + self._gain * slope - guess)
            guess = guess + correction
            slope = self._rates(t, guess)
        self.unrest += ca.fabs(correction)
        return guess


def _factor(entries: dict[tuple[int, int], SX]) -> Callable[[SX], SX]:
    """What divides a column by a sparse matrix. Pivots come from the diagonal, sparsest first."""
    rows: dict[int, dict[int, SX]] = defaultdict(dict)
    columns: dict[int, set[int]] = defaultdict(set)
    for (i, j), entry in entries.items():
        rows[i][j] = entry
        columns[j].add(i)
    eliminations, products = [], 0
    while rows:
        k = min(rows, key=lambda k: (len(rows[k]) - 1) * (len(columns[k]) - 1))
        row = rows.pop(k)
        inverse = 1 / row.pop(k)
        factors = {i: rows[i].pop(k) * inverse for i in sorted(columns[k] - {k})}
        products += len(row) * len(factors)
        if products > _MOST_FACTORING:
            raise BlockError(
                "Too many of its states are coupled for an implicit method. Sample it with method='rk4', "
                "and with enough substeps for its fastest lag."
            )
        for j, entry in row.items():
            columns[j] = columns[j] - {k} | factors.keys()
            for i, factor in factors.items():
                rows[i][j] = rows[i].get(j, 0) - factor * entry
        eliminations.append((k, inverse, row, factors))

    def divide(column: SX) -> SX:
        y = column.nonzeros()
        for k, _, _, factors in eliminations:
            for i, factor in factors.items():
                y[i] = y[i] - factor * y[k]
        for k, inverse, row, _ in reversed(eliminations):
            y[k] = (y[k] - sum(entry * y[j] for j, entry in row.items())) * inverse
        return ca.vertcat(ca.SX(0, 1), *y)

    return divide
