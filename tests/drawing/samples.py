"""Diagrams to draw."""

import random

import blocks
from blocks import Block, Constant, Gain, Input, Integrator, Output, Saturation, Step, Sum
from diagrams import Diagram


class Ports(Block):
    """A block that is only its ports."""

    def __init__(self, inputs, outputs):
        self.declare(**{name: Input() for name in inputs}, **{name: Output() for name in outputs})


def pid_loop():
    d = Diagram("loop")
    plant = d.add("plant", blocks.FirstOrderFilter(2.0))  # added first, yet drawn last
    error, total, load = d.add("error", Sum("+-")), d.add("total", Sum("+++")), d.add("load", Sum("++"))
    p, i, rate = d.add("kp", Gain(2.5)), d.add("ki", Gain(0.4)), d.add("kd", Gain(-1e-3))
    integral, slope = d.add("integral", Integrator()), d.add("slope", blocks.FirstOrderFilter(0.1))
    limit = d.add("limit", Saturation(-1, 1))
    d.connect(d.add("demand", Step(1, 1)).y, error.u1)
    d.connect(error.y, p.u, i.u, slope.u)
    d.connect(i.y, integral.u)
    d.connect(slope.rate, rate.u)
    for term, port in zip((p, integral, rate), (total.u1, total.u2, total.u3), strict=True):
        d.connect(term.y, port)
    d.connect(total.y, limit.u)
    d.connect(limit.y, load.u1)
    d.connect(d.add("bias", Constant(0.2)).y, load.u2)
    d.connect(load.y, plant.u)
    d.connect(plant.y, error.u2)
    d.output("y", plant.y)
    return d


def oscillator():
    d = Diagram("oscillator")
    force, mass = d.add("force", Sum("+--")), d.add("inverse_mass", Gain(0.5))
    v, x = d.add("velocity", Integrator()), d.add("position", Integrator())
    damper, spring = d.add("damper", Gain(d.parameter("c", 0.3))), d.add("spring", Gain(4))
    d.connect(d.input("F"), force.u1)
    d.connect(force.y, mass.u)
    d.connect(mass.y, v.u)
    d.connect(v.y, x.u, damper.u)
    d.connect(x.y, spring.u)
    d.connect(damper.y, force.u2)
    d.connect(spring.y, force.u3)
    d.output("x", x.y)
    return d


def oddities():
    """Self-loops, pass-throughs, an empty subsystem and ports with no wire."""
    through = Diagram("through")
    a, b = through.input("a"), through.input("b")
    through.input("unused")
    through.output("second", b)
    through.output("first", a)
    d = Diagram("oddities")
    growth, twice = d.add("growth", Integrator()), d.add("twice", Sum("++"))
    d.connect(growth.y, growth.u, twice.u1, twice.u2)
    inner = d.add("a_subsystem_with_a_rather_long_name", through)
    d.connect(twice.y, inner.a)
    d.connect(inner.first, inner.b)
    d.output("result", inner.second)
    d.output("same", d.input("straight_through"))
    d.input("idle")
    d.add("empty", Diagram("empty"))
    d.add("unwired", Sum("+-+"))
    d.add("ratio", blocks.Product("*/"))
    return d


def library():
    """Short chains of the blocks that have faces."""
    d = Diagram("library")
    previous = None
    for block in (
        *(Constant("10 deg"), Gain([1, 2]), blocks.Delay(1), blocks.UnitDelay(1), blocks.ZeroOrderHold(1)),
        *(blocks.Pulse(0, 1, 1), blocks.DeadZone(-1, 1), blocks.Relay(-1, 1), blocks.Sign(), blocks.PID(1)),
        *(
            blocks.Sine(),
            blocks.Ramp(),
            blocks.Clock(),
            blocks.WhiteNoise(1, 1),
            Gain(1.2345e-7),
            Sum("+-+-"),
        ),
    ):
        placed = d.add(f"{block.title}{len(d.blocks)}", block)
        if "u" in block.variables:
            d.connect(previous.y, placed.u)
        previous = placed
    return d


def random_diagram(seed, size=8, depth=2):
    chance = random.Random(seed)
    names = ["u", "psi_d", "f_hat", "tau_r_dot", "speed", "a long port name", "x1", "y", "Wg", "out[2]"]
    d = Diagram(f"random{seed}")
    sources, targets = [d.input(f"in{i}") for i in range(chance.randrange(4))], []
    for i in range(size):
        ports, split = chance.sample(names, chance.randrange(8)), chance.randrange(5)
        choices = [
            Gain(i),
            Integrator(),
            Constant(1),
            Sum("".join(chance.choices("+-", k=chance.randint(1, 4)))),
        ]
        block = chance.choice([*choices, choices[-1], *[Ports(ports[:split], ports[split:])] * 3])
        if depth and chance.random() < 0.12:
            block = random_diagram(chance.randrange(10**6), chance.randrange(4), depth - 1)
        placed = d.add(f"{chance.choice(['b', 'block_', 'a_much_longer_name_'])}{i}", block)
        sources += [placed[name] for name in block.variables_of(Output)]
        targets += [placed[name] for name in block.variables_of(Input)]
    for target in targets if sources else ():
        if chance.random() < 0.9:
            d.connect(chance.choice(sources), target)
    for i in range(chance.randrange(4) if sources else 0):
        d.output(f"out{i}", chance.choice(sources))
    return d
