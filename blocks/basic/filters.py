"""Blocks that follow their input, and pass its unit on."""

from typing import Any

import numpy as np

from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State


class _Follower(Block):
    """A block whose state `x` starts at `initial`, or at the input if that is "input"."""

    u = Input()
    y = Output(like="u")
    x = State(0.0, like="u")

    def __init__(self, *parameters: Any, initial: Any, **named: Any) -> None:
        self.starts_at_input = isinstance(initial, str) and initial == "input"
        super().__init__(*parameters, **{"x": 0.0 if self.starts_at_input else initial, **named})

    def _start(self, s: Signals) -> None:
        if self.starts_at_input:
            s.initial.x = s.u


class FirstOrderFilter(_Follower):
    """T·ẏ + y = u. It starts from y = `initial`, or from y = u with `initial="input"`."""

    T = Parameter(1.0, unit="s", above=0, description="Time constant")
    rate = Output(shape="u", description="ẏ")

    def __init__(self, T: Any = 1.0, initial: Any = 0.0, **named: Any) -> None:
        super().__init__(T, initial=initial, **named)

    def equations(self, s: Signals) -> None:
        self._start(s)
        s.y = s.x
        s.der.x = s.rate = (s.u - s.x) / s.T


class SecondOrderFilter(_Follower):
    """ÿ + 2ζω·ẏ + ω²·y = ω²·u. It starts at rest at `initial`, or at u with `initial="input"`."""

    omega = Parameter(1.0, unit="rad/s", above=0, description="Natural frequency")
    zeta = Parameter(1.0, unit="1", at_least=0, description="Damping ratio")
    rate = Output(shape="u", description="ẏ")
    acceleration = Output(shape="u", description="ÿ")
    v = State(0.0, shape="u", description="ẏ")

    def __init__(self, omega: Any = 1.0, zeta: Any = 1.0, initial: Any = 0.0, **named: Any) -> None:
        super().__init__(omega, zeta, initial=initial, **named)

    def equations(self, s: Signals) -> None:
        self._start(s)
        s.y = s.x
        s.der.x = s.rate = s.v
        s.der.v = s.acceleration = s.omega**2 * (s.u - s.x) - 2 * s.zeta * s.omega * s.v


class NotchFilter(_Follower):
    """y = (s² + 2·depth·ζω·s + ω²) / (s² + 2ζω·s + ω²)·u, whose gain is `depth` at ω and 1 far from it.

    It starts as if u had long been `initial`, or its first value with `initial="input"`.
    """

    omega = Parameter(1.0, unit="rad/s", above=0, description="The frequency to remove")
    zeta = Parameter(0.5, unit="1", above=0, description="Half the notch's width, as a fraction of omega")
    depth = Parameter(0.0, unit="1", at_least=0, description="The gain at omega")
    band = State(0.0, like="u", description="The part of u near omega")

    def __init__(
        self, omega: Any = 1.0, zeta: Any = 0.5, depth: Any = 0.0, initial: Any = 0.0, **named: Any
    ) -> None:
        super().__init__(omega, zeta, depth, initial=initial, **named)

    def equations(self, s: Signals) -> None:
        self._start(s)
        s.y = s.u - (1 - s.depth) * s.band
        s.der.x = s.omega * s.band / (2 * s.zeta)
        s.der.band = 2 * s.zeta * s.omega * (s.u - s.x - s.band)


class RateLimiter(_Follower):
    """ẏ = (u − y)/T, held between −`falling` and `rate`. Without `falling`, both limits are `rate`.

    Within the limits y lags u by T, or by an explicit solver's fixed step if that is longer. It starts from
    y = `initial`, or from y = u with `initial="input"`. It has no events and no feedthrough.
    """

    rate = Parameter(1.0, above=0, description="The fastest rise, per second")
    T = Parameter(1e-3, unit="s", above=0, description="The lag within the limits")

    def __init__(
        self, rate: Any = 1.0, T: Any = 1e-3, initial: Any = 0.0, falling: Any = None, **named: Any
    ) -> None:
        if falling is not None:
            self.declare(falling=Parameter(falling, above=0, description="The fastest fall, per second"))
        super().__init__(rate, T, initial=initial, **named)

    def equations(self, s: Signals) -> None:
        self._start(s)
        s.y = s.x
        falling = s.falling if "falling" in self.variables else s.rate
        s.der.x = np.clip((s.u - s.x) / s.at_least_step(s.T), -falling, s.rate)
