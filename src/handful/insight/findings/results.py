"""The findings of one sheet, as users get them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError
from handful.core.notes import note_written
from handful.core.privacy import as_private_as_inputs
from handful.insight.counting.counts import Counts
from handful.insight.findings.finding import Finding, Subject
from handful.tables.frames import data_frame
from handful.tables.table import Joined, Table

_FORMATS = (".html", ".htm", ".json", ".xlsx")


@dataclass(frozen=True, repr=False)
class Findings:
    """`findings` holds the common labels, and then the differences and trends by importance.

    `counts` has every label's share, and `breakdowns` the same by each column. Those `in_time`
    hold periods, and those `compared` had rows enough. Unless the figures are corrected,
    `rows_to_check` says how large an audit they need. `method` says how they were made. `cautions`
    are the `notices` that are for any reader, since they name no option.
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
    method: Mapping[str, str]
    notices: tuple[str, ...]
    cautions: tuple[str, ...]
    _mode: int = 0o777  # the widest permissions that a file with its quotes may have

    @property
    def statements(self) -> list[Finding | Subject]:
        return [*self.findings, *self.new_subjects]

    @property
    def level(self) -> list[str]:
        """The columns that were compared, and by which no label's share clearly differs."""
        return [name for name in self.compared if all(f.column != name for f in self.findings)]

    def __repr__(self) -> str:
        return "\n".join(each.text for each in self.statements)

    def _repr_html_(self) -> str:
        style = "width:100%;height:40em;border:0"
        page = escape(self.to_html())
        return f'<iframe title="Findings" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def to_html(self) -> str:
        from handful.insight.findings.page import findings_page

        return findings_page(self)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mode"} | {
            "findings": [*map(asdict, self.findings)],
            "new_subjects": [*map(asdict, self.new_subjects)],
            "counts": self.counts.to_json(),
            "breakdowns": {name: counts.to_json() for name, counts in self.breakdowns.items()},
        }

    def to_frame(self) -> Any:
        """The findings as a pandas data frame, with the notices in its `attrs`."""
        return self._frame(table_of(self.findings, Finding))

    def to_frames(self) -> dict[str, Any]:
        """The `findings`, `new_subjects` and `shares`, and the shares `by` each column."""
        return {
            "findings": self.to_frame(),
            "new_subjects": self._frame(table_of(self.new_subjects, Subject)),
            "shares": self.counts.to_frame(),
            **{f"by {name}": counts.to_frame() for name, counts in self.breakdowns.items()},
        }

    def save(self, path: str | PathLike[str]) -> None:
        """As a page, as JSON or as a workbook, by the name's ending."""
        from handful.insight.findings.workbook import write_workbook

        ending = require_format(path := Path(path))
        with as_private_as_inputs(self._mode), replacing_file(path) as draft:
            if ending == ".xlsx":
                write_workbook(self, draft)
            else:
                text = json.dumps(self.to_json(), indent=2) if ending == ".json" else self.to_html()
                draft.write_text(text + "\n", encoding="utf-8")
        note_written(path, is_copy=True)

    def _frame(self, table: Table) -> Any:
        frame = data_frame(table)
        frame.attrs["notices"] = [self.counts.basis, *self.notices]
        return frame


def require_format(path: Path) -> str:
    if (ending := path.suffix.lower()) not in _FORMATS:
        raise HandfulError(f"Cannot write {path}. End its name in .html, .json or .xlsx.")
    return ending


def table_of(records: Sequence[Any], kind: type) -> Table:
    """Findings or subjects, with their quotes' texts in one cell."""
    names = [each.name for each in fields(kind) if not each.name.endswith(("groups", "places"))]

    def cell(value: Any) -> Any:
        if not isinstance(value, tuple):
            return value
        return Joined(each if isinstance(each, str) else each.text for each in value)

    return Table.of("findings", names, ([cell(vars(r)[name]) for name in names] for r in records))
