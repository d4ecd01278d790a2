model Boat "A Nomoto ship in units that Modelica users write, with an event and an assertion"
  parameter Real K(unit = "1/s") = 0.1;
  parameter Real T(unit = "s", min = 0) = 10;
  parameter Real limit(unit = "rad") = 100;
  input Real delta(unit = "deg");
  output Real psi(unit = "rad", start = 0, fixed = true);
  output Real r(unit = "rad/s", start = 0, fixed = true);
  output Real turning(unit = "rad.s-2");
  output Real passed(unit = "s", start = -1, fixed = true) "When the heading passed 0.2 rad";
equation
  der(psi) = r;
  der(r) = turning;
  T * turning + r = K * delta * 0.017453292519943295;
  when psi > 0.2 then
    passed = time;
  end when;
  assert(psi < limit, "The boat has turned too far");
end Boat;
