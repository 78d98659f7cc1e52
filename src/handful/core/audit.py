"""An audit: a random sample of rows that a person labels, from which error is estimated."""

from dataclasses import dataclass, field

FEWEST_AUDITED = 30  # An audit of fewer rows than this says little.


@dataclass(frozen=True)
class Audit:
    """The rows of an audit, each given by its position in the dataset.

    `sample` holds the rows to label. They were drawn from the rows that had a text, except those in
    `before`, which had a label already. `seen` rows were drawn too, but had been labelled with the
    predictions in view. `again` holds the rows of the sample whose answers are asked again.

    `strata` gives each row's stratum, counted from 1. A row with 0, or past the end of `strata`,
    was added after the last draw.
    """

    sample: tuple[int, ...] = ()
    before: tuple[int, ...] = ()
    strata: tuple[int, ...] = field(default=(), repr=False)
    seen: tuple[int, ...] = ()
    again: tuple[int, ...] = ()

    def strata_of(self, rows: int) -> list[int]:
        """Return the stratum of each row. An audit that names no strata was drawn from all rows."""
        strata = self.strata or [int(bool(self.sample))] * rows
        return [*strata[:rows], *[0] * (rows - len(strata))]
