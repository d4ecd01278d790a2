"""Python values as C initialisers."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


def array(element: str, values: Iterable[Any]) -> str:
    """A pointer to constant elements, or null if there are none."""
    items = ", ".join(map(str, values))
    return f"(const {element}[]){{{items}}}" if items else "0"


def definition(name: str, fields: Mapping[str, Any]) -> str:
    """An exported constant struct. `name` is its type and then its name."""
    members = "".join(f"    .{field} = {value},\n" for field, value in fields.items())
    return f"\nBT_API const {name} = {{\n{members}}};\n"


def band(dependencies: Any) -> tuple[str, int]:
    """A `Band` for a sparsity pattern, narrowed by reverse Cuthill-McKee, and the cost of its LU."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = dependencies.shape[0]
    order = reverse_cuthill_mckee(dependencies) if size else np.zeros(0, dtype=int)
    place = np.argsort(order)
    rows, columns = dependencies.nonzero()
    below, above = (int(np.max(sign * (place[rows] - place[columns]), initial=0)) for sign in (1, -1))
    cost = size * (below + 1) * (below + above + 1)
    return f"{{{size}, {below}, {above}, {array('int32_t', order)}}}", cost
