import pytest

from blocks import Input
from diagrams import Diagram


@pytest.fixture(scope="session")
def fed():
    """Makes a diagram in which `source` drives every input of each named block."""

    def build(source, **named):
        diagram = Diagram("bench")
        signal = diagram.add("source", source).y
        for name, block in named.items():
            placed = diagram.add(name, block)
            diagram.connect(signal, *(placed[port] for port in block.variables_of(Input)))
        return diagram

    return build
