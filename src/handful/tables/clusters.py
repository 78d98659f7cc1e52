"""Finding the column that says which rows belong together, such as one respondent's."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from handful.core.arrays import Indices
from handful.tables.names import match_id_name, name_key

_UNITS = re.compile(
    r"respondent|participant|interview|transcript|session|conversation|thread|household|speaker"
    r"|panel+ist|focus group|cluster|befragte|teilnehm|répondant|entretien|entrevista|encuestado"
    r"|^(user|customer|patient|guest|author|reviewer|person|student|member|case|ticket|doc(ument)?"
    r"|file|call|chat)( ?(name|no|nr|number))?$"
)
# A column needs this many distinct values if its name suggests a unit, and more if it does not.
_FEWEST_NAMED, _FEWEST_UNNAMED = 8, 20
_LEAST_SHARED = 0.1  # the share of the filled cells that must repeat an earlier value


def is_cluster(name: str, cells: Sequence[str]) -> bool:
    """Return whether a column says which rows belong together.

    It must have many values that repeat. Its name must suggest a unit or an id, or else its values
    must look like codes or each lie in one unbroken run of rows.
    """
    filled = [*filter(None, cells)]
    values = {*filled}
    if len(filled) < len(cells) / 2 or len(values) > (1 - _LEAST_SHARED) * len(filled):
        return False
    if _UNITS.search(name_key(name)) or match_id_name(name):
        return len(values) >= _FEWEST_NAMED
    are_codes = all(re.fullmatch(r"\D{1,20}\d+\S{0,6}", value) for value in values)
    are_together = sum(1 for _ in groupby(filled)) == len(values)
    return len(values) >= _FEWEST_UNNAMED and (are_codes or are_together)


def cluster_codes(cells: Sequence[str]) -> Indices:
    """Return each row's cluster number. A row with an empty cell is a cluster by itself."""
    numbers: dict[str | int, int] = {}
    keys = (cell or place for place, cell in enumerate(cells))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
