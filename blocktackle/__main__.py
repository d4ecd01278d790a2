"""`python -m blocktackle`."""

from .cli import main

main()
