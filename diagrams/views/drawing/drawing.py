"""`draw`, and the drawing that it returns."""

import io
import math
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.figure import Figure

from blocks import Block, FileError, Input, Output, ParameterError
from blocks.errors import unknown_name
from blocks.files import replacing

from ...diagram import Diagram
from .composing import Composer, inside
from .lettering import printable
from .painting import paint
from .picture import Address, Outline, Picture

MOST_PIXELS = 100_000_000
LONGEST_SIDE = 2**16 - 1

# No random ids, date or version, so that the same diagram gives the same bytes. Hinting would change widths.
_SETTINGS: Any = {"svg.hashsalt": "blocktackle", "pdf.fonttype": 42, "text.hinting": "no_hinting"}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


def draw(
    diagram: Block,
    path: str | os.PathLike[str] | None = None,
    *,
    expand: bool | int | str | Iterable[str] = False,
    symbols: bool = True,
    dpi: float = 200,
) -> "Drawing":
    """Draw a diagram, finished or not, or a single block. `path` is an .svg, .png or .pdf file to write.

    `expand` opens subsystems: all of them if True, that many levels if a number, or those at the given
    paths. `symbols` sets names such as psi_d_dot as mathematical symbols. `dpi` is a PNG's resolution.
    """
    if not isinstance(diagram, Block):
        raise ParameterError(f"draw() takes a diagram or a block, not {diagram!r}.")
    if not isinstance(dpi, int | float) or not 10 <= dpi < math.inf:
        raise ParameterError(f"dpi must be a number from 10 up, such as 200, not {dpi!r}.")
    if path is not None:
        _format_of(path)
    whole = diagram if isinstance(diagram, Diagram) else _alone(diagram)
    composer = Composer(whole, _opener(whole, expand), symbols)
    with _own_style():
        drawing = Drawing(whole.name, composer.picture(), dpi)
    if path is not None:
        drawing.save(path)
    return drawing


class Drawing:
    """A block diagram. Jupyter shows it inline."""

    def __init__(self, name: str, picture: Picture, dpi: float) -> None:
        self.name, self.picture, self.dpi = name, picture, dpi

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .svg, .png or .pdf file."""
        file_format = _format_of(path)
        with replacing(path) as scratch:
            self._write(scratch, file_format)

    def svg(self) -> str:
        """The text of the SVG file."""
        stream = io.BytesIO()
        self._write(stream, "svg")
        return stream.getvalue().decode()

    def figure(self) -> Figure:
        """A new matplotlib figure of the drawing, to add to."""
        with _own_style():
            return paint(self.picture)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Drawing of {self.name!r}>"

    def _write(self, target: Path | IO[bytes], file_format: str) -> None:
        figure = self.figure()
        width, height = figure.get_size_inches() * self.dpi
        if file_format == "png" and (width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE):
            raise ParameterError(
                f"A PNG of {self.name!r} would be {width:.0f} by {height:.0f} pixels, which is too large. "
                "Save it as .svg, or lower dpi."
            )
        metadata = {**_METADATA[file_format], "Title": printable(self.name)}
        if file_format == "svg":  # its letters are outlines, so this is what a search can find
            shapes = (outline for outline in self.picture.all(Outline) if outline.form != "loose")
            metadata["Description"] = ", ".join(".".join(map(printable, shape.address)) for shape in shapes)
        with _own_style():
            figure.savefig(target, format=file_format, dpi=self.dpi, metadata=metadata)


def _own_style() -> AbstractContextManager[None]:
    """matplotlib's defaults in place of the user's settings, but for their choice of font."""
    fonts: Any = mpl.rcParams.find_all(r"^font\.(family|serif|sans-serif|monospace)$")
    return matplotlib.style.context(["default", fonts, _SETTINGS])


def _format_of(path: str | os.PathLike[str]) -> str:
    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in _METADATA:
        raise FileError(f"Cannot draw to {os.fspath(path)!r}. End the name with .svg, .png or .pdf.")
    return file_format


def _alone(block: Block) -> Diagram:
    diagram = Diagram(block.title)
    placed = diagram.add(block.title, block)
    for name in block.variables_of(Input):
        diagram.connect(diagram.input(name), placed[name])
    for name in block.variables_of(Output):
        diagram.output(name, placed[name])
    return diagram


def _opener(diagram: Diagram, expand: bool | int | str | Iterable[str]) -> Callable[[Address], bool]:
    """The test of whether the subsystem at an address is drawn open."""
    if isinstance(expand, int) and expand >= 0:
        return lambda address: expand is True or len(address) <= expand
    paths = list(expand) if isinstance(expand, Iterable) and not isinstance(expand, str) else [expand]
    opened: set[Address] = set()
    for path in paths:
        if not isinstance(path, str):
            raise ParameterError(
                f"expand takes True, a number of levels or paths of subsystems, not {expand!r}."
            )
        address = _find(diagram, path)
        opened.update(address[: depth + 1] for depth in range(len(address)))
    return opened.__contains__


def _find(diagram: Diagram, path: str) -> Address:
    subsystems = {name: inner for name, block in diagram.blocks.items() if (inner := inside(block))}
    if path in subsystems:
        return (path,)
    for name, subsystem in subsystems.items():
        if path.startswith(f"{name}."):
            return (name, *_find(subsystem, path.removeprefix(f"{name}.")))
    raise unknown_name(f"{diagram.name!r} has no subsystem", path, subsystems)
