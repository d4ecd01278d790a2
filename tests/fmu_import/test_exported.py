"""Our own FMUs, imported again, and the check of their step."""

import numpy as np
import pytest

from blocks import Block, Fmu, Input, Output, Parameter, ParameterError, Period, SimulationError, State
from diagrams import Diagram, Simulation, check_coupling, controllers, scenarios, simulate
from fmu_export import export_fmu


class Ball(Block):
    """Dropped from 5 m. It has a parameter called step, which an FMU's block also needs."""

    step = Parameter(0.5)
    last_height = Parameter(-1.0, unit="m")
    height = Output(unit="m")
    h = State(5.0, unit="m")
    v = State(0.0, unit="m/s")

    def equations(self, s):
        s.height, s.der.h, s.der.v = s.h, s.v, -10.0
        s.when(s.h < 0, v=-s.step * s.v)
        s.finish(s.h < s.last_height)


class Tally(Block):
    period = Period(0.1)
    u = Input()
    y = Output()
    total = State(0.0)

    def equations(self, s):
        s.y = s.next.total = s.total + s.u


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("exported")


@pytest.fixture(scope="module")
def nsmc(folder):
    return export_fmu(controllers.nsmc(), folder / "nsmc.fmu", platforms="native")


@pytest.fixture(scope="module")
def loop(nsmc):
    return scenarios.steering("disturbed", Fmu(nsmc))


@pytest.fixture(scope="module")
def hybrid(folder):
    d = Diagram("hybrid")
    tally = d.add("tally", Tally())
    d.connect(d.input("u"), tally.u)
    d.output("total", tally.y)
    d.output("height", d.add("ball", Ball()).height)
    return export_fmu(d, folder / "hybrid.fmu", platforms="native")


def heading(diagram, stop=5, **changes):
    parameters = {f"controller.{name}": value for name, value in changes.items()}
    return simulate(diagram, stop, interval=0.02, record="psi", parameters=parameters)["psi"]


def test_a_controller_drops_into_its_loop_with_an_error_in_proportion_to_the_step(loop):
    direct = heading(scenarios.steering("disturbed", "nsmc"), gamma=4)
    coarse, fine = (abs(heading(loop, step=step, gamma=4) - direct).max() for step in (1e-3, 1e-4))
    assert coarse < 1e-4
    assert coarse / fine == pytest.approx(10, rel=0.1)


def test_model_exchange_agrees_with_co_simulation(nsmc, loop):
    exchange = scenarios.steering("disturbed", Fmu(nsmc, interface="me"))
    assert heading(exchange, 0.5) == pytest.approx(heading(loop, 0.5), abs=1e-8)


def test_a_saved_moment_moves_to_another_simulation(loop):
    with Simulation(loop) as first, Simulation(loop) as second:
        first.advance(0.5005)
        second.restore(first.save())
        first.advance(1), second.advance(1)
        assert second["psi"] == first["psi"] != 0


def test_a_refusal_inside_the_fmu_reaches_the_user(loop):
    with pytest.raises(SimulationError, match=r"(?s)'nsmc.fmu' at 'controller' failed.*Gamma.*RNSMC"):
        simulate(loop, 1, parameters={"ship.psi0": -0.1})


@pytest.mark.parametrize("interface", ["cs", "me"])
def test_events_inside_a_step_and_on_its_end(hybrid, interface):
    fmu = Fmu(hybrid, 0.3, interface=interface)
    with Simulation(fmu, inputs={"u": 1}) as run:
        heights, totals = [], []
        for tick in range(1, 9):
            run.advance(0.3 * tick)
            heights.append(run["height"]), totals.append(run["total"])
        t = 0.3 * np.arange(1, 9)
        flights = [5 - 5 * t**2, 5 * (t - 1) * (2 - t), 5 * (t - 2) * (2.5 - t)]
        assert heights == pytest.approx(np.max(flights, axis=0), abs=1e-7)
        assert totals == [1 + 3 * tick for tick in range(1, 9)]
        with pytest.raises(SimulationError, match=r"hybrid\.fmu"):
            run.advance(4)  # the bounces crowd together at 3 s
    ended = simulate(fmu, 2, inputs={"u": 1}, parameters={"ball.last_height": 4})
    assert (ended.time[-1], ended["height"][-1]) == pytest.approx((0.6, 4))


@pytest.mark.parametrize("interface", ["cs", "me"])
def test_a_sampled_fmu_sees_the_input_of_its_own_tick(hybrid, interface):
    ramp = [0, 1], [0, 10]
    result = simulate(Fmu(hybrid, 0.1, interface=interface), 0.5, interval=0.1, inputs={"u": ramp})
    assert result["total"] == pytest.approx([0, 1, 3, 6, 10, 15])


def test_an_fmu_keeps_the_name_step(folder):
    fmu = Fmu(export_fmu(Ball(), folder / "ball.fmu", platforms="native"), 0.5, parameters={"step": 1})
    assert fmu.communication_step == 0.5
    assert simulate(fmu, 2)["height"][-1] == pytest.approx(5)


def test_the_check_estimates_the_true_error_and_suggests_a_step_that_passes(loop):
    options = {"stop": 5, "interval": 0.02, "record": "r", "tolerance": 1e-3}
    check = check_coupling(loop, parameters={"controller.step": 0.005}, **options)
    exact = simulate(scenarios.steering("disturbed", "nsmc"), 5, interval=0.02)["r"]
    coupled = simulate(loop, 5, interval=0.02, parameters={"controller.step": 0.005})["r"]
    assert check.error == pytest.approx(np.sqrt(np.mean((coupled - exact) ** 2)) / exact.std(), rel=0.2)
    assert not check
    assert "too long" in str(check)
    assert check_coupling(loop, parameters=check.suggested_steps, **options)


def test_the_check_judges_what_is_exchanged(loop):
    check = check_coupling(loop, 5)
    assert "controller.delta" in check.errors
    assert "small enough" in str(check)


def test_the_check_reports_a_step_that_loses_the_loop(loop):
    check = check_coupling(loop, 5, parameters={"controller.step": 0.08})
    assert not check
    assert "Gamma" in str(check)


def test_the_check_needs_an_fmu():
    with pytest.raises(ParameterError, match="no Fmu block"):
        check_coupling(scenarios.steering("disturbed", "nsmc"), 1)


def test_the_step_that_a_path_follower_suggests_passes_the_check(folder):
    follower = Fmu(export_fmu(controllers.eso(), folder / "eso.fmu", platforms="native"))
    assert check_coupling(scenarios.path_following(controller=follower), 30)
