"""Reading a number as people write one."""

import math
import re

# As in 1,200.50 and 1.200,50. A lone point, as in 1.200, is a decimal point.
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})")


def read_number(text: str) -> float | None:
    """Return the finite number that a cell holds, with any decimal comma or grouped thousands."""
    text = text.strip()
    if _COMMA_GROUPS.fullmatch(text):
        text = text.replace(",", "")
    elif _POINT_GROUPS.fullmatch(text):
        text = text.replace(".", "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
