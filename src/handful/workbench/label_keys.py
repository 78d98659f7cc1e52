"""The number key of each label. It never moves to another label while that one lasts."""

from collections.abc import Sequence
from operator import attrgetter

from handful.core.codebook import Codebook

_KEYS = 9


def number_keys(codebook: Codebook) -> dict[int, int]:
    """Map codes' ids to their keys.

    The oldest labels have them. When one is deleted or merged, its key goes to the oldest label
    that has none, so no other key changes.
    """
    codes = sorted(codebook.codes.values(), key=attrgetter("id"))
    keys = {code.id: key for key, code in enumerate(codes[:_KEYS], 1)}
    waiting = [code.id for code in codes[_KEYS:]]
    retired: Sequence[int] = [c.id for c in sorted(codes, key=attrgetter("retired")) if c.retired]
    for code in retired:
        if code in waiting:
            waiting.remove(code)
        elif (key := keys.pop(code)) and waiting:
            keys[waiting.pop(0)] = key
    return keys
