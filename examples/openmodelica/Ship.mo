model Ship "Norrbin's steering model of a small boat in waves, which slows from 7 to 5 knots at 10 s"
  input Real delta(unit = "rad", start = 0) "Rudder angle";
  output Real psi(unit = "rad", start = 0, fixed = true) "Heading";
  output Real r(unit = "rad/s", start = 0, fixed = true) "Yaw rate";
protected
  Boolean slow = time >= 10;
  Real K = if slow then 0.266 else 0.366;
  Real T = if slow then 0.29 else 0.24;
  Real alpha = if slow then 0.4 else 0.35;
  Real beta = if slow then 0.35 else 0.3;
equation
  der(psi) = r;
  der(r) = K / T * (delta - alpha * r - beta * r ^ 3) + 0.2 * sin(time);
end Ship;
