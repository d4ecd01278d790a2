"""Names as text of a known width. Only what this package composes is ever parsed as mathematics."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property, lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

LONGEST_NAME = 60
LINE_LENGTH = 14

_GREEK = (
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|upsilon|phi|chi|"
    "psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)
_ACCENTS = ("dot", "ddot", "hat", "bar", "tilde")
_SYMBOL = re.compile(rf"({_GREEK}|[A-Za-z])([0-9]*)((?:_(?:{_GREEK}|ddot|tilde|[A-Za-z0-9]{{1,3}}))*)")


@dataclass(frozen=True)
class Text:
    """One line. `string` is matplotlib's mathtext if `maths`, and literal otherwise."""

    string: str
    size: float = 10
    maths: bool = False
    bold: bool = False
    faint: bool = False

    @cached_property
    def font(self) -> FontProperties:
        # Both fonts come with matplotlib. The user's own supplies any characters that they lack.
        return _font(self.size, self.bold, FontProperties().get_name())

    @cached_property
    def width(self) -> float:
        return _width(self.string, self.font, self.maths)


def formula(mathtext: str, size: float = 11) -> Text:
    """Mathematics that holds nothing of the user's."""
    return Text(f"${mathtext}$", size, maths=True)


def name_text(name: str, symbols: bool, size: float = 10) -> Text:
    """A name on one line: as a symbol if it reads as one, and otherwise as typed."""
    match = _SYMBOL.fullmatch(name) if symbols and len(name) <= LONGEST_NAME else None
    if match is None:
        return Text(_printable(name), size - 1)
    letter, digits, suffixes = match.groups()
    symbol, subscripts = _letter(letter), [digits] if digits else []
    for suffix in suffixes.split("_")[1:]:
        if suffix in _ACCENTS and symbol.count("{") < 2:
            symbol = rf"\{suffix}{{{symbol}}}"
        else:
            subscripts.append(_letter(suffix))
    return formula(symbol + (f"_{{{','.join(subscripts)}}}" if subscripts else ""), size)


def name_lines(name: str, symbols: bool, bold: bool = False) -> list[Text]:
    """A block's name, broken after underscores and at spaces if it is long."""
    text = name_text(name, symbols)
    if text.maths:
        return [text]
    lines = [""]
    for word in re.split(r"(?<=[_ ])", text.string):
        if lines[-1] and len(lines[-1] + word) > LINE_LENGTH:
            lines.append("")
        lines[-1] += word
    return [Text(line.rstrip(), 9, bold=bold) for line in lines]


def kind_lines(title: str, name: str) -> list[Text]:
    """What a block is, in words, unless its name already says so."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", _printable(title))
    if re.sub(r"[ _]", "", words).lower() in re.sub(r"[ _]", "", name).lower():
        return []
    return [Text(line, 7.5, faint=True) for line in textwrap.wrap(words, LINE_LENGTH + 4)]


def _letter(name: str) -> str:
    if re.fullmatch(_GREEK, name):
        return rf"\{name}"
    return name if len(name) == 1 else rf"\mathrm{{{name}}}"


def _printable(name: str) -> str:
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name[: LONGEST_NAME + 1])
    return shown if len(shown) <= LONGEST_NAME else shown[: LONGEST_NAME - 1] + "…"


@lru_cache
def _font(size: float, bold: bool, fallback: str) -> FontProperties:
    return FontProperties(
        family=["STIXGeneral", "DejaVu Sans", fallback],
        style="normal",
        variant="normal",
        stretch="normal",
        weight="bold" if bold else "normal",
        size=size,
        math_fontfamily="stix",
    )


@lru_cache(maxsize=4096)
def _width(string: str, font: FontProperties, maths: bool) -> float:
    return float(text_to_path.get_text_width_height_descent(string, font, maths)[0])
