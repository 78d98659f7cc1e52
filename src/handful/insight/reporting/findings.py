"""The findings of one sheet, in the form that users get them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError
from handful.core.notes import note_written
from handful.core.privacy import as_private_as_inputs
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.results import Results
from handful.insight.reporting.composing import compose
from handful.tables.frames import data_frame
from handful.tables.table import Joined, Table

_FORMATS = (".html", ".htm", ".pptx", ".xlsx", ".json")


@dataclass(frozen=True, repr=False)
class Findings(Results):
    """A sheet's `Results`, which can be saved as a page, slides, a workbook or JSON."""

    _mode: int = field(default=0o777)  # the widest permissions that a file with its quotes may have

    def _repr_html_(self) -> str:
        style = "width:100%;height:40em;border:0"
        page = escape(self.to_html())
        return f'<iframe title="Findings" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def to_html(self) -> str:
        from handful.insight.reporting.page import report_page

        return report_page(compose(self))

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Results)} | {
            "findings": [*map(asdict, self.findings)],
            "new_subjects": [*map(asdict, self.new_subjects)],
            "counts": self.counts.to_json(),
            "breakdowns": {name: counts.to_json() for name, counts in self.breakdowns.items()},
            "score": self.score and asdict(self.score),
            "audit": self.audit and asdict(self.audit),
        }

    def to_frame(self) -> Any:
        """Return the findings as a pandas data frame, with the notices in its `attrs`."""
        return self._frame(_table_of(self.findings, Finding))

    def to_frames(self) -> dict[str, Any]:
        """Return frames of the `findings`, `new_subjects`, `shares`, and shares `by` a column."""
        return {
            "findings": self.to_frame(),
            "new_subjects": self._frame(_table_of(self.new_subjects, Subject)),
            "shares": self.counts.to_frame(),
            **{f"by {name}": counts.to_frame() for name, counts in self.breakdowns.items()},
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Save a page, slides, a workbook or JSON, according to the name's ending."""
        ending = require_format(path := Path(path))
        with as_private_as_inputs(self._mode), replacing_file(path) as draft:
            if ending == ".pptx":
                from handful.insight.reporting.slides import write_slides

                write_slides(compose(self), draft)
            elif ending == ".xlsx":
                from handful.insight.reporting.workbook import write_workbook

                write_workbook(compose(self), self, draft)
            else:
                text = json.dumps(self.to_json(), indent=2) if ending == ".json" else self.to_html()
                draft.write_text(text + "\n", encoding="utf-8")
        note_written(path, is_copy=True)

    def _frame(self, table: Table) -> Any:
        frame = data_frame(table)
        frame.attrs["notices"] = [self.counts.basis, *self.notices]
        return frame


def require_format(path: Path) -> str:
    """Return a path's ending, or raise an error if findings cannot be saved under it."""
    if (ending := path.suffix.lower()) not in _FORMATS:
        raise HandfulError(f"Cannot write {path}. End its name in .html, .pptx, .xlsx or .json.")
    return ending


def _table_of(records: Sequence[Any], kind: type) -> Table:
    """Tabulate findings or subjects, each with the texts of its quotes in one cell."""
    left_out = ("groups", "other_groups", "places", "headline", "detail")
    names = [each.name for each in fields(kind) if each.name not in left_out]

    def cell(value: Any) -> Any:
        if not isinstance(value, tuple):
            return value
        return Joined(each if isinstance(each, str) else each.text for each in value)

    return Table.of("findings", names, ([cell(vars(r)[name]) for name in names] for r in records))
