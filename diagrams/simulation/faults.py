"""Puts the reason that a run stopped into words."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from blocks import Input, SimulationError
from blocks.errors import listed
from blocks.variables import Array

from ..lowering.parameters import Slot
from ..lowering.system import System
from ..tracing.ledger import Region
from .native import Status

if TYPE_CHECKING:
    from .run import Run


def explain(run: "Run", status: Any) -> BaseException:
    """The exception for a status other than OK."""
    system, culprit = run.system, run.now.culprit
    if status == Status.FOREIGN:
        return run.sessions[int(culprit)].failure(run.now.t)
    inside_step = status in (Status.NOT_FINITE, Status.REQUIREMENT, Status.UNSOLVED_LOOP)
    t = run.now.fault_time if inside_step else run.now.t
    if status == Status.NOT_FINITE:
        reason = _not_finite(run, run.fault_signals())
    elif status == Status.REQUIREMENT:
        signals, node = run.fault_signals(), system.checks[culprit][0]
        inputs = [system.signals[node.key(name)].read(signals) for name in node.block.variables_of(Input)]
        is_nan = not all(np.isfinite(value).all() for value in inputs)
        reason = _not_finite(run, signals) if is_nan else describe_fault(system, status, culprit)
    elif status == Status.COLLAPSE:
        reason = _collapse(run, culprit)
    else:
        reason = describe_fault(system, status, culprit)
    return SimulationError(f"At t = {t:.6g} s, {reason}", t)


def describe_fault(system: System, status: Any, culprit: int) -> str:
    """The reason for a status that needs no values to explain it."""
    if status == Status.REQUIREMENT:
        node, message = system.checks[culprit]
        return f"{node.label} stopped the run: {message}"
    if status == Status.CHATTER:
        return (
            f"an event of {system.events[culprit][0].label} repeats with almost no time between (chatter, or Zeno "
            "behaviour such as a ball coming to rest). Add hysteresis, sample the switch, or end the run before this."
        )
    if status == Status.UNSOLVED_LOOP:
        return (
            f"the algebraic loop {system.loops[culprit]} has no unique solution that Newton's method can find. "
            "Check its signs and gains, or break it with a UnitDelay or a FirstOrderFilter."
        )
    if status == Status.UNSETTLED:
        states = system.size(Region.STATE)
        name = element_name(system.states, culprit) or element_name(system.memories, culprit - states)
        return f"the initial value of {name or 'a held output'!r} depends on itself. Give one state in the loop a number."
    timers = system.size(Region.COUNT)
    if culprit >= timers:
        return (
            f"the delay of {system.delays[culprit - timers].label} is not positive, or too short to resolve."
        )
    return "a sample period is too short to tell its ticks apart at this time. Use a longer period."


def element_name(slots: dict[str, Slot], index: int) -> str | None:
    """The path, with any subscript, of an element of a flat array."""
    for name, slot in slots.items():
        if slot.start <= index < slot.span.stop:
            subscript = np.unravel_index(index - slot.start, slot.type.shape) if slot.type.shape else ()
            return name + (f"[{', '.join(map(str, subscript))}]" if subscript else "")
    return None


def _not_finite(run: "Run", signals: Array) -> str:
    """Name the first signal, in order of computation, that is NaN or infinite."""
    system = run.system
    fix = "Look for a division by zero, or a root or logarithm of a negative number."
    if run.options.step:
        fix += " If the model is stable, the fixed step may be too long."
    for name in [*system.inputs, *system.states, *system.memories, *system.output_order]:
        values = np.ravel(system.signals[name].read(signals) if name in system.signals else 0.0)
        if not np.isfinite(values).all():
            return f"{name!r} became {values[~np.isfinite(values)][0]}. {fix}"
    memory = np.flatnonzero(~np.isfinite(run.region(Region.MEMORY)))
    if memory.size:
        return f"the next value of {element_name(system.memories, int(memory[0]))!r} is not finite. {fix}"
    rates = np.flatnonzero(~np.isfinite(run.fault_rates()))
    state = element_name(system.states, int(rates[0])) if rates.size else None
    return f"the derivative of {state!r} is not finite. {fix}" if state else f"a value is not finite. {fix}"


def _collapse(run: "Run", state: int) -> str:
    system = run.system
    name = element_name(system.states, state)
    if name is None:
        return "the solver's step collapsed. Look for an event whose condition changes very fast."
    if run.options.step:
        return f"the implicit equations for {name!r} did not converge. Use a shorter step, or leave it out."
    value, rate = run.region(Region.STATE)[state], run.array("k", state + 1)[state]
    if value * rate > 0 and abs(value) > 1e6 and abs(value / rate) < 1e-6 * (run.now.horizon - run.now.start):
        return f"{name!r} is growing without bound: it has reached {value:.3g}. The model is unstable or singular here."
    owner = next(
        system.hierarchy.variables[key][0] for key, s in system.states.items() if s.span.stop > state
    )
    drivers = [system.hierarchy.driver(owner.key(port)) for port in owner.block.variables_of(Input)]
    upstream = {
        p for d in drivers if d in system.feedthrough for p in (d, *nx.ancestors(system.feedthrough, d))
    }
    nodes = [owner, *(system.hierarchy.variables[port][0] for port in sorted(upstream))]
    switches = [node.path or node.block.title for node in dict.fromkeys(nodes) if node in system.switching]
    if switches:
        return (
            f"the solver's step collapsed on {name!r}: chatter, from the switching in {listed(switches)}. Smooth "
            "the switch with a boundary layer, give it hysteresis, sample it, or use a fixed step."
        )
    return (
        f"the solver's step collapsed on {name!r}, so the run would take over 1e8 steps. Look for chatter or a "
        f"singularity in {owner.label}. If it is just very fast, loosen rtol and atol or run for less time."
    )
