"""Settles each variable's shape, kind and unit, by union-find over wires and `like=`."""

import operator
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import networkx as nx

from blocks import Parameter, State, WiringError, units
from blocks.variables import Shape, describe_shape

from ..limits import check_size
from ..tracing.trace import PortType
from .hierarchy import Hierarchy, Node

T = TypeVar("T")


class _Classes(Generic[T]):
    """Sets of variables that must agree on one property, each with the variable that declared it."""

    def __init__(self, agree: Callable[[T, T], bool], describe: Callable[[T], str], fix: str) -> None:
        self._sets = nx.utils.UnionFind()
        self._declared: dict[str, tuple[T, str]] = {}
        self._agree, self._describe, self._fix = agree, describe, fix

    def declare(self, key: str, value: T | None) -> None:
        if value is not None:
            self._declared[key] = value, key

    def join(self, source: str, target: str, relation: str) -> None:
        first, second = (self._declared.pop(self._sets[key], None) for key in (source, target))
        if first and second and not self._agree(first[0], second[0]):
            raise WiringError(
                f"{self._tell(source, *first)}, but {self._tell(target, *second)}, "
                f"and {relation}. {self._fix}"
            )
        self._sets.union(source, target)
        if found := first or second:
            self._declared[self._sets[source]] = found

    def get(self, key: str) -> T | None:
        found = self._declared.get(self._sets[key])
        return found[0] if found else None

    def _tell(self, key: str, value: T, origin: str) -> str:
        return f"{key!r} is {self._describe(value)}" + (f" (from {origin!r})" if origin != key else "")


def settle_types(hierarchy: Hierarchy) -> dict[str, PortType]:
    """The type of every variable, by path. What stays open is a real scalar of unknown unit."""
    shapes = _Classes[Shape](operator.eq, describe_shape, "Use Stack or Select to change a shape.")
    kinds = _Classes[str](operator.eq, str, "Convert with Compare, Switch or a Function block.")
    dimensions = _Classes[str](units.compatible, "in {!r}".format, "Check the wire, or convert with a Gain.")
    properties: tuple[_Classes[Any], ...] = shapes, kinds, dimensions

    for node in hierarchy.nodes:
        variables = node.block.variables
        for name, variable in variables.items():
            key = node.key(name)
            follows = variable.like is not None and not isinstance(variable, Parameter)
            shapes.declare(key, _declared_shape(node, name))
            kinds.declare(
                key, None if variable.kind == "any" else variable.kind or (None if follows else "real")
            )
            dimensions.declare(key, variable.unit)
        for name, variable in variables.items():
            key, tied = node.key(name), "the block needs them to match"
            if isinstance(variable.shape, str):
                shapes.join(node.key(variable.shape), key, tied)
            if isinstance(variable, State) and (holder := node.block.initial_parameter(name)):
                dimensions.join(node.key(holder), key, tied)
            if variable.like is None:
                continue
            dimensions.join(node.key(variable.like), key, tied)
            if variable.shape is None and not isinstance(variable, Parameter):
                shapes.join(node.key(variable.like), key, tied)
            if variable.kind is None and not isinstance(variable, Parameter):
                kinds.join(node.key(variable.like), key, tied)
    for target, source in hierarchy.wires.items():
        for classes in properties:
            classes.join(source, target, "they are wired together")

    types = {}
    for node in hierarchy.nodes:
        for name in node.block.variables:
            key = node.key(name)
            carried = dimensions.get(key)
            unit = node.block.unit_of(name) or (carried and units.si_unit(carried))
            types[key] = PortType(shapes.get(key) or (), kinds.get(key) or "real", unit)
    symbolic = (key for key, (_, v) in hierarchy.variables.items() if not getattr(v, "structural", False))
    check_size("values in its ports, parameters and states", sum(types[key].size for key in symbolic))
    return types


def _declared_shape(node: Node, name: str) -> Shape | None:
    variable = node.block.variables[name]
    if variable.literal_shape is not None or not isinstance(variable, Parameter | State):
        return variable.literal_shape
    shape = node.block.shape_of(name)
    is_open = isinstance(variable, State) or isinstance(variable.shape, str)  # a scalar then broadcasts
    return None if is_open and not shape else shape
