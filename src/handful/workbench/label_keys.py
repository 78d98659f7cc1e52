"""The keys 1 to 9 that give labels. A label keeps its key for as long as it exists."""

from operator import attrgetter

from handful.core.codebook import Codebook

_KEYS = 9


def number_keys(codebook: Codebook) -> dict[int, int]:
    """Map the id of each label that has a number key to that key.

    The oldest labels have the keys. When one is deleted or merged, its key goes to the oldest label
    that has none, so no other key changes.
    """
    codes = sorted(codebook.codes.values(), key=attrgetter("id"))
    keys = {code.id: key for key, code in enumerate(codes[:_KEYS], 1)}
    keyless = [code.id for code in codes[_KEYS:]]
    retired = sorted((code for code in codes if code.retired), key=attrgetter("retired"))
    for code in retired:
        if code.id in keyless:
            keyless.remove(code.id)
        else:
            key = keys.pop(code.id)
            if keyless:
                keys[keyless.pop(0)] = key
    return keys
