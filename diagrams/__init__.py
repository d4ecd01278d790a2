"""Wire blocks into diagrams, and run them."""

from .analysis import *
from .coupling import CouplingCheck as CouplingCheck
from .coupling import check_coupling as check_coupling
from .diagram import Diagram as Diagram
from .digital import sampled as sampled
from .simulation.result import Result as Result
from .simulation.simulate import simulate as simulate
from .simulation.stepping import Simulation as Simulation
from .sweeps import *
