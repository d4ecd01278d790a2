"""The page that hosts show for an FMU: its ports and parameters."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .interface import Interface
from .names import one_line
from .scalars import Scalar, Use

_STYLE = """body { font: 15px/1.4 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; width: 100% } td:first-child { font-family: monospace }
th, td { text-align: left; padding: .25em 1em .25em 0; border-bottom: 1px solid #ddd }"""
_SECTIONS = {
    "Inputs": Use.INPUT,
    "Outputs": Use.OUTPUT,
    "Tunable parameters": Use.TUNABLE,
    "Parameters that are fixed during a run": Use.FIXED,
}


def documentation_page(interface: Interface) -> bytes:
    """The content of documentation/index.html."""
    page = Element("html", lang="en")
    head, body = SubElement(page, "head"), SubElement(page, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "title").text = interface.title
    SubElement(head, "style").text = _STYLE
    SubElement(body, "h1").text = interface.title
    for paragraph in filter(None, [*interface.description.split("\n\n"), _how_it_runs(interface)]):
        SubElement(body, "p").text = one_line(paragraph)
    for heading, use in _SECTIONS.items():
        if rows := [_cells(scalar) for scalar in interface.scalars if scalar.use is use]:
            SubElement(body, "h2").text = heading
            table = SubElement(body, "table")
            columns = [column for column in rows[0] if any(row[column] for row in rows)]
            for tag, cells in (("th", columns), *(("td", [row[c] for c in columns]) for row in rows)):
                line = SubElement(table, "tr")
                for text in cells:
                    SubElement(line, tag).text = text
    indent(page)
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n".encode()


def _how_it_runs(interface: Interface) -> str:
    options, step = interface.options, interface.communication_step
    solver = (
        f"takes fixed {options.solver} steps of {options.step:g} s"
        if options.step
        else f"keeps its relative error within {options.rtol:g} in each step, unless the host gives a tolerance"
    )
    advice = f" Its default communication step is {step:g} s." if step else ""
    return f"FMI 2.0, for Model Exchange and Co-Simulation. In Co-Simulation it {solver}.{advice}"


def _cells(scalar: Scalar) -> dict[str, str]:
    low, high = scalar.stated_range
    numbers = {"Start": scalar.start, "Minimum": low, "Maximum": high}
    return {
        "Name": scalar.name,
        "Type": scalar.kind.title(),
        "Unit": scalar.unit or "",
        **{column: "" if value is None else f"{value:.10g}" for column, value in numbers.items()},
        "Description": scalar.description,
    }
