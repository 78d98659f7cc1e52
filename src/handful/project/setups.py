"""What was said of a sheet that has no project, in a form that outlasts the run."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.codebook import Entry
from handful.core.labels import Label
from handful.project.audits import audit_of, offered_codes
from handful.project.project import Project
from handful.project.request import Request
from handful.project.view import View
from handful.storage.project_records import Question
from handful.storage.state_notes import marks_of
from handful.tables.answers import count_predictions
from handful.tables.label_cells import loose_keys


class Setup(NamedTuple):
    question: Question
    entries: Sequence[Entry]
    labels: Sequence[Label]  # all that it had, and so those that its audit is answered under
    former: Sequence[tuple[str, Label]] = ()  # old names, which other files of examples may have


def setups_of(project: Project, views: Mapping[int, View]) -> list[Setup]:
    """Each question's setup, those of the `views` first."""
    setups = []
    for number in dict.fromkeys([*views, *project.questions]):
        codes = project.codebook(number).live
        entries = [Entry(code.label, code.description, code.own) for code in codes if code.declared]
        labels = [c.label for c in offered_codes(project, number).values()]
        if number in views:  # it was labelled under those of an earlier run too
            had = {key for label in labels for key in loose_keys(label)}
            labels += sorted(count_predictions(views[number].sheet.table).keys() - had)
        question = project.questions[number]._replace(step=0, id=0, hints={})
        setups.append(Setup(question, entries, labels, project.codebook(number).former_names))
    return setups


def describe_setups(
    setups: Sequence[Setup], texts: Iterable[str], examples_elsewhere: int
) -> dict[str, Any]:
    return {
        "setups": json.loads(json.dumps(setups)),
        "marks": marks_of(texts),
        "examples_elsewhere": examples_elsewhere,
    }


def for_workbook(description: Mapping[str, Any]) -> str:
    """The JSON for a workbook to hold, without local paths. Empty if there is little to keep."""
    setups = parse_setups(description)
    for setup in setups:
        own = setup.question.options
        assert isinstance(own, dict)
        for name in [name for name in own if Path(str(own[name])).is_absolute()]:
            del own[name]
    is_worth_it = description.get("examples_elsewhere") or any(
        setup.entries or setup.question.options or setup.former for setup in setups
    )
    return json.dumps({**description, "setups": setups}) if is_worth_it else ""


def restore_setups(project: Project, setups: Sequence[Setup], request: Request) -> None:
    """A codebook that is given again takes the remembered one's place, and so do named labels."""
    known = [setup.question for setup in setups]
    asked = {question.name for question in request.questions(known, known[:1])}
    for question, entries, _, former in setups:
        if question.name in asked and request.entries:
            entries = [e for e in entries if (e.description or e.own) and not request.codebook]
        number = project.set_question(question).id
        project.set_codebook(project.codebook(number).with_entries(entries).with_former(former))


def mark_later_labels(project: Project, setups: Sequence[Setup], views: Mapping[int, View]) -> None:
    """A sheet keeps no history. A label came after its audit if no audited row has it, and the
    audit was not drawn under it."""
    audited = {setup.question.name: setup.labels for setup in setups}
    for number, view in views.items():
        book, verdicts = project.codebook(number), project.verdicts(number)
        keys = (view.keys[at] for at in audit_of(project, number, view).sample)
        known = {code for key in keys if key in verdicts for code in verdicts[key].codes or ()}
        labels = audited.get(project.questions[number].name)
        new = set() if labels is None or not known else {*book.codes} - known
        new -= {code.id for code in map(book.find, labels or ()) if code}
        later = project.step + 1
        project.set_codebook(
            book.with_codes(c._replace(born=later * (c.id in new)) for c in book.live)
        )


def parse_setups(description: Mapping[str, Any]) -> list[Setup]:
    return _validator()(description["setups"])


@cache
def _validator() -> Callable[[Any], list[Setup]]:
    from pydantic import TypeAdapter

    return TypeAdapter(list[Setup]).validate_python
