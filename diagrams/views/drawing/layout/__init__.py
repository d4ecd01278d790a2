"""A layered layout with ports and right-angled wires.

Loops are opened (`feedback`), symbols go into columns (`columns`), each column is put in order (`ordering`,
`tangles`) and spread over rows (`rows`), and wires turn in the channels between columns (`channels`).
`sheet` joins those steps.

ELK does this job, but needs Java or JavaScript, and its Python port (pyelk 0.3) has no right-angled routing.
"""
