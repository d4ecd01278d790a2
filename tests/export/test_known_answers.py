"""The scheduler's small models with closed-form answers, inside FMUs."""

import ctypes
from functools import cache

import numpy as np
import pytest
from export.hosting import CS, ME, Exported, side_by_side
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu
from pytest import approx
from scipy.linalg import expm
from small_models import Ball, Counter, Lag, Map, Ode, OfTime, chain

from blocks import (
    Block,
    Compare,
    Constant,
    Delay,
    FirstOrderFilter,
    Gain,
    Input,
    Integrator,
    Output,
    Parameter,
    Pulse,
    RateLimiter,
    Relay,
    Sine,
    State,
    StateSpace,
    Step,
    Table,
    UnitDelay,
    WhiteNoise,
    WrapAngle,
    ZeroOrderHold,
)
from diagrams import Diagram, simulate
from diagrams.digital import sampled

both_kinds = pytest.mark.parametrize("kind", [CS, ME])


def nested_loop():
    inner = Diagram("inner")
    u, double, store = inner.input("u"), inner.add("double", Gain(2)), inner.add("store", Integrator(1))
    inner.connect(u, double.u, store.u)
    inner.output("a", double.y)
    inner.output("y", store.y)
    return chain(ring=True, inner=inner, negate=Gain(-1))


def turning():
    error = Map(lambda psi: np.radians(-170) - psi)
    return chain(ring=True, psi=Integrator(np.radians(170)), error=error, wrap=WrapAngle())


@cache
def known():
    return Exported(
        side_by_side(
            nested=nested_loop(),
            gains=chain(one=Constant(1), **{f"g{i}": Gain(2) for i in (3, 0, 4, 1, 2)}),
            linear=chain(ring=True, f=Map(lambda y: 3 * (1 - y)), wire=Gain(1)),
            cosine=chain(ring=True, f=Map(np.cos), wire=Gain(1)),
            held=chain(ring=True, x=Integrator(1), k=Gain(-2), a=ZeroOrderHold(0.25), b=ZeroOrderHold(0.25)),
            pulse=chain(pulse=Pulse(5.003, 0.01, 100), lag=FirstOrderFilter(1)),
            own=chain(pulse=OfTime(lambda t: np.where((t >= 5.003) & (t < 5.013), 100, 0)), lag=Lag()),
            delayed=chain(ring=True, x=Integrator(1), delay=Delay(1, initial=1), negate=Gain(-1)),
            ramp=chain(ramp=OfTime(), delay=Delay(0.25)),
            step=chain(step=Step(1, 1), lag=Lag()),
            noise=chain(noise=WhiteNoise(0.04, 0.125), walk=Integrator()),
            turn=turning(),
            product=chain(y=OfTime(lambda t: t * np.sin(t)), z=Integrator()),
            table=chain(table=Table([0, 1, 1.5, 9], [0, 2, 0, 0]), area=Integrator()),
            vector=chain(source=Constant([1, 2, 3]), gain=Gain(1)),
        )
    )


@both_kinds
def test_known_answers(kind):
    fmu = known()
    assert validate_fmu(fmu.path) == []
    rows = fmu.run(kind, 6, 0.125, fmu.names("local"))
    for name, t, answer in [
        ("nested.inner.double.y", 0, -2),
        ("nested.inner.store.y", 1, 1 / np.e),
        ("gains.g2.y", 0, 32),
        ("linear.f.y", 1, 0.75),
        ("cosine.f.y", 1, 0.7390851332),
        ("held.x.y", 0.125, 0.75),
        ("held.x.y", 1, 0.0625),
        ("pulse.lag.y", 6, 100 * (np.exp(-0.987) - np.exp(-0.997))),
        ("own.lag.y", 6, 100 * (np.exp(-0.987) - np.exp(-0.997))),
        *(("delayed.x.y", t, x) for t, x in enumerate([1, 0, -1 / 2, -1 / 6, 5 / 24])),
        ("ramp.delay.y", 1, 0.75),
        ("step.lag.y", 2, 1 - 1 / np.e),
        ("turn.psi.y", 1, np.radians(190 - 20 / np.e)),
        ("product.z.y", 1, np.sin(1) - np.cos(1)),
        ("table.area.y", 2, 1.5),
        *((f"vector.gain.y_{i}", 0, i) for i in (1, 2, 3)),
    ]:
        assert rows[name][round(t * 8)] == approx(answer, abs=1e-7), name


@both_kinds
def test_noise_follows_the_seed_alone(kind):
    fmu = known()
    first, again, other = (
        fmu.run(kind, 2, 0.125, ["noise.noise.y", "step.lag.y"], start_values={"seed": seed})
        for seed in (7, 7, 8)
    )
    direct = simulate(fmu.block, 2, interval=0.125, seed=7)
    assert first["noise.noise.y"] == approx(direct["noise.noise.y"], rel=1e-14)
    assert first.tobytes() == again.tobytes()
    assert not np.isin(other["noise.noise.y"], first["noise.noise.y"]).any()


@cache
def counting():
    return Exported(side_by_side(c=chain(counter=Counter(), hold=ZeroOrderHold(0.3)), unit=UnitDelay(0.1)))


@both_kinds
def test_time_is_counted(kind):
    assert counting().run(kind, 3600 if kind == CS else 360, 0.3, ["c.hold.y"])["c.hold.y"].tolist() == list(
        range(0, 36001 if kind == CS else 3601, 3)
    )


def test_host_that_sums_its_steps_still_meets_every_tick():
    with counting().instance() as fmu:
        t = 0.0
        for k in range(20_000):
            assert (fmu.get("c.counter.y"), fmu.get("unit_y")) == (k, k)
            fmu.set("unit_u", k + 1)
            fmu.doStep(t, 0.1)
            t += 0.1


class Door(Block):
    """Ends the run when it has closed."""

    speed = Parameter(1.0)
    gap = State(1.0)

    def equations(self, s):
        s.der.gap = -s.speed
        s.finish(s.gap < 0)


@cache
def driven():
    parts = {"x": Integrator(1), "lag": FirstOrderFilter(1, initial="input"), "late": Delay(0.25)}
    return Exported(side_by_side(**parts, hold=ZeroOrderHold(0.5), door=Door(0.01)), history_rows=1024)


def test_host_in_the_loop_adds_no_lag():
    with driven().instance() as fmu:
        for k in range(10):
            fmu.set("x_u", -fmu.get("x_y"))
            fmu.doStep(k * 0.1, 0.1)
        assert fmu.get("x_y") == approx(0.9**10, abs=1e-14)
    dependencies = {u.variable.name: [v.name for v in u.dependencies] for u in driven().description.outputs}
    assert (dependencies["x_y"], dependencies["late_y"], dependencies["hold_y"]) == (["x.x"], [], ["hold_u"])


@both_kinds
def test_inputs_start_states_and_pass_through_holds_and_delays(kind):
    ramp = np.array(
        [(0, 2, 0, 0), (2, 2, 2, 2)], dtype=[(n, float) for n in ("time", "lag_u", "late_u", "hold_u")]
    )
    rows = driven().run(kind, 2, 0.125, ["lag_y", "late_y", "hold_y"], input=ramp)
    assert rows["lag_y"] == approx(2)
    assert rows["late_y"] == approx(np.maximum(rows["time"] - 0.25, 0), abs=1e-9)
    assert rows["hold_y"][1::4] == approx([0, 0.5, 1, 1.5])


@both_kinds
def test_block_ends_the_run(kind):
    fmu = driven()
    assert fmu.run(kind, 2, 0.25, ["door.gap"], start_values={"door.speed": 1.6})["time"][-1] <= 0.625 + 1e-9
    with fmu.instance(**{"door.speed": 1.6}) as instance:
        with pytest.raises(FMICallException, match="discard"):
            instance.doStep(0, 1)
        assert (instance.getBooleanStatus(3), instance.getRealStatus(2)) == (True, approx(0.625))


def test_history_is_reused_and_a_full_one_is_an_error():
    fmu = driven()
    with fmu.instance() as instance:
        made = fmu.allocations
        for k in range(5000):
            instance.set("late_u", k)
            instance.doStep(k * 0.01, 0.01)
        assert (instance.get("late_y"), fmu.allocations) == (approx(5000 - 25), made)
    with fmu.instance() as instance, pytest.raises(FMICallException):
        for k in range(2000):
            instance.doStep(k * 1e-4, 1e-4)
    assert "history_rows=1024" in fmu.log[-1]


@cache
def bouncing(**options):
    return Exported(Ball(), **options)


@pytest.mark.parametrize(("options", "kinds"), [({}, [CS, ME]), ({"solver": "rk4", "step": 0.07}, [CS])])
def test_ball_bounces_once_at_each_impact_and_zeno_is_named(options, kinds):
    fmu = bouncing(**options)
    for kind in kinds:
        rows = fmu.run(kind, 2.8, 0.035, ["bounces", "last_bounce"])
        assert [rows["last_bounce"][rows["bounces"] == n][0] for n in (1, 2, 3, 4)] == approx(
            [1, 2, 2.5, 2.75]
        )
    with pytest.raises(FMICallException):
        fmu.run(CS, 4, 0.25, ["h"])
    assert "At t = 3 s, an event of Ball" in fmu.log[-1]


@pytest.mark.parametrize("tolerance", [1e-5, 1e-10])
@pytest.mark.parametrize(("e", "rest"), [(0.1, 11 / 9), (0.5, 3), (0.8, 9)])
def test_ball_at_rest_does_not_fall_through_the_floor_under_cvode(e, rest, tolerance):
    fmu = bouncing()
    with pytest.raises(FMICallException):
        fmu.run(ME, 12, 0.25, ["h"], relative_tolerance=tolerance, start_values={"e": e})
    assert "an event of Ball" in fmu.log[-1]
    assert float(fmu.log[-1].split()[3]) == approx(rest, rel=0.01)


def test_host_that_steps_over_a_whole_bounce_is_stopped():
    def move(t, h, v):
        ball.setTime(t), ball.setContinuousStates((ctypes.c_double * 3)(h, v, 0), 3)
        return ball.completedIntegratorStep()

    with bouncing().instance(ME) as ball:
        ball.newDiscreteStates(), ball.enterContinuousTimeMode()
        assert move(1, -1e-12, -10) == (True, False)
        ball.enterEventMode(), ball.newDiscreteStates(), ball.enterContinuousTimeMode()
        with pytest.raises(FMICallException):
            move(3, -10, -15)
    assert "an event of Ball" in bouncing().log[-1]


@cache
def troubled():
    """Each trouble is turned on by a parameter."""
    return Exported(
        side_by_side(
            stiff=Ode(lambda t, x: -1e6 * (x - np.cos(t)) - np.sin(t), x=1),
            slide=chain(ring=True, x=Integrator(1), relay=Map(np.sign), k=Gain(0)),
            burst=Ode(lambda t, x: x**2),
            loop=chain(ring=True, f=Map(lambda y: 1 + y), k=Gain(0)),
            root=chain(x=Ode(lambda t, x: -1, x=1e3), f=Map(np.sqrt)),
        )
    )


def test_default_solver_copes_with_stiffness_in_one_long_step():
    with troubled().instance() as fmu:
        fmu.doStep(0, 100)
        assert fmu.get("stiff_y") == approx(np.cos(100), abs=1e-7)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"slide.k.k": -1}, r"At t = 1\S* s, .*'slide.x.x'.*chatter.*'slide.relay'"),
        ({"burst.x_start": 1}, r"At t = (1|0.9999\d*) s, .*'burst.x'"),
        ({"loop.k.k": 1}, r"At t = 0 s, the algebraic loop .*loop.f.y"),
        ({"root.x.x_start": 0.9}, r"At t = 1 s, 'root.f.y' is not finite"),
    ],
)
def test_trouble_is_named(change, words):
    with pytest.raises(FMICallException):
        troubled().run(CS, 2, 0.25, ["stiff_y"], start_values=change)
    with pytest.raises(AssertionError, match=words):
        raise AssertionError(troubled().log[-1])


def test_rate_limiter_lags_by_the_fixed_step_only_in_cosimulation():
    fmu = Exported(chain(ramp=OfTime(), limiter=RateLimiter(100)), solver="rk4", step=0.01)
    ends = [fmu.run(kind, 1, 0.1, ["limiter.y"])["limiter.y"][-1] for kind in (CS, ME)]
    assert ends == approx([0.99, 0.999])


def random_chain(random):
    def uniform(low=0.2, high=1.0):
        return round(random.uniform(low, high), 2)

    def linear():
        return StateSpace(random.normal(size=(2, 2)) - 2 * np.eye(2), [[1], [uniform()]], [[1, -uniform()]])

    makers = [
        linear,
        lambda: sampled(linear(), uniform(0.05, 0.2)),
        lambda: ZeroOrderHold(uniform(0.05, 0.3), uniform(0, 0.1)),
        lambda: UnitDelay(uniform(0.05, 0.3)),
        lambda: Delay(uniform()),
        lambda: Relay(-0.02, 0.03, off=-1, on=uniform()),
        lambda: Integrator(lower=-0.1, upper=uniform()),
        lambda: Map(np.tanh),
    ]
    source = [Sine(1, uniform(1, 4)), WhiteNoise(0.1, 0.17), Step(uniform(), 1)][random.integers(3)]
    return chain(source=source, **{f"b{i}": makers[i]() for i in random.permutation(len(makers))[:5]})


@pytest.mark.parametrize(
    ("seed", "options"), [(0, {}), (1, {"solver": "rk4", "step": 0.01}), (2, {"solver": "esdirk4"})]
)
def test_cosimulation_matches_simulate(seed, options):
    random = np.random.default_rng(seed)
    diagram = side_by_side(**{f"chain{i}": random_chain(random) for i in range(4)})
    fmu, direct = (
        Exported(diagram, seed=seed, **options),
        simulate(diagram, 5, interval=0.01, seed=seed, **options),
    )
    names = [name for name in fmu.names("local") if name.endswith(".y")]
    assert len(names) == 24
    with fmu.instance() as instance:
        done = 0
        for row in np.sort(random.choice(np.arange(1, 501), 60, replace=False)):
            instance.doStep(done * 0.01, (row - done) * 0.01)
            done = row
            wanted = [direct[name][row] for name in names]
            assert instance.getReal(fmu.references(*names)) == approx(
                wanted, abs=1e-10 if "step" in options else 1e-6
            )


def test_boolean_output_changes_at_an_event_in_model_exchange():
    class Level(Block):
        u = Input()
        high = Output(kind="boolean")

        def equations(self, s):
            s.high = s.u > 1

    with Exported(side_by_side(plain=Level(), located=Compare(">", 1))).instance(ME) as fmu:
        fmu.newDiscreteStates(), fmu.enterContinuousTimeMode()
        for t, port, value, has_event in [
            (1, "plain_u", 0.5, 0),
            (2, "plain_u", 2, 1),
            (3, "located_u", 2, 1),
        ]:
            fmu.setTime(t), fmu.set(port, value)
            assert fmu.completedIntegratorStep() == (has_event, 0)
            fmu.enterEventMode(), fmu.newDiscreteStates(), fmu.enterContinuousTimeMode()
        assert fmu.get("plain_high") and fmu.get("located_y")


def test_model_large_enough_to_run_as_loops():
    A = np.random.default_rng(0).normal(size=(60, 60)) - 12 * np.eye(60)
    fmu = Exported(StateSpace(A, np.ones((60, 1)), np.ones((1, 60)), initial=1))
    assert "tangent_loops" in (fmu.folder / "sources" / "model.c").read_text(encoding="utf-8")
    for kind in (CS, ME):
        assert fmu.run(kind, 0.1, 0.1, ["y"])["y"][-1] == approx(expm(0.1 * A).sum(), rel=1e-7)
    with fmu.instance() as instance:
        rates = fmu.references(*(f"der(x_{i + 1})" for i in range(60)))
        assert instance.getDirectionalDerivative(rates, fmu.references("x_3"), [1]) == A[:, 2].tolist()
