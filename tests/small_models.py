"""Blocks and wiring helpers that many tests share."""

from itertools import pairwise

import numpy as np

from blocks import Block, Input, Output, Parameter, Period, State
from diagrams import Diagram


class Lag(Block):
    """First-order lag: T·ẏ + y = u."""

    T = Parameter(1.0, unit="s", above=0)
    u = Input(unit="rad")
    y = Output(unit="rad")
    x = State(0.0, unit="rad")

    def equations(self, s):
        s.y = s.x
        s.der.x = (s.u - s.x) / s.T


class Counter(Block):
    period = Period(0.1)
    y = Output(kind="integer")
    k = State(0, kind="integer")

    def equations(self, s):
        s.y = s.k
        s.next.k = s.k + 1


class Ball(Block):
    e = Parameter(0.5)
    h = State(5.0, unit="m")
    v = State(0.0, unit="m/s")
    bounces = State(0, kind="integer")
    last_bounce = State(0.0, unit="s")

    def equations(self, s):
        s.der.h, s.der.v, s.der.last_bounce = s.v, -10, 0
        s.when(s.h < 0, v=-s.e * s.v, bounces=s.bounces + 1, last_bounce=s.t)


class Ode(Block):
    """ẋ = rate(t, x), y = x."""

    x = State(0.0)
    y = Output(like="x")

    def __init__(self, rate, x=0.0):
        self.rate = rate
        super().__init__(x=x)

    def equations(self, s):
        s.y = s.x
        s.der.x = self.rate(s.t, s.x)


class Map(Block):
    """y = function(u)."""

    u = Input()
    y = Output(shape="u")

    def __init__(self, function):
        self.function = function

    def equations(self, s):
        s.y = self.function(s.u)


class OfTime(Block):
    """y = function(t)."""

    y = Output()

    def __init__(self, function=np.positive):
        self.function = function

    def equations(self, s):
        s.y = self.function(s.t)


def chain(ring=False, **blocks):
    """A diagram in which each block's y drives the next one's u, and in a ring the last drives the first."""
    diagram = Diagram("chain")
    placed = [diagram.add(name, block) for name, block in blocks.items()]
    for first, second in pairwise(placed + placed[:1] * ring):
        diagram.connect(first.y, second.u)
    return diagram
