"""The base of every block."""

import copy
import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from . import units
from .errors import BlockError, ParameterError, unknown_name
from .evaluation import evaluate_block
from .formulas import Formula, Reference, as_formula
from .signals import Signals, equations_are_running
from .variables import Array, Input, Offset, Output, Parameter, Period, Shape, State, Variable

V = TypeVar("V", bound=Variable)


class _FreezesAfterInit(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        block = super().__call__(*args, **kwargs)
        block._finish()
        return block


class Block(metaclass=_FreezesAfterInit):
    """Typed ports, parameters, state, and one method of NumPy equations. A block never changes.

    The constructor takes the parameters, in order or by name, and initial states by name. A subclass
    whose ports depend on its arguments calls `declare` in its own constructor.
    """

    _class_variables: ClassVar[dict[str, Variable]] = {}
    _variables: dict[str, Variable]
    _settings: dict[str, Array | Formula]
    _frozen = False
    _drivers: Mapping[str, "Block"] = MappingProxyType({})  # sources that a run puts on its model's inputs

    def __init_subclass__(cls) -> None:
        for name, value in vars(cls).items():
            if isinstance(value, type) and issubclass(value, Variable):
                raise BlockError(f"Write {name} = {value.__name__}() in {cls.__name__}, with the brackets.")
            if isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], Variable):
                raise BlockError(f"Remove the comma after the declaration of {cls.__name__}.{name}.")
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Variable)}
        inherited = [vars(base).get("_class_variables", {}) for base in reversed(cls.__mro__[1:])]
        variables = {name: variable for found in [*inherited, own] for name, variable in found.items()}
        for name in variables.keys() & vars(cls).keys():
            if name not in own:  # `T = 2` in a subclass changes the default
                variables[name] = dataclasses.replace(variables[name], default=vars(cls)[name])
            delattr(cls, name)
        cls._class_variables = variables

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        block = super().__new__(cls)
        vars(block).update(_variables=dict(cls._class_variables), _settings={})
        return block

    def __init__(self, *positional: Any, **named: Any) -> None:
        names = list(self.variables_of(Parameter))
        if len(positional) > len(names):
            raise ParameterError(
                f"{self.title} has {len(names)} parameters ({', '.join(names)}) but got {len(positional)}."
            )
        for name, value in zip(names, positional, strict=False):
            if name in named:
                raise ParameterError(f"{self.title} got {name!r} both by position and by name.")
            named[name] = value
        for name, value in named.items():
            self._set(name, value)

    def equations(self, s: Signals) -> None:
        """Set every output, and each state's derivative or next value, on `s`."""
        raise BlockError(f"{self.title} needs a method `equations(self, s)`.")

    def declare(self, /, **variables: Variable) -> None:
        """Add or redeclare ports, parameters or states. For use in a constructor."""
        self._refuse_if_frozen()
        self._variables.update(variables)

    def replace(self, /, **values: Any) -> Self:
        """A copy with other parameter values or initial states."""
        twin = copy.copy(self)
        vars(twin).update(_variables=dict(self._variables), _settings=dict(self._settings))
        for name, value in values.items():
            if isinstance(variable := self._variables.get(name), Parameter) and variable.structural:
                raise ParameterError(
                    f"{self.title}.{name} is structural. Construct a new block to change it."
                )
            twin._set(name, value)
        return twin

    def evaluate(self, /, t: float = 0.0, **values: Any) -> Any:
        """Run the equations once on plain NumPy values, for a test or the debugger.

        Give every input, and any state or parameter to override. The answer has the outputs as
        attributes, and the states' derivatives and next values under `der` and `next`.
        """
        return evaluate_block(self, t, values)

    @property
    def title(self) -> str:
        """What messages call this block."""
        return type(self).__name__

    @property
    def variables(self) -> Mapping[str, Variable]:
        """Every port, parameter and state, in order of declaration."""
        return MappingProxyType(self._variables)

    @property
    def settings(self) -> Mapping[str, Array | Formula]:
        """The value of each parameter, and of each initial state that no parameter holds."""
        return MappingProxyType(self._settings)

    @property
    def derived(self) -> dict[str, Any]:
        """Room for what is worked out from this block, such as its kernel. Copies and pickles leave it behind."""
        cached: dict[str, Any] = vars(self).setdefault("_derived", {})
        return cached

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_derived"}

    def variables_of(self, role: type[V]) -> dict[str, V]:
        """The variables of one role, such as `Input`."""
        return {name: variable for name, variable in self._variables.items() if isinstance(variable, role)}

    def shape_of(self, name: str) -> Shape:
        """The shape of a parameter's value, or of a state's initial value."""
        return tuple(np.shape(_plain(self._settings[self.initial_parameter(name) or name])))

    def unit_of(self, name: str) -> str | None:
        """The unit that a variable is declared in, itself or through `like`."""
        for _ in self._variables:
            variable = self._variables[name]
            if variable.unit is not None or variable.like not in self._variables:
                return variable.unit
            name = str(variable.like)
        raise BlockError(f"{self.title}.{name} is declared like itself. Take one like= out of the ring.")

    def initial_parameter(self, state: str) -> str | None:
        """The name of the parameter that holds a state's initial value, if one does."""
        default = variable.default if isinstance(variable := self._variables[state], State) else None
        is_name = isinstance(default, str) and (default in self._variables or default.isidentifier())
        return default if is_name else None

    def __repr__(self) -> str:
        shown = [name for name in self.variables_of(Parameter) if name in self._settings]
        values = {name: _plain(self._settings[name]) for name in shown}
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in values.items())})"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            if name not in self._variables:
                raise unknown_name(f"{self.title} has no attribute", name, self._variables)
            if equations_are_running.get():
                raise BlockError(f"Write s.{name} in place of self.{name}.")
            if isinstance(self._variables[name], Input | Output):
                return self._variables[name]
            return _plain(self._settings.get(name, self._variables[name].default))

        def __setattr__(self, name: str, value: Any) -> None:
            self._refuse_if_frozen()
            if isinstance(value, Variable):
                self.declare(**{name: value})
            elif name in self._variables:
                self._set(name, value)
            else:
                vars(self)[name] = value

    def _refuse_if_frozen(self) -> None:
        if self._frozen:
            raise BlockError(
                f"{self.title} cannot be changed. Use replace() for a copy with other values, "
                "and a State for what a block must remember."
            )

    def _set(self, name: str, value: Any) -> None:
        variable = self._variables.get(name)
        if not isinstance(variable, Parameter | State):
            settable = [*self.variables_of(Parameter), *self.variables_of(State)]
            raise unknown_name(f"{self.title} has no parameter", name, settable)
        if holder := self.initial_parameter(name):
            return self._set(holder, value)
        label = f"{self.title}.{name}"
        formula, declared = as_formula(value), self.unit_of(name)
        if formula is None:
            self._settings[name], unit = variable.convert(value, label, declared)
        else:
            if isinstance(variable, Parameter) and variable.structural:
                raise ParameterError(
                    f"{label} is structural, so it takes numbers, not a diagram's parameter."
                )
            unit = units.si_unit(formula.unit) if isinstance(formula, Reference) and formula.unit else None
            if not units.compatible(unit, declared):
                raise ParameterError(f"{label} is in {declared!r}, but was given a parameter in {unit!r}.")
            self._settings[name] = formula = formula.to_unit(declared)
            variable.convert(formula.default, label)
        if declared is None and unit is not None:
            self._variables[name] = variable = copy.copy(variable)
            vars(variable)["unit"] = unit  # read from the value; `like` still ties it to a port

    def _check_declaration(self, name: str, variable: Variable) -> None:
        label = f"{self.title}.{name}"
        try:
            units.scale(variable.unit)
        except ParameterError as error:
            raise ParameterError(f"{label}: {error}") from None
        if variable.like is not None and variable.like not in self._variables:
            raise unknown_name(f"{label} follows the undeclared", variable.like, self._variables)

    def _check_start(self, state: str, holder: str) -> None:
        if not isinstance(self._variables.get(holder), Parameter):
            raise unknown_name(
                f"{self.title}.{state} starts from no parameter", holder, self.variables_of(Parameter)
            )
        if units.scale(self.unit_of(state)) != units.scale(self.unit_of(holder)):
            raise BlockError(f"{self.title}.{state} starts from {holder!r}, so declare the two in one unit.")

    def _finish(self) -> None:
        """Check the declarations, fill in the defaults and freeze."""
        for name, variable in list(self._variables.items()):
            self._check_declaration(name, variable)
            if isinstance(variable.shape, str) and variable.shape not in self._variables:
                raise unknown_name(
                    f"{self.title}.{name} follows the undeclared", variable.shape, self._variables
                )
            if holder := self.initial_parameter(name):
                self._check_start(name, holder)
            if holder or not isinstance(variable, Parameter | State) or name in self._settings:
                continue
            if variable.default is None:
                raise ParameterError(f"{self.title} needs a value for {name!r}.")
            self._set(name, variable.default)
        periods, offsets = len(self.variables_of(Period)), len(self.variables_of(Offset))
        if not offsets <= periods <= 1:
            raise BlockError(f"{self.title} may have one Period, and with it one Offset.")
        vars(self)["_frozen"] = True


def _plain(value: Any) -> Any:
    value = value.default if isinstance(value, Formula) else value
    return value.item() if getattr(value, "ndim", None) == 0 else value
