"""The class balance: what share of the texts has each label."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.examples import Examples
from handful.core.labels import Label

# What a user asks for: "learn", "equal", or the shares of some labels.
AskedBalance = str | Mapping[Label, float]
_ROUNDING = 0.02  # The shares may add up to this far from 1, as 33% three times does.
_PAIR = re.compile(r"\s*([^=\s][^=]*?)\s*=\s*(-?\d*[.,]?\d+)\s*(%?)\s*(?:[,;]\s*|$)")
_TWICE = "The class balance names a label twice. Give each one share."


@dataclass(frozen=True)
class Balance:
    """The share of each label, in the order of the labels, and where the shares came from."""

    source: Literal["learned", "stated", "equal"]
    shares: Sequence[float]


def parse_balance(typed: Sequence[str] | None) -> AskedBalance | None:
    """Parse a typed class balance: "learn", "equal", or pairs such as "ham=0.9, spam=10%"."""
    if not typed:
        return None
    if len(typed) == 1 and typed[0].strip().lower() in ("learn", "equal"):
        return typed[0].strip().lower()
    shares: dict[Label, float] = {}
    for text in typed:
        if not text.strip() or _PAIR.sub("", text):
            raise HandfulError(
                f"The class balance is {quoted(text)}. Give learn, equal, or labels with their "
                'shares, such as "ham=90%, spam=10%".'
            )
        for label, number, percent in _PAIR.findall(text):
            if label in shares:
                raise HandfulError(_TWICE)
            shares[label] = float(number.replace(",", ".")) / (100 if percent else 1)
    return shares


def fixed_balance(asked: AskedBalance, examples: Examples) -> Balance | None:
    """Check the balance that a user asked for, and return it, or None if it is to be learned.

    Labels that are not named divide the rest equally.
    """
    count = len(examples.labels)
    if isinstance(asked, str) and asked in ("learn", "equal"):
        return None if asked == "learn" else Balance("equal", [1 / count] * count)
    if not isinstance(asked, Mapping) or not asked:
        raise HandfulError(
            f'The class balance is {asked!r}. Give "learn", "equal", or a share for each label.'
        )
    if not examples.kind.is_single:
        raise HandfulError(
            f"With several labels a row, the labels have no shares. Leave out {option('balance')}."
        )
    stated = {
        examples.place_of(label): _checked_share(label, share) for label, share in asked.items()
    }
    if len(stated) < len(asked):
        raise HandfulError(_TWICE)
    rest = [label for at, label in enumerate(examples.labels) if at not in stated]
    total = sum(stated.values())
    if rest and total > 1 - 1e-9:
        raise HandfulError(
            f"The stated shares add up to {total:.0%}, which leaves nothing for {listed(rest)}. "
            "Lower them."
        )
    if not rest and round(abs(total - 1), 9) > _ROUNDING:
        raise HandfulError(f"The stated shares add up to {total:.0%}. Make them add up to 100%.")
    shares = [stated[at] if at in stated else (1 - total) / len(rest) for at in range(count)]
    return Balance("stated", [share / math.fsum(shares) for share in shares])


def _checked_share(label: Label, share: object) -> float:
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise HandfulError(
            f"The share of {quoted(str(label))} is {share!r}. Give a number above 0 and below 1, "
            "such as 0.6. On the command line, 60% will do too."
        )
    return float(share)
