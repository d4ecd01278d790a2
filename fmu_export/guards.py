"""The bounds of parameters that diagrams work out from others, as requirements that an FMU can check."""

from dataclasses import replace

import casadi as ca

from diagrams.lowering.system import System
from diagrams.tracing.ledger import Role

from .scalars import value_range


def with_parameter_checks(system: System) -> System:
    """The system, made to stop if a host's value takes a parameter that follows it out of range."""
    conditions, checks = [system.results[Role.CHECK]], list(system.checks)
    for path, values in system.bound_values.items():
        node, variable = system.hierarchy.variables[path]
        low, high = value_range(variable, "real")
        if low > -ca.inf or high < ca.inf:
            conditions.append(ca.logic_all(ca.logic_and(values >= low, values <= high)))
            checks.append(
                (node, f"{path!r}, which follows {system.parameters.sources(path)[0]!r}, is out of range.")
            )
    return replace(system, results=system.results | {Role.CHECK: ca.vertcat(*conditions)}, checks=checks)
