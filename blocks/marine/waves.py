"""An irregular sea, the yaw that it causes, and the filter that takes that yaw out of a compass."""

import numpy as np

from ..basic.angles import wrap_angle
from ..block import Block
from ..signals import Signals
from ..variables import Input, Output, Parameter, State
from .vessel import GRAVITY
from .weather import random_phases

_BAND = (0.6, 3.5)  # of the peak frequency: over 99% of the energy
_GOLDEN = (np.sqrt(5) - 1) / 2


class JonswapWaves(Block):
    """The surface of a long-crested sea, as met at a steady speed: ζ = Σ aᵢ·cos(ω_e,ᵢ·t + φᵢ).

    S(ω) ∝ ω⁻⁵·exp(−1.25·(ω_p/ω)⁴)·γ^exp(−(ω/ω_p − 1)² / 2σ²),  σ = 0.07 up to ω_p = 2π/T_p, then 0.09
    aᵢ² = 2·S(ωᵢ)·Δωᵢ, scaled so that 4·std(ζ) = H_s;  ω_e = ω − ω²·U·cos(angle)/g

    The phases come from the run's seed. γ = 1 gives the Pierson-Moskowitz spectrum.
    Source: Hasselmann and others (1973), the Joint North Sea Wave Project.
    """

    Hs = Parameter(unit="m", at_least=0, description="Significant wave height")
    Tp = Parameter(unit="s", above=0, fixed=True, description="Peak period")
    gamma = Parameter(3.3, at_least=1, description="Peak enhancement")
    U = Parameter(0.0, unit="m/s", at_least=0, fixed=True, description="The vessel's speed")
    angle = Parameter(np.pi, unit="rad", fixed=True, description="Encounter angle: 0 following, π head seas")
    components = Parameter(
        48, kind="integer", shape=(), at_least=8, at_most=1000, structural=True, description="How many waves"
    )
    elevation = Output(unit="m", description="ζ")
    elevation_rate = Output(unit="m/s", description="Its rate")

    def equations(self, s: Signals) -> None:
        count = int(s.components)
        edges = np.geomspace(*_BAND, count + 1)
        # Each wave sits at an irrational place in its band, so that the sea never repeats.
        ratio = edges[:-1] + np.diff(edges) * (0.25 + 0.5 * (np.arange(count) * _GOLDEN % 1))
        peak = np.exp(-0.5 * ((ratio - 1) / np.where(ratio <= 1, 0.07, 0.09)) ** 2)
        energy = ratio**-5 * np.exp(-1.25 * ratio**-4) * np.diff(edges) * s.gamma**peak
        amplitude = s.Hs * np.sqrt(energy / (8 * np.sum(energy)))
        omega = 2 * np.pi / s.Tp * ratio
        met = omega - omega**2 * s.U * np.cos(s.angle) / GRAVITY
        phase = met * s.t + random_phases(s, count)
        s.elevation = np.sum(amplitude * np.cos(phase))
        s.elevation_rate = -np.sum(amplitude * met * np.sin(phase))


class WaveYaw(Block):
    """Adds first-order wave motion to a vessel's heading: ψ_total = ψ + gain·ζ, r_total = r + gain·ζ̇.

    Source: the superposition of low-frequency and wave-frequency motion in Fossen (2021), "Handbook of Marine
    Craft Hydrodynamics and Motion Control", with a response that is the same at every frequency.
    """

    gain = Parameter(np.radians(1), unit="rad/m", description="Yaw for each metre of wave")
    psi = Input(unit="rad", description="Heading in calm water")
    r = Input(unit="rad/s", description="Yaw rate in calm water")
    elevation = Input(unit="m", description="ζ")
    elevation_rate = Input(unit="m/s", description="Its rate")
    psi_total = Output(unit="rad", description="Heading")
    r_total = Output(unit="rad/s", description="Yaw rate")

    def equations(self, s: Signals) -> None:
        s.psi_total = s.psi + s.gain * s.elevation
        s.r_total = s.r + s.gain * s.elevation_rate


class WaveFilter(Block):
    """An observer that gives heading and yaw rate without the waves' yaw, from a compass and the rudder angle.

    Its model is a Nomoto ship with an unknown rudder offset, plus an oscillator for the waves:
    T·ṙ + r = K·(δ − δ₀),  ψ̈_w + 2λω_w·ψ̇_w + ω_w²·ψ_w = 0,  ω_w = 2π/T_w,  compass = ψ + ψ_w
    Its error has the poles of (s + ω_w)²·(s + ω)²·(s + ω + 1/T), where ω = cutoff·ω_w.

    Source: the model of the passive wave filter in Fossen (2021), "Handbook of Marine Craft Hydrodynamics and
    Motion Control", with gains by pole placement.
    """

    K = Parameter(unit="1/s", above=0, description="The ship's Nomoto gain")
    T = Parameter(unit="s", above=0, description="The ship's Nomoto time constant")
    Tw = Parameter(unit="s", above=0, description="Peak period of the waves, as the ship meets them")
    cutoff = Parameter(0.1, above=0, description="ω as a fraction of ω_w: higher trusts the model less")
    damping = Parameter(0.1, at_least=0, below=1, description="λ")
    psi = Input(unit="rad", description="Measured heading, wrapped or not")
    delta = Input(unit="rad", description="Rudder angle")
    psi_hat = Output(unit="rad", description="Heading without the waves, not wrapped")
    r_hat = Output(unit="rad/s", description="Yaw rate without the waves")
    heading = State(0.0, unit="rad", description="The estimate of ψ")
    yaw_rate = State(0.0, unit="rad/s", description="The estimate of r")
    delta_0 = State(0.0, unit="rad", description="The estimate of δ₀")
    wave = State(0.0, unit="rad", description="The estimate of ψ_w")
    wave_integral = State(0.0, unit="rad*s", description="Its integral")

    def equations(self, s: Signals) -> None:
        a, omega_w = 1 / s.T, 2 * np.pi / s.Tw
        w1, w0, omega = 2 * s.damping * omega_w, omega_w**2, s.cutoff * omega_w
        # With W = s² + w1·s + w0 and P = s²(s + a), the error's polynomial is W·(P + Q) + C·P. Solve for Q and C.
        d = [1.0]
        for root in (omega_w, omega_w, omega, omega, omega + a):
            d = [root * same + lower for same, lower in zip([*d, 0.0], [0.0, *d], strict=True)]
        q0 = d[0] / w0
        q1 = (d[1] - w1 * q0) / w0
        e2, e3, e4 = d[2] - w0 * a - w1 * q1 - q0, d[3] - w0 - w1 * a - q1, d[4] - w1 - a
        q2 = (e2 - a * e3 + a**2 * e4) / (a**2 - a * w1 + w0)
        c1 = e4 - q2
        c0 = e3 - a * c1 - w1 * q2

        error = wrap_angle(s.psi - s.heading - s.wave)
        s.initial.heading = s.psi
        s.psi_hat, s.r_hat = s.heading, s.yaw_rate
        s.der.heading = s.yaw_rate + q2 * error
        s.der.yaw_rate = a * (s.K * (s.delta - s.delta_0) - s.yaw_rate) + (q1 - a * q2) * error
        s.der.delta_0 = -q0 * s.T / s.K * error
        s.der.wave = -w0 * s.wave_integral - w1 * s.wave + c1 * error
        s.der.wave_integral = s.wave - c0 / w0 * error
