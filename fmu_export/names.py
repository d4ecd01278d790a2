"""Users' names and words in the forms that hosts and file formats can take."""

import re
import unicodedata
from collections.abc import Container

_MODELICA = """algorithm and annotation block break class connect connector constant constrainedby der discrete each
else elseif elsewhen encapsulated end enumeration equation expandable extends external false final flow for function
if import impure in initial inner input loop model not operator or outer output package parameter partial protected
public pure record redeclare replaceable return stream then true type when while within
time Boolean Clock ExternalObject Integer Modelica Real String change noEvent pre reinit size terminal terminate"""

# OpenModelica declares these beside the variables of an FMU that it imports.
_IMPORTER = re.compile(
    r"fmi2me|fmi2Functions|FMI2ModelExchange|fmi_(x|x_new|z|z_positive|input_.*)|fmuWorkingDir|logLevel|debugLogging"
    r"|numberOf(ContinuousStates|EventIndicators)|(real|integer|boolean|string)(Event)?InputVariables|nextEventTime"
    r"|flow(StartTime|Time|EnterInitialization|Initialized|ParamsStart|InitInputs|StatesInputs)|callEventUpdate"
    r"|newStatesAvailable|triggerDSSEvent"
)
_RESERVED = frozenset(_MODELICA.split())
_WINDOWS_FILES = re.compile(r"con|prn|aux|nul|(com|lpt)\d|ucrtbase", re.IGNORECASE)
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Names:
    """Hands out names that stay unique when a host turns their punctuation into underscores."""

    def __init__(self, paths: Container[str]) -> None:
        self._paths = paths  # a name that had to change never takes one of these from its owner
        self._taken: set[str] = set()

    def claim(self, path: str, suffix: str, *, dotted: bool) -> str:
        """A new name as near to `path` and `suffix` as hosts allow."""
        wanted = (".".join(map(identifier, path.split("."))) if dotted else identifier(path)) + suffix
        flat = _flattened(wanted)
        if flat in _RESERVED or _IMPORTER.fullmatch(flat):
            wanted = f"v_{wanted}" if flat.startswith("fmi_input_") else f"{wanted}_"
        name, count = wanted, 1
        while self._taken & _flat_forms(name) or (name != path and name in self._paths):
            count += 1
            name = f"{wanted}_{count}"
        self._taken |= _flat_forms(name)
        return name


def identifier(name: str) -> str:
    """A C identifier. Accents are dropped and Greek letters spelt out."""
    letters = _NOT_ASCII.sub(lambda letter: _spelt(letter[0]), unicodedata.normalize("NFKD", name))
    plain = re.sub(r"[^A-Za-z0-9_]+", "_", letters)
    return plain if plain[:1].isalpha() else f"v{plain}"


def model_identifier(title: str) -> str:
    """The name of the libraries, and the prefix of the functions in the sources."""
    name = identifier(title)[:64]
    return f"{name}_" if _WINDOWS_FILES.fullmatch(name) else name


def one_line(text: str) -> str:
    """Text without the characters that XML cannot hold."""
    return " ".join(_NOT_IN_XML.sub(" ", text).split())


def _spelt(letter: str) -> str:
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, "")):
        word = greek[2].lower().replace("lamda", "lambda")
        return word if greek[1] == "SMALL" else word.title()
    return "" if unicodedata.combining(letter) else letter


def _flat_forms(name: str) -> set[str]:
    return {_flattened(name), _flattened(f"der({name})")}


def _flattened(name: str) -> str:
    return re.sub(r"\W", "_", name)
