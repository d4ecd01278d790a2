"""What an FMU says about itself, and the faults in it that validators let through."""

import html.parser
import re
import struct
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from export.hosting import CS, Exported
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu
from pytest import approx
from small_models import Lag, chain

from blocks import Block, BlocktackleError, Input, Output, Parameter, Period, PythonBlock, State
from diagrams import Diagram
from fmu_export import PLATFORMS, export_fmu
from fmu_export.platforms import fmi_headers


class Mixer(Block):
    """Has one of everything."""

    gain = Parameter([2.0, 3.0], above=0, at_most=10, description="Weights")
    ceiling = Parameter(np.inf, unit="deg")
    times = Parameter(2, kind="integer", at_least=1)
    flips = Parameter(False, kind="boolean", fixed=True)
    u = Input(shape=2, unit="knot", start=[1, "1 m/s"])
    n = Input(kind="integer", start=4)
    enabled = Input(kind="boolean", start=True)
    y = Output(shape=(2, 2))
    count = Output(kind="integer")
    is_on = Output(kind="boolean")
    angle = Output(unit="deg")
    x = State(unit="m")
    z = State(0.5)

    def equations(self, s):
        s.y = np.array([[s.gain[0] * s.u[0], s.x * s.u[1]], [np.sin(s.z), 7]])
        s.count, s.is_on, s.angle = s.n * s.times, s.enabled ^ s.flips, np.minimum(s.z, s.ceiling)
        s.initial.x = s.u[0]
        s.der.x, s.der.z = s.x * s.z, -s.gain[1] * s.u[1]


@cache
def mixer():
    return Exported(Mixer(), parameters={"times": 3}, communication_step="20 ms", stop=4)


def test_start_values_in_the_xml_are_those_in_the_binary():
    fmu = mixer()
    assert validate_fmu(fmu.path) == []
    starts = {name: v.start for name, v in fmu.variables.items() if v.start is not None}
    assert starts == {
        **{"u_1": "1.0", "u_2": starts["u_2"], "n": "4", "enabled": "true", "gain_1": "2.0"},
        **{"gain_2": "3.0", "ceiling": "1e+300", "times": "3", "flips": "false", "z_start": "0.5"},
    }
    assert float(starts["u_2"]) == approx(3600 / 1852)
    with fmu.instance(start=None) as instance:
        for name, text in starts.items():
            assert instance.get(name) == float({"true": 1, "false": 0}.get(text, text))


def test_units_bounds_and_defaults_are_declared():
    description, variables = mixer().description, mixer().variables
    units = {unit.name: unit.baseUnit for unit in description.unitDefinitions}
    assert (units["knot"].m, units["knot"].s, units["knot"].factor) == (1, -1, approx(1852 / 3600))
    assert (units["deg"].rad, units["deg"].factor, variables["der(x)"].unit) == (
        1,
        approx(np.pi / 180),
        "m/s",
    )
    gain = variables["gain_1"]
    assert (float(gain.min), float(gain.max), gain.description, gain.variability) == (
        0,
        10,
        "Weights",
        "tunable",
    )
    assert variables["flips"].variability == variables["z_start"].variability == "fixed"
    experiment = description.defaultExperiment
    assert (float(experiment.stepSize), float(experiment.stopTime)) == (0.02, 4)
    assert description.description == "Has one of everything."


def test_dependencies_are_exact_and_sorted():
    def listed(unknowns):
        return {u.variable.name: " ".join(v.name for v in u.dependencies) for u in unknowns}

    description = mixer().description
    shared = {"y_2_2": "", "is_on": "enabled", "count": "n"}
    assert listed(description.outputs) == shared | {
        "y_1_1": "u_1",
        "y_1_2": "u_2 x",
        "y_2_1": "z",
        "angle": "z",
    }
    assert listed(description.derivatives) == {"der(x)": "x z", "der(z)": "u_2"}
    assert listed(description.initialUnknowns) == {
        **{"x": "u_1", "z": "z_start", "y_1_1": "u_1 gain_1", "y_1_2": "u_1 u_2", "y_2_1": "z_start"},
        **{"y_2_2": "", "count": "n times", "is_on": "enabled flips", "angle": "ceiling z_start"},
        **{"der(x)": "u_1 z_start", "der(z)": "u_2 gain_2"},
    }


def test_every_kind_of_port_and_parameter_works():
    with mixer().instance(flips=True, u_1=0.0) as fmu:
        assert (fmu.get("count"), fmu.get("is_on"), fmu.get("y_2_2")) == (12, 0, 7)
        fmu.doStep(0, 1)
        for name, value in {
            "n": -2,
            "enabled": False,
            "times": 5,
            "gain_1": 4,
            "u_1": 2,
            "ceiling": -9,
        }.items():
            fmu.set(name, value)
        assert [fmu.get(name) for name in ("count", "is_on", "y_1_1", "angle")] == [
            -10,
            1,
            approx(8),
            approx(-9),
        ]


def test_directional_derivatives_are_exact():
    fmu = mixer()
    unknowns, knowns = fmu.references("y_1_2", "y_2_1", "der(x)"), fmu.references("x", "z", "u_2")
    with fmu.instance(u_1=2.0, u_2=3.0) as instance:
        jacobian = [instance.getDirectionalDerivative(unknowns, knowns, seed) for seed in np.eye(3)]
    assert np.transpose(jacobian) == approx(
        np.array([[3, 0, 2], [0, np.cos(0.5), 0], [0.5, 2, 0]]), rel=1e-14
    )


def test_derivatives_at_initialisation_go_through_the_initial_states():
    unknowns, knowns = mixer().references("y_1_2", "der(x)"), mixer().references("u_1")
    with mixer().instance(start=None, u_2=3.0) as fmu:
        fmu.enterInitializationMode()
        assert fmu.getDirectionalDerivative(unknowns, knowns, [1]) == approx([3, 0.5], rel=1e-14)
        fmu.exitInitializationMode()
        assert fmu.getDirectionalDerivative(unknowns, knowns, [1]) == [0, 0]


def test_parameter_that_follows_another_keeps_its_bounds():
    diagram = Diagram("halved")
    lag = diagram.add("lag", Lag(T=diagram.parameter("whole", 4.0) / 2 - 1))
    diagram.connect(diagram.input("u", start=1), lag.u)
    diagram.output("y", lag.y)
    fmu = Exported(diagram)
    assert fmu.run(CS, 1, 1, ["y"], start_values={"whole": 6})["y"][-1] == approx(1 - np.exp(-0.5))
    with pytest.raises(FMICallException):
        fmu.run(CS, 1, 1, ["y"], start_values={"whole": 1})
    assert "'lag.T', which follows 'whole', is out of range" in fmu.log[-1]


AWKWARD = [
    "a b",
    "a_b",
    "a-b",
    'say "hi"',
    "ψ_d",
    "naïve",
    "航向",
    "艏向",
    "time",
    "in",
    "flow",
    "int",
    "%s%n",
    "*/",
]
AWKWARD += [
    "<script>",
    "x\\",
    "??/",
    "#1#",
    "tab\there",
    "1st",
    "logLevel",
    "der_k_x_",
    "k_T",
    "size",
    "Real",
]
WARNING = '100%s %n "sure" */ \\ ??/ #r1# <b> é'


class Guarded(Block):
    u = Input(description=WARNING + "\x00\n")
    x = State()
    T = Parameter(1.0)

    def equations(self, s):
        s.require(s.u < 5, WARNING)
        s.der.x = s.u / s.T


def awkward():
    """Each input goes straight to an output."""
    diagram = Diagram('*/ <i>"bad"</i> %s ü', description=WARNING)
    for i, name in enumerate(AWKWARD):
        diagram.output(f"{name}!", port := diagram.input(name, start=i / 10, description=WARNING))
    diagram.connect(port, diagram.add("k", Guarded()).u, diagram.add("%d #2", Guarded()).u)
    return diagram


def test_names_stay_text_and_become_unique_identifiers():
    fmu = Exported(awkward())
    assert validate_fmu(fmu.path) == []
    inputs, outputs = fmu.names("input"), fmu.names("output")
    assert inputs[:6] == ["a_b_2", "a_b", "a_b_3", "say_hi_", "psi_d", "naive"]
    assert all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in inputs + outputs)
    assert len({re.sub(r"\W", "_", name) for name in fmu.variables}) == len(fmu.variables)
    assert not {"time", "in", "flow", "logLevel"} & fmu.variables.keys()
    assert "航向" in fmu.variables[inputs[6]].description
    with fmu.instance() as instance:
        assert [instance.get(name) for name in outputs] == [i / 10 for i in range(len(AWKWARD))]
        instance.set(inputs[-1], 9)
        with pytest.raises(FMICallException):
            instance.doStep(0, 1)
    assert fmu.log == [f"At t = 0 s, '%d ##2' (Guarded) stopped the run: {WARNING.replace('#', '##')}"]

    page, tags, texts = html.parser.HTMLParser(), set(), []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), texts.append
    page.feed((fmu.folder / "documentation" / "index.html").read_text(encoding="utf-8"))
    assert not tags & {"script", "i", "b"}
    assert {WARNING, fmu.block.title, *inputs, *outputs, *fmu.names("parameter")} <= set(texts)


class EveryFunction(Block):
    """Calls on as much of the system's maths library as equations can."""

    period = Period(0.1)
    u = Input(start=0.3)
    y = Output(shape=28)

    def equations(self, s):
        u, w = s.u, s.u + 1
        plain = (
            "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh exp expm1 log log1p sqrt cbrt"
        )
        values = [getattr(np, name)(u) for name in f"{plain} floor ceil trunc rint".split()]
        values += [f(w, u) for f in (np.arctan2, np.hypot, np.power, np.fmod, np.copysign)]
        s.y = np.array([*values, np.arccosh(w), s.noise()])


def test_default_export_holds_every_platform_and_is_the_same_each_time(tmp_path):
    first = export_fmu(EveryFunction(), tmp_path / "first.fmu")
    assert first.read_bytes() == export_fmu(EveryFunction(), tmp_path / "second.fmu").read_bytes()
    with zipfile.ZipFile(first) as archive:
        binaries = {
            Path(n).parent.name: archive.read(n) for n in archive.namelist() if n.startswith("binaries/")
        }
    assert tuple(binaries) == PLATFORMS
    assert [binaries[name][18] for name in ("linux64", "aarch64-linux")] == [62, 183]  # ELF's machine numbers
    assert struct.unpack_from(">III16xI", binaries["darwin64"]) == (0xCAFEBABE, 2, 0x1000007, 0x100000C)
    assert binaries["darwin64"].endswith(binaries["aarch64-darwin"])
    functions = re.findall(r"TYPE +(fmi2\w+);", (fmi_headers() / "fmi2Functions.h").read_text())
    assert len(functions) == 44
    assert all(f"{name}\0".encode() in binary for name in functions for binary in binaries.values())


@pytest.mark.parametrize(
    ("block", "options", "words"),
    [
        (chain(ring=True, lag=Lag(), code=PythonBlock(lambda u: u, 0.1)), {}, "'code'.* runs Python"),
        (Lag(), {"platforms": "win"}, "no platform 'win'. Did you mean 'win64'"),
        (Lag(), {"platforms": []}, "at least one platform"),
        (Lag(), {"parameters": {"t": 2}}, "Did you mean 'T'"),
        (Lag(), {"solver": "rk4"}, "takes fixed steps"),
        (Lag(), {"communication_step": -1}, "communication_step must be above 0"),
        (Mixer(), {"parameters": {"times": 2**40}}, "'times' must be from 1 to"),
        (Lag, {}, "Call it"),
        (Diagram("blank"), {}, "'blank' has no ports"),
    ],
)
def test_refusal_leaves_the_old_file(tmp_path, block, options, words):
    (path := tmp_path / "old.fmu").write_text("old")
    with pytest.raises(BlocktackleError, match=words):
        export_fmu(block, path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
