"""Where the papers' loops fail, where the improved ones do not, and other controllers in the same loops."""

import numpy as np
import pytest

from blocks import Block, BlocktackleError, Gain, Input, Output, SimulationError, Sine
from diagrams import controllers, scenarios, simulate

RK4 = {"solver": "rk4", "step": 0.01}


@pytest.mark.parametrize(
    ("controller", "time", "solver"),
    [("cndsc", 0.407, {}), ("cndsc", 0.407, RK4), ("ndsc", 0.408, {}), ("bdsc", 2.632, {})],
)
def test_the_printed_law_stops_at_its_singularity(controller, time, solver):
    loop = scenarios.path_following("case1", "none", controller)
    with pytest.raises(SimulationError, match=r"singularity.*closing-speed limit U_a") as stop:
        simulate(loop, 300, parameters={"controller.U_a": np.inf}, **solver)
    assert stop.value.time == pytest.approx(time, abs=0.01)
    assert stop.value.result.time[-1] <= stop.value.time


@pytest.mark.parametrize("solver", [{}, RK4], ids=["default", "rk4"])
def test_nsmc_stops_when_gamma_reaches_zero(solver):
    with pytest.raises(SimulationError, match=r"Gamma.*Use RNSMC") as stop:
        simulate(scenarios.steering("disturbed", "nsmc"), 30, parameters={"ship.psi0": -0.1}, **solver)
    assert stop.value.time < 1


@pytest.mark.parametrize("start", [-1, -0.5, -0.1, 0.1, 0.5, 1])
def test_rnsmc_recovers_from_a_heading_error(start):
    result = simulate(scenarios.steering("disturbed", "rnsmc"), 30, parameters={"ship.psi0": start})
    assert np.abs(result["e"][result.time > 3.4]).max() < 0.002


@pytest.mark.parametrize("controller", ["smc", "rnsmc"])
def test_whole_turns_of_heading_change_nothing(controller):
    loop = scenarios.steering("disturbed", controller)
    plain, wound = (simulate(loop, 10, parameters={"ship.psi0": turns * 2 * np.pi}) for turns in (0, 3))
    np.testing.assert_allclose(wound["delta"], plain["delta"], atol=1e-3)
    np.testing.assert_allclose(wound["e"], plain["e"], atol=1e-5)


@pytest.mark.parametrize("heading", np.radians([60, 140, 180, -150]))
def test_eso_finds_a_target_that_is_abeam_or_astern(heading):
    start = {"vessel.psi0": heading}
    with pytest.raises(SimulationError, match="abeam"):
        simulate(scenarios.path_following(), 60, parameters=start)
    result = simulate(scenarios.path_following(controller="eso"), 60, parameters=start)
    assert np.abs(result["e_z"][result.time > 40]).max() < 0.003


def test_eso_does_not_wind_up_against_its_limits():
    loop = scenarios.path_following(controller=controllers.eso(tau_u_max=0.3, tau_r_max=2))
    result = simulate(loop, 100, interval=0.1)
    assert (np.abs(result["tau_u"]).max(), np.abs(result["tau_r"]).max()) == (0.3, 2)
    assert result.time[np.abs(result["e_z"]) > 0.1][-1] == pytest.approx(29, abs=1)


@pytest.mark.parametrize("name", controllers.CONTROLLERS)
def test_a_controller_is_documented_and_runs_on_its_start_values(name):
    controller = controllers.CONTROLLERS[name]()
    ports = controller.variables_of(Input) | controller.variables_of(Output)
    assert all(port.unit for port in ports.values())
    assert all(variable.description for variable in controller.variables.values())
    starts = {name: port.start for name, port in controller.variables_of(Input).items()}
    result = simulate(controller, 30, inputs=starts)
    assert all(np.abs(result[name]).max() < 1e5 for name in ports)


class Proportional(Block):
    psi_d = Input(unit="rad")
    psi = Input(unit="rad")
    delta = Output(unit="rad")

    def equations(self, s):
        s.delta = 2 * (s.psi_d - s.psi)


def test_any_block_with_the_ports_can_steer():
    result = simulate(scenarios.steering("calm", Proportional()), 60, parameters={"ship.beta": 0})
    g, jw = 0.366 / 0.24, 0.2j
    response = 2 * g / (jw**2 + 0.35 * g * jw + 2 * g)
    assert result["psi"][-1] == pytest.approx((0.5 * response * np.exp(jw * 60)).imag, abs=1e-6)


def test_any_block_can_disturb():
    loop = scenarios.path_following("case1", Sine([0, 0, 0], bias=[0.08, 0, 0]), "bdsc")
    result = simulate(loop, 60)
    assert result["u"][-1] - result["controller.surge_loop.filter.y"][-1] == pytest.approx(0.08 / 4)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: scenarios.steering("clam"), "Did you mean 'calm'"),
        (lambda: scenarios.steering("calm", "eso"), "'smc'"),
        (lambda: scenarios.steering("calm", controllers.smc), "Call the function"),
        (lambda: scenarios.steering("calm", Gain(2)), "gives 'delta'. Gain takes 'u'"),
        (lambda: scenarios.path_following(disturbance="sine"), "Did you mean 'sines'"),
        (lambda: controllers.smc("sign"), "Did you mean 'sgn'"),
        (lambda: controllers.cndsc(K1=2), "Did you mean 'k1'"),
        (lambda: controllers.nsmc(b=0), "b must be above 0"),
    ],
)
def test_a_wrong_choice_is_refused(build, message):
    with pytest.raises(BlocktackleError, match=message):
        build()
