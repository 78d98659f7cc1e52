"""Examples in other files than the sheet, which the user names or the sheet remembers.

Each file joins the sheet's project as a batch, and its labels count as those of another author.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handful.core.answers import Answer, each_label
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.judgements import Judgement, with_answer
from handful.core.notices import note, suppress_notices, warn
from handful.exchange.adding import require_one_label_a_row
from handful.exchange.adding_rows import add_rows
from handful.exchange.locating import project_of
from handful.exchange.opening import open_work, require_options, warn_of_other_options
from handful.exchange.setups import ExampleFile, hash_texts
from handful.exchange.work import Work
from handful.project.audits import import_audit
from handful.project.edits import add_entries
from handful.project.hints import record_hints
from handful.project.project import Project
from handful.project.snapshot import Snapshot, answer_reader
from handful.project.view import View, stored_table
from handful.tables.columns import label_places
from handful.tables.names import name_key
from handful.tables.sheet import Sheet
from handful.tables.stamps import EXAMPLES, NO_STEP, Stamp
from handful.tables.table import Row


def with_examples(work: Work, texts: Path | None = None, adopts: bool = False) -> Work:
    """Add all the examples that the work should learn from, and refuse it if some are missing.

    With `texts`, the work on that sheet is returned, and this one joins its examples. A project's
    file gets the examples only if it `adopts` them.
    """
    path, recognised = work.path, work.recognised
    named = [_open_like(work, file) for file in work.request.examples]
    required = [*named, work] if texts and not recognised.setup.files else named
    for dataset in (dataset for other in required for dataset in other.datasets):
        if not (dataset.view.sheet.label_places or dataset.labels):
            # This raises the error that names the missing column.
            label_places(dataset.view.sheet.table, work.request.reader.label_columns, dataset.kind)
    if unknown := {*recognised.missing}:
        # One message names all that a workbook lacks, its files of examples included.
        if not named and any(not file.path for file in recognised.setup.files):
            unknown.add("add")
        require_options(path, unknown)
    remembered, not_found = _open_remembered_files(work, texts)
    others = [*named, *remembered]
    if texts:
        work, others = _open_like(work, texts, teaches=False), [work, *others]
    work = joined(work, others, adopts)
    # A file is not missing if other files hold its examples by now.
    if missing := [file for file in not_found if not _has_examples(work, file, share=1)]:
        _report_missing(path, missing)
    if not (texts or recognised.setup.questions or project_of(path)):
        _check_against_stamps(work, named)
    setup = work.recognised.setup._replace(files=missing)
    return replace(work, recognised=work.recognised._replace(setup=setup))


def _report_missing(path: Path, missing: Sequence[ExampleFile]) -> None:
    """Refuse a lone sheet whose examples cannot be found, and warn of one that has a project."""
    names = listed(Path(file.path).name or "another file" for file in missing)
    problem = (
        f"{path.name} was labelled from {counted(sum(f.examples for f in missing), 'example')} "
        f"in {names}, and not all of them can be found. Without them, the figures would differ."
    )
    if not project_of(path):
        raise HandfulError(
            f"{problem} Name their file with {option('add')}, or do without by "
            f"{option('forget', True)}."
        )
    warn(f"{problem} Put the file back.")


def _check_against_stamps(work: Work, named: Sequence[Work]) -> None:
    """Compare the examples and options in use with the checksums in the sheet's stamps."""
    checks = work.recognised.values(EXAMPLES)
    if named and checks and work.setup().examples_check not in checks:
        raise HandfulError(
            f"{work.path.name} was labelled from other examples than those in "
            f"{listed(other.path.name for other in named)}, so the figures would differ. Ask its "
            f"sender for the same files, or go on with these by {option('forget', True)}."
        )
    warn_of_other_options(work)


def _open_like(work: Work, path: Path, teaches: bool = True) -> Work:
    """Open another file with the work's questions and codebooks, but with its own layout."""
    request, hints = work.request, work.request.reader.hints
    hints = replace(hints, sheet=None, header_row=None) if teaches else hints
    reader = replace(request.reader, hints=hints)
    request = replace(request, reader=reader, codebook=None, labels=(), examples=(), forget=False)
    like = work.question_setups()[: len(work.views)]
    return open_work(path, replace(request, is_trial=teaches), like, teaches)


def joined(work: Work, others: Sequence[Work], adopts: bool = False) -> Work:
    """Add the rows and labels of the `others` to the work. Where they differ, its own hold."""
    if not others:
        return work
    project = work.project if adopts or not work.project.path else work.project.copy()
    with project.changing("reading the examples"), suppress_notices():
        for other in others:
            datasets = {q: _counterpart(project.questions[q].name, other) for q in work.views}
            keys = _add_rows(project, other, next(iter(datasets.values())), work.dataset)
            for question, dataset in datasets.items():
                _add_answers(project, question, other, dataset, keys)
                require_one_label_a_row(project, project.questions[question], work.views[question])
    return replace(work, project=project, others=[*work.others, *others])


def _open_remembered_files(work: Work, texts: Path | None) -> tuple[list[Work], list[ExampleFile]]:
    """Open the files of examples that the sheet remembers, and also return those not found."""
    in_use = [work.path, project_of(work.path), *work.request.examples, texts]
    skipped = {path.resolve() for path in in_use if path}
    opened, not_found = [], []
    for file in work.recognised.setup.files:
        if other := _open_remembered(work, file, skipped):
            opened.append(other)
            skipped.add(other.path)
            note(
                "As before, learning also from "
                f"{counted(len(other.dataset.labelled), 'labelled row')} in {other.path}. To drop "
                f"them, add {option('forget', True)}."
            )
        elif not (texts and file.path == str(texts.resolve())):
            not_found.append(file)
    return opened, not_found


def _open_remembered(work: Work, file: ExampleFile, skipped: Collection[Path]) -> Work | None:
    """Open the file where it was, or beside the sheet if the two have moved together."""
    if not file.path:
        return None
    reader = replace(work.request.reader, typed_over="drop")
    tolerant = replace(work, request=replace(work.request, reader=reader))
    for path in (Path(file.path), work.path.resolve().with_name(Path(file.path).name or "-")):
        other = None
        if path not in skipped and path.exists():
            # The file's notices were given when it was first read.
            with suppress(HandfulError), suppress_notices():
                other = _open_like(tolerant, path)
        if other and _has_examples(other, file):
            return other
    return None


def _has_examples(work: Work, file: ExampleFile, share: float = 0.5) -> bool:
    """Return whether the work has this share of the file's examples, going by a sample."""
    if not file.marks:  # Release 0.2.0 gave a workbook only their number.
        return len(work.dataset.elsewhere) >= share * file.examples
    texts = hash_texts(row.text for dataset in work.datasets for row in dataset.labelled)
    return len(texts.intersection(file.marks)) >= share * len(file.marks)


def _counterpart(question: str, other: Work) -> Snapshot:
    """Return the other work's dataset for this question, or else its only one."""
    named = [dataset for dataset in other.datasets if dataset.question.name == question]
    if not named and len(other.datasets) > 1:
        raise HandfulError(
            f"{other.path} has the questions {listed(d.question.name for d in other.datasets)}. "
            f"Choose one with {option('label_column')}."
        )
    return (named or other.datasets)[0]


def _add_rows(project: Project, other: Work, theirs: Snapshot, ours: Snapshot) -> dict[str, str]:
    """Add the other's rows, and map each of their keys to its key in the project."""
    judged = other.project.verdicts(theirs.question.id).keys() & other.project.rows.keys()
    keys = [*theirs.ids, *sorted(judged - {*theirs.ids})]
    table = stored_table(other.project, map(other.project.rows.__getitem__, keys))
    old, new = theirs.view.sheet.text_columns, ours.view.sheet.text_columns
    texts = Sheet(table, old).texts if len(old) != len(new) else ()
    left_out = {*map(name_key, [*old, *new]), *project.label_column_keys}
    left_out |= other.project.label_column_keys
    places = [at for at, name in enumerate(table.columns) if name_key(name) not in left_out]
    columns = [*new, *(table.columns[at] for at in places)]
    if not texts:
        places = [*map(table.columns.index, old), *places]
    rows = [Row(row.number, [row.cells[at] for at in places]) for row in table.rows]
    if texts:  # The files have different numbers of text columns, so the first gets the whole text.
        blanks = [None] * (len(new) - 1)
        pairs = zip(texts, rows, strict=True)
        rows = [Row(row.number, [text, *blanks, *row.cells]) for text, row in pairs]
    sheet = Sheet(replace(table, name=str(other.path), columns=columns, rows=rows), new)
    stamps = [Stamp(key, NO_STEP, "") for key in keys]
    return dict(zip(keys, add_rows(project, sheet, (), stamps, "examples").keys, strict=True))


def _add_answers(
    project: Project, question: int, other: Work, theirs: Snapshot, keys: Mapping[str, str]
) -> None:
    """Record the other's codebook, audit, hints and answers, where they are new or have changed."""
    old_book = project.codebook(question)
    names = {name for code in old_book.codes.values() for name in (str(code.label), *code.former)}
    setup = other.question_setups()[[*other.views].index(theirs.question.id)]
    add_entries(
        project, question, [entry for entry in setup.entries if str(entry.label) not in names]
    )
    view = View(theirs.view.sheet, [keys[key] for key in theirs.ids])
    import_audit(project, question, view, theirs.audit)

    changed = [*_changed_answers(project, question, other, theirs, keys)]
    labels = (label for _, answer in changed for label in each_label(answer))
    book = project.codebook(question).with_typed(labels, touches_audit=False)
    book = book.with_codes(c._replace(born=0) for c in book.live if c.id not in old_book.codes)
    project.set_codebook(book)
    for judgement, answer in changed:
        codes = [book.require(label, former=True).id for label in each_label(answer)]
        project.record([with_answer(judgement, codes, answer)])

    rows = zip(view.keys, theirs.texts, strict=True) if theirs.hints else ()
    hints = {key: theirs.hints[text] for key, text in rows if text in theirs.hints}
    hints = {key: hint for key, hint in hints.items() if key not in project.hints[question]}
    record_hints(project, book, hints, "")


def _changed_answers(
    project: Project, question: int, other: Work, theirs: Snapshot, keys: Mapping[str, str]
) -> Iterator[tuple[Judgement, Answer | None]]:
    """Yield each of the other's answers that the project lacks, with a judgement to carry it."""
    author, step = other.path.stem, project.step
    sample = {key for draw in project.draws[question] for key in draw.sample}
    again = {theirs.ids[at] for at in theirs.audit.again}
    answer_of = answer_reader(other.project, theirs.question.id)
    for their_key, verdict in other.project.verdicts(theirs.question.id).items():
        if (key := keys.get(their_key)) is None:
            continue
        answer = None if verdict.codes is None else answer_of(verdict.codes, verdict.details)
        signature = _signature(answer)
        log = project.judgements[question].get(key, ())
        if signature == next((j.cell for j in reversed(log) if j.author == author), ""):
            continue
        judgement = Judgement(step, question, key, None, author, "imported", False, step)
        judgement = judgement._replace(
            source=other.path.name, cell=signature, selection=verdict.selection
        )
        if key in sample and their_key not in again and verdict.selection in ("random", "unknown"):
            judgement = judgement._replace(how="blind", selection="random")
        yield judgement, answer


def _signature(answer: Answer | None) -> str:
    """Hash an answer with its tones and passages, so that a change in the file is noticed."""
    if answer is None:
        return ""
    return text_key("; ".join(map(str, answer.written())) or "none")[:6].hex()
