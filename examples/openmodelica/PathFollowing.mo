model PathFollowing "A vessel chases a virtual one along a line and round a circle, under the imported CNDSC"
  partial model Hull "M der(nu) + (C(nu) + D) nu = M a, for the model ship Cybership II"
    parameter Real M[3, 3] = [25.8, 0, 0; 0, 33.8, -0.5427; 0, -0.5427, 2.7384];
    parameter Real D[3, 3] = [2, 0, 0; 0, 7, -0.2219; 0, -0.2219, 0.5056];
    parameter Real x0 = 0, y0 = 0;
    Real x(start = x0, fixed = true), y(start = y0, fixed = true), psi(start = 0, fixed = true);
    Real u, v(start = 0, fixed = true), r;
    Real unforced[3] "Accelerations in surge, sway and yaw when a is zero";
  protected
    Real p[3] = M * {u, v, r} "Momentum";
  equation
    M * unforced + {-p[2] * r, p[1] * r, p[2] * u - p[1] * v} + D * {u, v, r} = zeros(3);
    der(x) = u * cos(psi) - v * sin(psi);
    der(y) = u * sin(psi) + v * cos(psi);
    der(psi) = r;
  end Hull;

  model Vessel
    extends Hull(u(start = 0, fixed = true), r(start = 0, fixed = true));
    input Real a[3];
  equation
    der({u, v, r}) = unforced + a;
  end Vessel;

  model VirtualVessel
    extends Hull;
  equation
    u = 1.5;
    r = if time < 100 then 0 else 0.03;
    der(v) = unforced[2];
  end VirtualVessel;

  parameter Real k1 = 1.2 "Gain on the distance to the virtual vessel";
  cndsc_me_FMU controller(k1 = k1);
  Vessel vessel(x0 = -15, y0 = 10);
  VirtualVessel target;
  Real disturbance[3] = {
    0.10 * sin(0.2 * time) + 0.05 * sin(0.7 * time + 1.0),
    0.04 * sin(0.1 * time + 0.5) + 0.02 * sin(0.5 * time + 2.0),
    0.10 * sin(0.3 * time + 1.5) + 0.05 * sin(0.9 * time + 0.3)};
equation
  {controller.x, controller.y, controller.psi} = {vessel.x, vessel.y, vessel.psi};
  {controller.u, controller.v, controller.r} = {vessel.u, vessel.v, vessel.r};
  {controller.x_d, controller.y_d} = {target.x, target.y};
  {controller.x_d_dot, controller.y_d_dot} = der({target.x, target.y});
  vessel.a = {controller.tau_u, 0, controller.tau_r} + disturbance;
end PathFollowing;
