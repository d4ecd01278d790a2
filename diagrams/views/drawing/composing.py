"""From a diagram to its picture: a symbol for each block, and a sheet for each open subsystem."""

from collections.abc import Callable
from dataclasses import replace

from blocks import Block, Gain, Input, Output, ParameterError, Sum

from ...diagram import Diagram
from ...digital import Sampled
from .faces import face_of, operators_of, period_of
from .layout.columns import End, Signals
from .layout.sheet import Sheet, lay_out
from .lettering import LONGEST_NAME, kind_lines, name_lines, name_text
from .picture import Address, Picture
from .symbols import PAD, Box, Circle, Frame, Icon, Symbol, Tag

MOST_BLOCKS = 300
MOST_PORTS = 1500


class Composer:
    """Draws a diagram with the subsystems open for whose address `is_open` is true."""

    def __init__(self, diagram: Diagram, is_open: Callable[[Address], bool], symbols: bool) -> None:
        self._diagram, self._is_open, self._symbols = diagram, is_open, symbols
        self._blocks, self._ports = 0, len(_ports(diagram))
        self._count(diagram, ())

    def picture(self) -> Picture:
        return self._sheet(self._diagram, ())[0].picture()

    def _count(self, diagram: Diagram, address: Address) -> None:
        self._refuse_if_large()
        for name, block in diagram.blocks.items():
            self._blocks += 1
            self._ports += len(_ports(block))
            self._refuse_if_large()
            if (inner := inside(block)) and self._is_open((*address, name)):
                self._count(inner, (*address, name))

    def _refuse_if_large(self) -> None:
        if self._blocks > MOST_BLOCKS or self._ports > MOST_PORTS:
            raise ParameterError(
                f"{self._diagram.name!r} is too large to draw: a picture holds {MOST_BLOCKS} blocks and "
                f"{MOST_PORTS} ports. Group blocks into subsystems and leave those closed, or draw one at a time."
            )

    def _sheet(
        self, diagram: Diagram, address: Address, least_width: float = 0
    ) -> tuple[Sheet, dict[str, End]]:
        """A diagram laid out, and where its own ports are in that."""
        blocks, own = diagram.blocks, _ports(diagram)
        items = {name: item for item, name in enumerate(blocks)}
        tags = {port: End(len(blocks) + i, port) for i, port in enumerate(own)}

        def end(block: str | None, port: str) -> End:
            return tags[port] if block is None else End(items[block], port)

        targets: list[tuple[str | None, str]] = [(None, port) for port in diagram.variables_of(Output)]
        targets += [(name, port) for name, block in blocks.items() for port in block.variables_of(Input)]
        sources: list[tuple[str | None, str]] = [(None, port) for port in diagram.variables_of(Input)]
        sources += [(name, port) for name, block in blocks.items() for port in block.variables_of(Output)]
        found: Signals = {end(*source): [] for source in sources}
        for target in targets:
            if source := diagram.source_of(*target):
                found[end(*source)].append(end(*target))
        signals = {source: ends for source, ends in found.items() if ends}

        symbols = [
            self._symbol(
                block, (*address, name), [p for p in block.variables_of(Output) if end(name, p) in signals]
            )
            for name, block in blocks.items()
        ]
        for port, variable in own.items():
            text = name_text(port, self._symbols)
            symbols.append(Tag((*address, port), text, isinstance(variable, Input), framed=bool(address)))
        share = max(len(blocks), 1) / max(self._blocks, 1)
        return lay_out(symbols, signals, share, least_width), tags

    def _symbol(self, block: Block, address: Address, wired: list[str]) -> Symbol:
        name = address[-1]
        inputs, outputs = list(block.variables_of(Input)), list(block.variables_of(Output))
        inner = inside(block)
        if inner and self._is_open(address):
            heading = name_lines(name, self._symbols, bold=True, length=LONGEST_NAME) + period_of(block)
            sheet, tags = self._sheet(inner, address, sum(text.width + 2 * PAD for text in heading))
            rows = [{port: sheet.rows[tags[port]] for port in side} for side in (inputs, outputs)]
            return Frame(address, rows[0], rows[1], sheet.picture(), sheet.width, heading)
        texts = {port: name_text(port, self._symbols) for port in inputs + outputs}
        if type(block) is Sum and len(inputs) <= 3:
            return Circle(address, block.signs, outputs[0], name_lines(name, self._symbols))
        texts |= operators_of(block)
        face = face_of(block, self._symbols)
        if face is not None and len(inputs) <= 1 and set(wired) <= set(outputs[:1]):
            lines = name_lines(name, self._symbols)
            return Icon(
                address, inputs, outputs[:1], face, lines, "triangle" if type(block) is Gain else "box"
            )
        return Box(
            address,
            {port: texts[port] for port in inputs},
            {port: replace(texts[port], faint=port not in wired) for port in outputs},
            name_lines(name, self._symbols, bold=True) + kind_lines(block.title, name) + period_of(block),
            "subsystem" if inner else "box",
        )


def inside(block: Block) -> Diagram | None:
    """The diagram that a block stands for, if it is a subsystem, sampled or not."""
    inner = block.continuous if isinstance(block, Sampled) else block
    return inner if isinstance(inner, Diagram) else None


def _ports(block: Block) -> dict[str, Input | Output]:
    return {**block.variables_of(Input), **block.variables_of(Output)}
