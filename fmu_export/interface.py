"""All that an FMU says about a model, gathered once for the XML, the C and the documentation."""

from dataclasses import dataclass

from diagrams.lowering.system import System
from diagrams.simulation.options import Options

from .names import model_identifier, one_line
from .scalars import Scalar


@dataclass(frozen=True)
class Interface:
    """A system with its variables and its defaults."""

    system: System
    scalars: list[Scalar]
    options: Options
    description: str
    communication_step: float | None
    stop: float | None
    history_rows: int | None

    @property
    def title(self) -> str:
        """The model's name, for people."""
        return one_line(self.system.name)

    @property
    def identifier(self) -> str:
        """The model's name, for compilers and file systems."""
        return model_identifier(self.system.name)
