"""Every picture is a true and legible account of its diagram."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from drawing.samples import Ports, library, oddities, oscillator, pid_loop, random_diagram
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from blocks import Gain, Input, Output, Sum
from diagrams import Diagram, controllers, scenarios
from diagrams.views.drawing import draw
from diagrams.views.drawing.lettering import name_text
from diagrams.views.drawing.picture import Label, Outline, Wire

NAMED = [
    *(controllers.cndsc, controllers.nsmc, controllers.eso, scenarios.steering),
    *(pid_loop, oscillator, oddities, library),
]


@pytest.mark.parametrize("build", NAMED, ids=lambda build: build.__name__)
def test_named_diagram(build):
    check(build(), expand=True)


def test_closed_scenario():
    check(scenarios.path_following(), expand=False)


@pytest.mark.parametrize("seed", range(16))
def test_random_diagram(seed):
    check(random_diagram(seed, size=3 + seed // 2), expand=seed % 4 > 0)


def test_wires_that_swap_rows_stay_apart():
    """The ports of open subsystems cannot be reordered, so these wires have to cross."""
    bus = Diagram("bus")
    for name in "abcd":
        bus.output(f"{name}_out", bus.input(name))
    d = Diagram()
    left, right = d.add("left", bus), d.add("right", bus)
    for source, target in zip("abcd", "badc", strict=True):
        d.connect(d.input(source), left[source])
        d.connect(left[f"{source}_out"], right[target])
    check(d, expand=True)


def test_a_loop_reads_from_left_to_right_with_its_feedback_underneath():
    picture = draw(pid_loop()).picture
    boxes = {outline.address[0]: outline.points for outline in picture.all(Outline)}
    chain = ["demand", "error", "ki", "integral", "total", "limit", "load", "plant", "y"]
    assert all(boxes[a][1][0] < boxes[b][0][0] for a, b in pairwise(chain))
    assert len({boxes[name][0][1] + boxes[name][1][1] for name in chain}) == 1  # one straight line
    (feedback,) = (wire for wire in picture.all(Wire) if wire.target == ("error", "u2"))
    assert max(y for _, y in feedback.points) > max(corners[1][1] for corners in boxes.values())
    assert len(feedback.points) == 5
    assert crossings(picture) == 0


def test_feedback_gains_face_left():
    picture = draw(oscillator()).picture
    forms = {outline.address[0]: outline.form for outline in picture.all(Outline)}
    assert (forms["inverse_mass"], forms["damper"], forms["spring"]) == ("triangle", "mirrored", "mirrored")
    assert crossings(picture) == 0


def test_ports_change_places_so_that_wires_need_not_cross():
    d = Diagram()
    source, sink = d.add("source", Ports([], "abcd")), d.add("sink", Ports("abcd", []))
    for a, b in zip("abcd", "cdba", strict=True):
        d.connect(source[a], sink[b])
    assert [len(wire.points) for wire in draw(d).picture.all(Wire)] == [2] * 4


def crossings(picture):
    runs = [(source, run) for source, signal in picture.runs().items() for run in signal]
    return sum(first != second and touch(a, b) for (first, a), (second, b) in combinations(runs, 2))


def check(diagram, expand):
    drawing = draw(diagram, expand=expand)
    picture = drawing.picture
    wires, everything = picture.all(Wire), picture.all(Outline)
    outlines = [outline for outline in everything if outline.form != "loose"]
    blocks, links, loose = contents(diagram, expand)

    assert {o.address for o in outlines if o.form != "tag"} == set(blocks)
    assert sorted((wire.source, wire.target) for wire in wires) == sorted(links)
    assert {outline.address for outline in everything if outline.form == "loose"} == loose
    for a, b in combinations(outlines, 2):
        assert not touch(a.points, b.points) or encloses(a, b) or encloses(b, a), (a, b)
    check_routes(wires, outlines)
    check_ends(picture, outlines, blocks)
    check_junctions(picture)
    check_labels(drawing, outlines, wires)


def contents(diagram, expand, at=()):
    """The blocks, wires and unwired inputs that should be seen, read from the diagram's graph."""
    blocks = {(*at, name): block for name, block in diagram.blocks.items()}

    def address(node, port):
        return (*at, port) if isinstance(node, tuple) else (*at, node, port)

    links = [(address(a, e["source"]), address(b, e["target"])) for a, b, e in diagram.graph.edges(data=True)]
    inputs = {(*place, port) for place, block in blocks.items() for port in block.variables_of(Input)}
    loose = inputs - {target for _, target in links}
    for place, block in list(blocks.items()):
        if expand and isinstance(block, Diagram):
            inner = contents(block, expand, place)
            blocks, links, loose = blocks | inner[0], links + inner[1], loose | inner[2]
    return blocks, links, loose


def check_routes(wires, outlines):
    stretches = [(wire, (min(pair), max(pair))) for wire in wires for pair in pairwise(wire.points)]
    for wire, (a, b) in stretches:
        assert (a[0] == b[0]) != (a[1] == b[1]), wire
        for outline in outlines:
            inside = outline.form == "frame" and within((a, b), outline.points)
            own = all(end[: len(outline.address)] == outline.address for end in (wire.source, wire.target))
            assert not touch((a, b), outline.points, margin=-0.01) or (inside and own), (wire, outline)
    for (first, p), (second, q) in combinations(stretches, 2):
        joined = {first.points[0], first.points[-1]} & {second.points[0], second.points[-1]}  # at a frame
        if first.source != second.source and touch(p, q, margin=1) and not joined & {*p} & {*q}:
            level, upright = (p, q) if p[0][1] == p[1][1] else (q, p)
            assert level[0][0] < upright[0][0] == upright[1][0] < level[1][0], (first, second)
            assert upright[0][1] < level[0][1] == level[1][1] < upright[1][1], (first, second)


def check_ends(picture, outlines, blocks):
    """Each end of a wire is on the edge of the right block, beside the right name or sign."""
    places = {}
    for wire in picture.all(Wire):
        for port, point in ((wire.source, wire.points[0]), (wire.target, wire.points[-1])):
            assert places.setdefault(port, point) == point
    assert len(set(places.values())) == len(places)
    for port, (x, y) in places.items():
        (outline,) = (o for o in outlines if o.address == (port if len(port) == 1 else port[:-1]))
        (left, top), (right, bottom) = outline.points
        assert (x in (left, right) and top < y < bottom) or (outline.form == "circle" and y in (top, bottom))
        block = blocks.get(port[:-1])
        if isinstance(block, Sum) and port[-1] != "y":
            assert nearest_label(picture, x, y, outline) == f"${block.signs[port[-1]]}$"
        elif isinstance(block, Gain):
            assert (x == left) == ((port[-1] == "u") == (outline.form == "triangle"))
        elif isinstance(block, Ports | Diagram) or len(block.variables_of(Input) if block else ()) > 1:
            assert x == (right if isinstance(block.variables[port[-1]], Output) else left)
            if block.title not in ("Sum", "Product"):
                assert nearest_label(picture, x, y, outline) == name_text(port[-1], True).string


def nearest_label(picture, x, y, outline):
    y -= 7 * (outline.form == "frame")  # there, names stand on their wires

    def distance(label):
        ((across, down),) = label.points
        return np.hypot(max(abs(across - x) - label.text.width / 2, 0), down - y)

    labels = picture.all(Label)
    if outline.form == "circle":
        labels = [label for label in labels if label.text.string in ("$+$", "$-$")]
    else:
        labels = [label for label in labels if within(label.points * 2, outline.points)]
    return min(labels, key=distance).text.string


def check_junctions(picture):
    """There is a dot wherever two wires of one signal part, and nowhere else."""
    partings = set()
    for first, second in combinations(picture.all(Wire), 2):
        if first.source == second.source:
            a, b = next((a, b) for a, b in zip(first.points, second.points, strict=False) if a != b)
            last = first.points[first.points.index(a) - 1]
            same_way = np.array_equal(np.sign(np.subtract(a, last)), np.sign(np.subtract(b, last)))
            partings.add(
                min(a, b, key=lambda point: np.hypot(*np.subtract(point, last))) if same_way else last
            )
    assert picture.junctions() == sorted(partings)


def check_labels(drawing, outlines, wires):
    """As matplotlib sets them, labels are on the page, and clear of each other, of wires and of outlines."""
    figure = drawing.figure()
    figure.set_dpi(288)
    texts = [artist for artist in figure.artists if isinstance(artist, Text)]
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = []
    for text in texts:
        assert within(text.get_window_extent(renderer).get_points(), figure.bbox.get_points())
        maths = text.get_parse_math()
        size = renderer.get_text_width_height_descent(text.get_text(), text.get_fontproperties(), maths)
        (width, height, descent), (x, y) = np.divide(size, 4), text.get_position()
        if text.get_text() in ("$+$", "$-$"):  # set with space on both sides
            width = 6
        boxes.append((text.get_text(), ((x - width / 2, y + descent - height), (x + width / 2, y + descent))))
    for (first, a), (second, b) in combinations(boxes, 2):
        assert not touch(a, b), (first, second)
    stretches = {(min(pair), max(pair)) for wire in wires for pair in pairwise(wire.points)}
    for string, box in boxes:
        assert not any(touch(box, stretch) for stretch in stretches), string
        for outline in outlines:
            assert within(box, outline.points) or not touch(box, outline.points), (string, outline)
            if outline.form in ("triangle", "mirrored") and within(box, outline.points):
                (left, top), (right, bottom) = outline.points
                room = right - box[1][0] if outline.form == "triangle" else box[0][0] - left
                assert box[1][1] - box[0][1] < (bottom - top) * room / (right - left), string


def touch(a, b, margin=0):
    return all(a[0][i] - margin <= b[1][i] and b[0][i] - margin <= a[1][i] for i in (0, 1))


def within(a, b):
    return all(b[0][i] <= a[0][i] and a[1][i] <= b[1][i] for i in (0, 1))


def encloses(frame, other):
    return other.address[: len(frame.address)] == frame.address and within(other.points, frame.points)
