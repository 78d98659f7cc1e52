"""An audit: a random sample of rows that a person labels, from which error is estimated."""

from dataclasses import dataclass, field

FEWEST_AUDITED = 30  # rows, below which an audit says little


@dataclass(frozen=True)
class Audit:
    """`sample` holds the places of the rows to label. It was drawn from the rows that had a text,
    but for those in `before`, which had a label then.

    `strata` numbers, for each row, the sample that speaks for it. A row with 0, or past its end,
    came later. `seen` rows were drawn too, but had been labelled with the predictions in view.
    `again` holds the rows of the sample whose answers are asked again.
    """

    sample: tuple[int, ...] = ()
    before: tuple[int, ...] = ()
    strata: tuple[int, ...] = field(default=(), repr=False)
    seen: tuple[int, ...] = ()
    again: tuple[int, ...] = ()

    def strata_of(self, rows: int) -> list[int]:
        """Each row's stratum. An audit that names no strata is of all rows."""
        strata = self.strata or [int(bool(self.sample))] * rows
        return [*strata[:rows], *[0] * (rows - len(strata))]
