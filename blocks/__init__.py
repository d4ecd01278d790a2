"""What a block is, and the library of blocks."""

from .adaptive import *
from .basic import *
from .block import Block as Block
from .errors import BlockError as BlockError
from .errors import BlocktackleError as BlocktackleError
from .errors import CompileError as CompileError
from .errors import FileError as FileError
from .errors import ParameterError as ParameterError
from .errors import SimulationError as SimulationError
from .errors import UnknownNameError as UnknownNameError
from .errors import WiringError as WiringError
from .external.fmu import *
from .marine import *
from .marine.path_following import *
from .marine.steering import *
from .signals import Signals as Signals
from .variables import Input as Input
from .variables import Offset as Offset
from .variables import Output as Output
from .variables import Parameter as Parameter
from .variables import Period as Period
from .variables import State as State
