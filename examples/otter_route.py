"""An Otter surveys three lines across a current, on noisy instruments. Writes a plot to the working folder."""

import blocks as b
from diagrams import simulate
from diagrams.manoeuvres import control_loop

route = [(0, 0), (150, 0), (150, 40), (0, 40), (0, 80), (150, 80)]  # north and east, in metres

loop = control_loop(
    guidance=b.AdaptiveLineOfSight(route, lookahead=10, wheel_over=8),
    reference=b.HeadingReference(omega=1.5, rate_limit="15 deg/s"),
    autopilot=b.PidAutopilot(K=1, T=0.5, omega=2),
    rudder=b.VirtualRudder(thrust=120, gain=100),
    allocation=b.OtterAllocation(),
    current=b.Current(0.3, towards="60 deg"),
    otter=b.Otter(current=True),
    gnss=b.Gnss(sigma=0.1),
    compass=b.Compass(),
    gyro=b.RateGyro(),
)
result = simulate(loop, stop=600)

if result["finished"][-1]:
    print(f"Finished the route in {result.time[-1]:.0f} s.")
figure = result.plot_track(title="Otter in a 0.3 m/s current")
north, east = zip(*route, strict=True)
figure.axes[0].plot(east, north, "k+--", linewidth=0.7)
figure.savefig("otter-route.png")
