"""FMUs of both FMI versions and both interfaces, against closed forms."""

import gc
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import psutil
import pytest

from blocks import (
    Constant,
    FileError,
    Fmu,
    Gain,
    Input,
    Output,
    ParameterError,
    SimulationError,
    UnknownNameError,
    WiringError,
)
from diagrams import Diagram, Simulation, simulate, sweep

AT_REST = {"n": 0, "flag": False, "heat": 300}
INPUTS = {"u": 3, **AT_REST}


@cache
def block_of(path, interface):
    return Fmu(path, 0.1, interface=interface)


@pytest.fixture(params=["2-cs", "2-me", "3-cs", "3-me"])
def kind(request, probes):
    version, interface = request.param.split("-")
    return probes[int(version)], interface


@pytest.fixture
def probe(kind):
    return block_of(*kind)


def lag(t, a=1.0, u=3.0, start=1.0):
    return u / a + (start - u / a) * np.exp(-a * t)


def test_ports_come_from_the_description(probes):
    fmu = Fmu(probes[3])
    assert fmu.step == 0.1
    assert {name: (v.kind, v.unit) for name, v in fmu.variables_of(Input).items()} == {
        "u": ("real", "deg"),
        "n": ("integer", None),
        "flag": ("boolean", None),
        "heat": ("real", "K"),
    }
    assert fmu.variables_of(Output)["y"].shape == (2,)
    assert (fmu.feedthrough("x"), fmu.feedthrough("y")) == ([], ["u"])
    assert Fmu(probes[2], 1).feedthrough("y[1]") == ["u", "n", "flag", "heat"]


@pytest.mark.parametrize(
    ("attributes", "carried"),
    [
        ('unit="Nm"', 5),
        ('unit="pu"', 5),
        ('unit="kN.m"', 5000),
        ('unit="km/h"', 5 / 3.6),
        ('unit="°C"', 278.15),
        ('unit="degC" relativeQuantity="true"', 5),
        ('unit="degC" relativeQuantity="false"', 278.15),
    ],
)
def test_units_convert_only_as_their_authors_mean(altered, attributes, carried):
    path = altered(
        lambda name, content: (name, content.replace(b"<Real/>", f"<Real {attributes}/>".encode()))
    )
    d = Diagram()
    plant = d.add("plant", Fmu(path, 0.1, u=0, **AT_REST | {"heat": 278.15}))
    d.connect(plant.reading, d.add("gain", Gain(1)).u)
    assert simulate(d, 0)["gain.y"] == pytest.approx([carried])


def test_every_type_passes_at_each_tick(probe):
    with Simulation(probe, inputs=INPUTS) as run:
        for n in (-4, 50):
            run.step(0.1)
            run["n"], run["flag"], run["u"], run["heat"] = n, n > 0, n / 8, 273.15 + n
            assert (run["twice"], run["negated"], run["reading"]) == (2 * n, n < 0, pytest.approx(n))
            assert (run["y"].tolist() if "y" in probe.variables else [run["y[1]"], -n / 8]) == [n / 4, -n / 8]


def test_an_integer_too_large_for_its_type_is_refused(probe):
    with pytest.raises(FileError, match="'fail_with' cannot be 4294967299"):
        simulate(probe, 1, inputs=INPUTS, parameters={"fail_with": 2**32 + 3})
    with Simulation(probe, inputs=INPUTS) as run:
        run.step(0.2)
        run["n"] = 2**32
        with pytest.raises(SimulationError, match="'n' cannot be 4294967296"):
            run.step(0.1)


@pytest.mark.parametrize("start", [0, 0.25])
def test_a_lag_with_parameters_and_a_start_value(probe, start):
    changes = {"lag.a": "120 1/min", "x.start": "0.1 rad"}
    result = simulate(probe, 2, start=start, interval=0.05, inputs=INPUTS, parameters=changes)
    last_tick = np.maximum(np.floor(result.time * 10 + 1e-9) / 10, start)
    assert result["x"] == pytest.approx(lag(last_tick - start, a=2, start=math.degrees(0.1)), abs=1e-7)


def test_a_stiff_model_exchange(probes):
    fmu = block_of(probes[3], "me")
    result = simulate(fmu, 3, interval=1, inputs=INPUTS | {"u": 3e8}, parameters={"lag.a": 1e8})
    assert result["x"] == pytest.approx([1, 3, 3, 3])


def test_a_native_gain_in_feedback_adds_only_the_hold(kind):
    path, interface = kind
    d = Diagram()
    plant = d.add("plant", Fmu(path, 0.1, interface=interface, **AT_REST))
    gain = d.add("gain", Gain(-2))
    d.connect(plant.x, gain.u)
    d.connect(gain.y, plant.u)
    result = simulate(d, 1, interval=0.1)
    assert result["plant.x"] == pytest.approx(lag(0.1, u=-2) ** np.arange(11), abs=1e-8)
    assert result["gain.u"] == pytest.approx(np.radians(result["plant.x"]))


def test_fmus_run_in_dependency_order_and_pass_initial_values(probes):
    d = Diagram()
    direct = stored = d.add("source", Constant("5 deg")).y
    for name in "cba":
        gain = d.add(f"{name}_gain", Fmu(probes[2], 0.1, **AT_REST))
        follower = d.add(f"{name}_follower", Fmu(probes[3], 0.25, follows=True, **AT_REST))
        d.connect(direct, gain.u)
        d.connect(stored, follower.u)
        direct, stored = gain["y[1]"], follower.x
    result = simulate(d, 1)
    assert result["a_gain.y[1]"] == pytest.approx(np.full(1001, 40))
    assert result["a_follower.x"] == pytest.approx(np.full(1001, 5))


def test_an_input_set_at_the_start_initialises_again(probe):
    with Simulation(probe, inputs=INPUTS, parameters={"follows": True}) as run:
        assert run["x"] == 3
        run["u"] = 7
        run.step(0.5)
        assert run["x"] == pytest.approx(7)


def test_an_algebraic_loop_is_refused_until_feedthrough_is_off(probes):
    def loop(**options):
        d = Diagram()
        fmu = d.add("fmu", Fmu(probes[2], 0.1, **AT_REST, **options))
        d.connect(fmu["y[1]"], fmu.u)
        return d

    with pytest.raises(WiringError, match=r"fmu\.y\[1\]"):
        simulate(loop(), 1)
    assert not simulate(loop(feedthrough=False), 1)["fmu.u"].any()


def test_inner_variables_become_outputs(probes):
    result = simulate(Fmu(probes[3], outputs="der(x)", parameters=INPUTS), 1, interval=0.1)
    assert result["der(x)"] == pytest.approx(2 * np.exp(-result.time))


def test_save_and_restore(probe):
    with Simulation(probe, inputs=INPUTS) as run, Simulation(probe, inputs=INPUTS) as other:
        for moment in (0, 0.35):
            run.advance(moment)
            saved = run.save()
            run["u"] = -9
            run.advance(1)
            run.restore(saved)
            run.advance(2)
            assert run["x"] == pytest.approx(lag(2), abs=1e-8)
            run.restore(saved)
        with pytest.raises(SimulationError, match="only the simulation that saved it"):
            other.restore(saved)
    with pytest.raises(SimulationError, match=r"released|closed"):
        run.restore(saved)


def test_an_fmu_can_end_the_run(probe):
    result = simulate(probe, 5, inputs=INPUTS, parameters={"stop_at": 0.995})
    assert result.time[-1] == pytest.approx(1)
    assert result["x"][-1] == pytest.approx(lag(1))


def test_an_error_has_the_log_and_the_results_so_far(probe):
    message = r"(?s)'probe.fmu' failed at t = 0.6 s: fmi[23]\w+ failed with status 3.*The pump is 100% dry"
    with pytest.raises(SimulationError, match=message) as caught:
        simulate(probe, 1, interval=0.1, inputs=INPUTS, parameters={"fail_at": 0.55})
    assert caught.value.result["x"] == pytest.approx(lag(np.arange(6) / 10))


def test_a_warning_is_logged_and_the_run_goes_on(probes, caplog):
    changes = {"fail_at": 0.95, "fail_with": 1}
    assert simulate(block_of(probes[2], "cs"), 1, inputs=INPUTS, parameters=changes).time[-1] == 1
    assert [(r.levelname, r.message) for r in caplog.records] == [
        ("WARNING", "probe.fmu: The pump is 100% dry")
    ]


def test_instances_and_libraries_are_released(probes, tmp_path):
    def loaded():
        return [m.path for m in psutil.Process().memory_maps() if "blocktackle-fmu-" in m.path]

    journal, before = tmp_path / "journal", loaded()
    fmu = Fmu(probes[2], 0.1, journal=journal, **INPUTS)
    simulate(fmu, 1)
    with pytest.raises(SimulationError):
        simulate(fmu, 1, parameters={"fail_at": 0.5})
    forgotten = Simulation(fmu)
    forgotten.step(1)
    del forgotten
    gc.collect()
    assert journal.read_text() == "terminated freed" + "freed" + "terminated freed"
    assert loaded() == before
    with pytest.raises(SimulationError, match="status 4"):
        simulate(fmu, 1, parameters={"fail_at": 0.5, "fail_with": 4})
    assert journal.read_text().count("freed") == 3  # FMI forbids any call after a fatal error


def test_threads_pickles_and_sweeps(probes):
    fmu, rates = block_of(probes[2], "cs"), np.linspace(1, 2, 12)
    with ThreadPoolExecutor(4) as pool:
        ends = pool.map(lambda a: simulate(fmu, 1, inputs=INPUTS, parameters={"lag.a": a})["x"][-1], rates)
    assert list(ends) == pytest.approx(lag(1, a=rates))
    runs = sweep(
        pickle.loads(pickle.dumps(fmu)), {"lag.a": rates, "fail_at": [0.5] + [9] * 11}, 1, inputs=INPUTS
    )
    assert runs["x"][1:, -1] == pytest.approx(lag(1, a=rates[1:]))
    assert "pump" in runs.failures[0][1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, c: (n.replace("binaries/", "binaries/win32/old/"), c), r"probe\.\w+ is missing.*'win32'"),
        (lambda n, c: (f"folder/{n}", c), "no modelDescription.xml"),
        (lambda n, c: (n, c[:900] if n.endswith("xml") else c), "modelDescription.xml cannot be read"),
        (lambda n, c: (n, c.replace(b'start="1e9"', b'start="soon"')), "modelDescription.xml cannot be read"),
        (lambda n, c: (n, c if n.endswith("xml") else b"text"), "cannot be started"),
        (lambda n, c: (n, c.replace(b"fmi2Reset", b"fmi2Beset")), "cannot be started.*undefined symbol"),
        (lambda n, c: (n, c.replace(b'guid="probe"', b'guid="other"')), "started.*token other is wrong"),
    ],
)
def test_a_faulty_fmu_is_named_with_the_cause(altered, change, message):
    with pytest.raises(FileError, match=rf"(?s)altered\.fmu.*{message}"):
        simulate(Fmu(altered(change), 0.1), 1, inputs=INPUTS)


def test_a_damaged_or_missing_file(probes, tmp_path):
    content = probes[2].read_bytes()
    for damaged in (b"", content[:2000], content[:2000] + bytes(50) + content[2050:]):
        (tmp_path / "bad.fmu").write_bytes(damaged)
        with pytest.raises(FileError, match=r"bad\.fmu.*not a sound ZIP"):
            Fmu(tmp_path / "bad.fmu", 0.1)
    with pytest.raises(FileError, match=r"gone\.fmu.*No such file"):
        Fmu(tmp_path / "gone.fmu", 0.1)


def test_what_an_fmu_cannot_do_is_refused(altered):
    plain = Fmu(
        altered(lambda n, c: (n, c.replace(b'="true"', b'="false"') if n.endswith("xml") else c)), 0.1
    )
    with pytest.raises(SimulationError, match=r"start the run at a multiple of 0\.1 s"):
        simulate(plain, 1, start=0.25, inputs=INPUTS)
    with (
        Simulation(plain, inputs=INPUTS) as run,
        pytest.raises(SimulationError, match="canGetAndSetFMUstate"),
    ):
        run.save()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ParameterError, "suggests no step"),
        ({"step": -1}, ParameterError, "step must be above 0"),
        ({"step": 1, "a": 2}, UnknownNameError, r"Did you mean 'lag\.a'"),
        ({"step": 1, "parameters": {"lag.a": -2}}, ParameterError, "at least 0"),
        ({"step": 1, "outputs": ["der(y)"]}, UnknownNameError, r"der\(x\)"),
        ({"step": 1, "engine": "fmi"}, UnknownNameError, "engine"),
        ({"step": 1, "interface": "CS"}, UnknownNameError, "Did you mean 'cs'"),
    ],
)
def test_bad_arguments(probes, options, error, message):
    with pytest.raises(error, match=message):
        Fmu(probes[2], **options)
