model Steering "The boat follows a weaving heading under the imported NSMC"
  parameter Real gamma = 5 "Slope of the sliding surface";
  nsmc_me_FMU controller(gamma = gamma);
  Ship ship;
equation
  controller.psi_d = 0.5 * sin(0.2 * time);
  controller.psi_d_dot = 0.1 * cos(0.2 * time);
  controller.psi_d_ddot = -0.02 * sin(0.2 * time);
  controller.psi = ship.psi;
  controller.r = ship.r;
  ship.delta = controller.delta;
end Steering;
