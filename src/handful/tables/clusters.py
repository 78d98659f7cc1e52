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
_FEWEST_NAMED, _FEWEST_UNNAMED, _LEAST_SHARED = 8, 20, 0.1


def is_cluster(name: str, cells: Sequence[str]) -> bool:
    """It has many values that repeat, and a name, a code or an order that marks them as units."""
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
    """Number the clusters. A row with an empty cell is one by itself."""
    numbers: dict[str | int, int] = {}
    keys = (cell or place for place, cell in enumerate(cells))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
