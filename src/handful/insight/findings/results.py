"""The findings of one sheet, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from handful.insight.counting.counts import Counts
from handful.insight.findings.accuracy import AuditCheck
from handful.insight.findings.finding import Finding, Kind, Subject
from handful.insight.findings.score import ScoreSummary


@dataclass(frozen=True, repr=False)
class Results:
    """A sheet's findings, with the counts that they rest on.

    `findings` holds the common labels, the differences and trends by importance, and then the
    drivers of any `score`.

    `counts` has every label's share, and `breakdowns` the same by each column. Those `in_time`
    hold periods, and those `compared` had rows enough. Unless the figures are corrected,
    `rows_to_check` says how many more answers their audit needs. `method` says how they were made,
    and `audit` how well the model agrees with a person. `cautions` are the `notices` that are for
    any reader, since they name no option, and `remarks` are the others without their advice.
    Rows with the same `cluster` count as one of the `units`.
    """

    title: str
    findings: tuple[Finding, ...]
    new_subjects: tuple[Subject, ...]
    counts: Counts
    breakdowns: Mapping[str, Counts]
    in_time: tuple[str, ...]
    compared: tuple[str, ...]
    corrected: bool
    rows_to_check: int
    notices: tuple[str, ...]
    cautions: tuple[str, ...]
    score: ScoreSummary | None
    cluster: str | None
    units: int
    audit: AuditCheck | None
    labelled: int  # how many rows of the whole sheet people labelled
    multi_label: bool
    noun: str  # what the rows are called, such as "reviews"
    method: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    @property
    def statements(self) -> list[Finding | Subject]:
        """The findings that are clear, and the new subjects."""
        return [*(finding for finding in self.findings if finding.is_clear), *self.new_subjects]

    @property
    def level(self) -> list[str]:
        """The columns that were compared, and by which no label's share clearly differs."""
        return [name for name in self.compared if all(f.column != name for f in self.findings)]

    def of_kind(self, *kinds: Kind) -> Sequence[Finding]:
        return [finding for finding in self.findings if finding.kind in kinds]

    def __repr__(self) -> str:
        return "\n".join(each.text for each in self.statements)
