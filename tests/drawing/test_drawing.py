"""`draw` as its users meet it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.image
import pytest
from drawing.samples import Ports, oscillator, pid_loop

from blocks import BlocktackleError, Constant, FileError, Gain, ParameterError, WiringError
from diagrams import Diagram, controllers, simulate
from diagrams.digital import sampled
from diagrams.views.drawing import draw
from diagrams.views.drawing.lettering import name_text
from diagrams.views.drawing.picture import Label, Outline, Wire

ROOT = Path(__file__).parents[2]


def strings(drawing):
    return [label.text.string for label in drawing.picture.all(Label)]


def nest():
    inner, middle, outer = Diagram("inner"), Diagram("middle"), Diagram("outer")
    inner.add("gain", Gain(2))
    middle.add("a.b", inner)
    outer.add("first", middle)
    outer.add("second", middle)
    return outer


def test_the_suffix_chooses_the_format(tmp_path):
    drawing = draw(oscillator(), tmp_path / "a.SVG", dpi=144)
    drawing.save(tmp_path / "a.png")
    drawing.save(str(tmp_path / "a.pdf"))
    svg = ElementTree.parse(tmp_path / "a.SVG").getroot()
    pixels = matplotlib.image.imread(tmp_path / "a.png")
    assert pixels.shape[1] == pytest.approx(2 * float(svg.get("width").removesuffix("pt")), abs=1)
    assert (pixels[0] == 1).all() and pixels[..., :3].min() < 0.2  # ink on opaque white
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert (
        oscillator()._repr_svg_() == drawing._repr_svg_() == (tmp_path / "a.SVG").read_text(encoding="utf-8")
    )


def test_the_same_diagram_gives_the_same_bytes_in_another_process_with_other_settings(tmp_path):
    script = """
import sys, matplotlib
from diagrams import controllers
from diagrams.digital import sampled
from diagrams.views.drawing import draw
matplotlib.rcParams.update({"text.usetex": True, "savefig.bbox": "tight", "font.size": 30, "path.sketch": (1, 9, 2)})
drawing = draw(controllers.smc())
for suffix in ("svg", "png", "pdf"):
    drawing.save(f"{sys.argv[1]}/there.{suffix}")
assert matplotlib.rcParams["font.size"] == 30 and "matplotlib.pyplot" not in sys.modules
"""
    environment = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, env=environment)
    drawing = draw(controllers.smc())
    for suffix in ("svg", "png", "pdf"):
        drawing.save(tmp_path / f"here.{suffix}")
        assert (tmp_path / f"here.{suffix}").read_bytes() == (tmp_path / f"there.{suffix}").read_bytes()


def test_names_stay_text(tmp_path):
    names = [r"$\frac{$", "$x^2$", r"a\$b", "--><script>&", "100%_{", "Größe", " "]
    d = Diagram("<title>\x01")
    for name in [*names, "two\nlines\x00", "w" * 5000]:
        d.connect(d.input(name), d.add(name, Ports([name], []))[name])
    drawing = draw(d, tmp_path / "names.png")
    texts = [artist for artist in drawing.figure().artists if isinstance(artist, mpl.text.Text)]
    assert not any(text.get_parse_math() for text in texts)
    assert {*names, r"two\nlines\x00", "w" * 59 + "…"} <= {text.get_text() for text in texts}
    svg = ElementTree.fromstring(drawing.svg())
    assert not [element for element in svg.iter() if element.tag.endswith("}script")]
    assert "--><script>&" in "".join(svg.itertext())


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("psi_d", r"$\psi_{d}$"),
        ("psi_d_ddot", r"$\ddot{\psi}_{d}$"),
        ("nu_hat_dot", r"$\dot{\hat{\nu}}$"),
        ("tau_u_max", r"$\tau_{u,\mathrm{max}}$"),
        ("e_psi", r"$e_{\psi}$"),
        ("cos_psi_e", r"$\cos\,\psi_{e}$"),
        ("u12", "$u_{12}$"),
        ("cross_track", "cross_track"),
        ("x_error", "x_error"),
        ("pi", "pi"),
    ],
)
def test_symbols(name, shown):
    assert name_text(name, symbols=True).string == shown
    assert name_text(name, symbols=True).width > 0
    assert name_text(name, symbols=False).string == name


def test_without_symbols_every_name_is_as_typed():
    assert {"inverse mass", "$F$", "$c$", "0.5"} <= set(strings(draw(oscillator())))
    assert {"inverse_mass", "F", "c", "0.5"} <= set(strings(draw(oscillator(), symbols=False)))


@pytest.mark.parametrize(
    ("expand", "opened"),
    [
        (False, []),
        (1, ["first", "second"]),
        (True, ["first", "first/a.b", "second", "second/a.b"]),
        ("second", ["second"]),
        (["second.a.b", "first"], ["first", "second", "second/a.b"]),
    ],
)
def test_expand(expand, opened):
    outlines = draw(nest(), expand=expand).picture.all(Outline)
    assert ["/".join(outline.address) for outline in outlines if outline.form == "frame"] == opened


def test_a_sampled_subsystem_opens_and_shows_its_period():
    d = Diagram()
    d.add("digital", sampled(oscillator(), d.parameter("h", "50 ms", unit="ms")))
    closed, opened = strings(draw(d)), strings(draw(d, expand="digital"))
    assert "every 0.05 s" in closed and "spring" not in closed
    assert {"every 0.05 s", "spring"} <= set(opened)


def test_a_diagram_that_cannot_run_still_draws():
    d = Diagram()
    d.connect(d.add("three", Constant([1, 2, 3])).y, d.add("two", Gain([1, 2])).u)
    d.add("forgotten", Gain(1))
    with pytest.raises(WiringError):
        simulate(d, stop=1)
    picture = draw(d).picture
    assert [(wire.source, wire.target) for wire in picture.all(Wire)] == [(("three", "y"), ("two", "u"))]
    assert [o.address for o in picture.all(Outline) if o.form == "loose"] == [("forgotten", "u")]


def test_a_lone_block_and_an_empty_diagram():
    assert sorted(strings(draw(Gain(-3)))) == ["$u$", "$y$", "Gain", "−3"]
    assert ElementTree.fromstring(draw(Diagram()).svg()).tag.endswith("svg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expand": "frist"}, "no subsystem 'frist'. Did you mean 'first'"),
        ({"expand": "first.a.b.gain"}, "'inner' has no subsystem 'gain'"),
        ({"expand": -1}, "expand takes"),
        ({"expand": [1.5]}, "expand takes"),
        ({"dpi": float("nan")}, "dpi must be"),
        ({"dpi": 50_000}, "too large. Save it as .svg"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, options, message):
    path = tmp_path / "old.png"
    path.write_text("old")
    with pytest.raises(BlocktackleError, match=message):
        draw(nest(), path, **options)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_bad_files_and_subjects(tmp_path):
    with pytest.raises(FileError, match=r"\.svg, \.png or \.pdf"):
        draw(nest(), tmp_path / "a.jpg")
    with pytest.raises(FileError, match="Cannot write"):
        draw(nest(), tmp_path / "missing" / "a.svg")
    with pytest.raises(ParameterError, match="takes a diagram"):
        draw(pid_loop)


def test_the_limit_counts_what_would_be_seen():
    d = Diagram("level")
    for _ in range(30):  # a billion blocks in all
        inner, d = d, Diagram("level")
        d.add("a", inner)
        d.add("b", inner)
    assert len(draw(d, expand=1).picture.all(Outline)) == 6
    with pytest.raises(ParameterError, match="300 blocks"):
        draw(d, expand=True)
    with pytest.raises(ParameterError, match="1500 ports"):
        draw(Ports([f"u{i}" for i in range(1501)], []))


@pytest.mark.parametrize("name", ["cndsc", "nsmc"])
def test_the_pictures_in_the_docs_show_todays_controllers(name):
    """If not, draw them again as docs/drawing.md shows. Labels are compared, as bytes vary with matplotlib."""
    kept = (ROOT / "docs" / "pictures" / f"{name}-diagram.svg").read_text(encoding="utf-8")
    fresh = draw(controllers.CONTROLLERS[name](), expand=True)
    assert sorted(re.findall("<!-- (.*) -->", kept)) == sorted(strings(fresh))
