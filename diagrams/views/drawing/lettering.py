"""Names as text of a known width. Only what this package composes is ever parsed as mathematics."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property, lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

LONGEST_NAME = 60
LINE_LENGTH = 14
SMALL = 7.5  # the size of notes

_GREEK = (  # without pi, which in a block diagram is more often a controller
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|rho|sigma|tau|upsilon|phi|chi|"
    "psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)
_ACCENTS = ("dot", "ddot", "hat", "bar", "tilde")
_SYMBOL = re.compile(
    rf"(?:(sin|cos|tan)_)?({_GREEK}|[A-Za-z])([0-9]*)((?:_(?:{_GREEK}|ddot|tilde|[A-Za-z0-9]{{1,3}}))*)"
)


@dataclass(frozen=True)
class Text:
    """One line. `string` is matplotlib's mathtext if `maths`, and literal otherwise."""

    string: str
    size: float = 9
    maths: bool = False
    bold: bool = False
    faint: bool = False

    @cached_property
    def font(self) -> FontProperties:
        # Both fonts come with matplotlib. The user's own supplies any characters that they lack.
        return _font(self.size, self.bold, FontProperties().get_name())

    @cached_property
    def width(self) -> float:
        return _extent(self.string, self.font, self.maths)[0]

    @property
    def drop(self) -> float:
        """How far the baseline is below the middle: half a small letter, or more for tall text."""
        _, height, descent = _extent(self.string, self.font, self.maths)
        return max(0.27 * self.size, min(height - descent - 0.58 * self.size, height / 2 - descent))


def formula(mathtext: str, size: float = 10) -> Text:
    """Mathematics that holds nothing of the user's."""
    return Text(f"${mathtext}$", size, maths=True)


def name_text(name: str, symbols: bool) -> Text:
    """A name on one line: as a symbol if it reads as one, and otherwise as typed."""
    match = _SYMBOL.fullmatch(name) if symbols and len(name) <= LONGEST_NAME else None
    if match is None:
        return Text(printable(name))
    function, letter, digits, suffixes = match.groups()
    symbol, subscripts = _letter(letter), [digits] if digits else []
    for suffix in suffixes.split("_")[1:]:
        if suffix in _ACCENTS and symbol.count("{") < 2:
            symbol = rf"\{suffix}{{{symbol}}}"
        else:
            subscripts.append(_letter(suffix))
    if subscripts:
        symbol += f"_{{{','.join(subscripts)}}}"
    return formula(rf"\{function}\,{symbol}" if function else symbol)


def name_lines(name: str, symbols: bool, bold: bool = False, length: int = LINE_LENGTH) -> list[Text]:
    """A block's name: a symbol, or words on lines of about that length."""
    text = name_text(name, symbols)
    if text.maths:
        return [text]
    words = re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", text.string) if symbols else text.string
    return [Text(line, bold=bold) for line in textwrap.wrap(words, length, break_long_words=False) or [words]]


def kind_lines(title: str, name: str) -> list[Text]:
    """What a block is, in words, unless its name already says so."""
    words = re.sub(r"(?<=[a-z0-9])[A-Z](?=[a-z])", lambda capital: " " + capital[0].lower(), printable(title))
    if re.sub(r"[ _]", "", words).lower() in re.sub(r"[ _]", "", name).lower():
        return []
    return [Text(line, SMALL, faint=True) for line in textwrap.wrap(words, 22)]


def _letter(name: str) -> str:
    if re.fullmatch(_GREEK, name):
        return rf"\{name}"
    return name if len(name) == 1 else rf"\mathrm{{{name}}}"


def printable(name: str) -> str:
    """A name with its control characters spelt out, cut short if it is very long."""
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
def _extent(string: str, font: FontProperties, maths: bool) -> tuple[float, float, float]:
    return text_to_path.get_text_width_height_descent(string, font, maths)
