"""A layered layout with ports and right-angled wires.

Symbols go into columns (`columns`), each column is put in order (`ordering`) and spread over rows
(`rows`), and wires turn in the channels between columns (`channels`). `sheet` joins those steps.
"""
