"""The faces by which engineers know the basic blocks."""

import numpy as np

import blocks
from blocks import Block
from blocks.formulas import Formula, Reference

from .lettering import SMALL, Text, formula, name_text
from .symbols import Face

_FACES: dict[type[Block], Face] = {
    blocks.Integrator: formula(r"\dfrac{1}{s}"),
    blocks.FirstOrderFilter: formula(r"\dfrac{1}{Ts+1}"),
    blocks.Delay: formula("e^{-sT}"),
    blocks.UnitDelay: formula("z^{-1}"),
    blocks.ZeroOrderHold: [[(-1, -1), (-0.5, -1), (-0.5, 0), (0, 0), (0, 1), (0.5, 1), (0.5, 0.4), (1, 0.4)]],
    blocks.Saturation: [[(-1, -0.8), (-0.45, -0.8), (0.45, 0.8), (1, 0.8)]],
    blocks.DeadZone: [[(-1, -0.9), (-0.4, 0), (0.4, 0), (1, 0.9)]],
    blocks.Relay: [[(-1, -0.8), (0.35, -0.8), (0.35, 0.8)], [(1, 0.8), (-0.35, 0.8), (-0.35, -0.8)]],
    blocks.Sign: Text("sgn"),
    blocks.PID: Text("PID"),
    blocks.Clock: formula("t"),
    blocks.Ramp: [[(-1, -0.8), (-0.3, -0.8), (1, 0.8)]],
    blocks.Sine: [[(u, 0.8 * np.sin(np.pi * (u + 1))) for u in np.linspace(-1, 1, 25)]],
    blocks.Step: [[(-1, -0.8), (0, -0.8), (0, 0.8), (1, 0.8)]],
    blocks.Pulse: [[(-1, -0.8), (-0.4, -0.8), (-0.4, 0.8), (0.4, 0.8), (0.4, -0.8), (1, -0.8)]],
    blocks.WhiteNoise: [[(i / 5 - 1, v / 9) for i, v in enumerate([0, 5, -4, 9, -7, 2, -2, 7, -9, 4, 0])]],
}


def face_of(block: Block, symbols: bool) -> Face | None:
    """The face of a library block. A subclass has none, since its equations may differ."""
    if type(block) is blocks.Gain:
        return _value(block, "k", symbols)
    if type(block) is blocks.Constant:
        return _value(block, "value", symbols)
    return _FACES.get(type(block))


def operators_of(block: Block) -> dict[str, Text]:
    """What a sum or a product does with each input, which says more than the input's name."""
    if type(block) is blocks.Sum:
        return {port: formula(sign) for port, sign in block.signs.items()}
    if type(block) is blocks.Product:
        return {port: formula(r"\times" if op == "*" else r"\div") for port, op in block.operators.items()}
    return {}


def period_of(block: Block) -> list[Text]:
    """A note of a sampled block's period."""
    return [
        Text(f"every {getattr(block, name):.4g} {period.unit}", SMALL, faint=True)
        for name, period in block.variables_of(blocks.Period).items()
    ]


def _value(block: Block, parameter: str, symbols: bool) -> Text:
    """A scalar's value, the name of the diagram's parameter that sets it, or else its own name."""
    value = block.settings[parameter]
    if isinstance(value, Reference):
        return name_text(value.name, symbols)
    if isinstance(value, Formula) or np.ndim(value):
        return name_text(parameter, symbols)
    return Text(f"{float(value):.4g} {block.unit_of(parameter) or ''}".strip().replace("-", "−"))
