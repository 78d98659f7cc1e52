"""What a person does to a project directly. Call each within `Project.changing`."""

from collections.abc import Mapping, Sequence

from handful.core.audit import extend_audit
from handful.core.codebook import Code, Entry
from handful.core.errors import HandfulError
from handful.core.judgements import How, Judgement
from handful.core.labels import Label, child_of, under
from handful.core.notices import note
from handful.project.audits import last_stratum, record_audit
from handful.project.project import Project
from handful.project.snapshot import Snapshot


def set_labels(
    project: Project,
    now: Snapshot,
    answers: Mapping[str, Sequence[Label] | None],
    how: How = "typed",
) -> None:
    """Record a person's answers, by the rows' keys. A name that is new makes a label."""
    question, waiting = now.question, {*now.waiting}
    for key, answer in answers.items():
        place, book = now.view.place_of(key), project.codebook(question.id)
        is_blind, codes = how == "blind" or place in waiting, list[int]()
        for label in answer or ():
            if (code := book.find(label)) is None:
                label = book.spell(label)
                book = book.with_new([label], born=0 if is_blind else project.step)
            codes.append((code or book.require(label)).id)
        own = None if answer is None else [*dict.fromkeys(codes)]
        if own is not None and len(own) != 1 and not question.multi_label:
            raise HandfulError("A row takes one label. To give several, say so under Project.")
        project.set_codebook(book)
        made = Judgement(project.step, question.id, key, own, overrules=True, basis=project.step)
        project.record([made._replace(how="blind" if is_blind and own is not None else how)])


def skip(project: Project, now: Snapshot, key: str) -> None:
    now.view.place_of(key)
    project.record([Judgement(project.step, now.question.id, key, None, how="skipped")])


def draw_audit(project: Project, now: Snapshot, count: int, seed: int = 0) -> None:
    question, batches = now.question.id, [project.rows[key].batch for key in now.view.keys]
    last = last_stratum(project, question)
    audit = extend_audit(now.audit, now.texts, now.answers, count, seed, batches, last, True)
    record_audit(project, question, now.view, audit)


def keep_audit_answers(project: Project, question: int) -> None:
    """The person says that no label which came later applies to an audited row."""
    book = project.codebook(question)
    project.set_codebook(book.with_codes(code._replace(born=0) for code in book.live))


def add_entries(project: Project, question: int, entries: Sequence[Entry]) -> None:
    """Take in a user's codebook. What it said before, and was changed since, stays changed."""
    book = project.codebook(question)
    codes = (r for r in project.log if isinstance(r, Code) and r.question == question)
    said = {(code.id, code.description) for code in codes if entries}

    def update(entry: Entry) -> Entry:
        if (code := book.find(entry.label, former=True)) is None:
            return entry._replace(label=book.spell(entry.label))
        is_old = code.description and (code.id, entry.description) in said
        return Entry(code.label, "" if is_old else entry.description, entry.own)

    kept = (e for e in entries if not _was_split(book.find(e.label)))
    project.set_codebook(book.with_entries([*map(update, kept)]))


def describe(project: Project, question: int, descriptions: Mapping[Label, str | None]) -> None:
    """Set descriptions. A name that is new makes a label, and None leaves one as it is."""
    book, changed = project.codebook(question), dict[int, Code]()
    for label, text in descriptions.items():
        if book.find(label) is None:
            book = book.with_new([label := book.spell(label)], born=project.step)
        code = changed.get((code := book.require(label)).id, code)
        text = code.description if text is None else text.strip()
        changed[code.id] = code._replace(description=text, declared=True)
    project.set_codebook(book.with_codes(changed.values()))


def rename(project: Project, question: int, pairs: Sequence[tuple[Label, Label | None]]) -> None:
    """Rename labels: a name in use merges, and None deletes. A child keeps its parent."""
    book = project.codebook(question)
    named = [(old, None if new is None else book.new_name(old, new)) for old, new in pairs]
    project.set_codebook(renamed := book.rename(named))
    for code in book.live:
        if into := renamed.codes[code.id].successor:
            note(f'"{code.label}" is now merged into "{renamed.codes[into].label}".')


def merge(project: Project, question: int, pairs: Sequence[tuple[Label, Label]]) -> None:
    book = project.codebook(question)
    rename(project, question, [(old, book.require(into).label) for old, into in pairs])


def move(project: Project, question: int, pairs: Sequence[tuple[Label, str]]) -> None:
    """Each label goes under a parent, or to the top if that is empty."""
    book = project.codebook(question)
    new = (under(parent.strip(), child_of(book.require(old).label)) for old, parent in pairs)
    moves = zip((old for old, _ in pairs), map(book.spell, new), strict=True)
    project.set_codebook(book.rename([*moves]))


def split(project: Project, question: int, label: Label, parts: Sequence[Label]) -> None:
    project.set_codebook(project.codebook(question).split(label, parts))


def _was_split(code: Code | None) -> bool:
    return bool(code and code.split and not code.declared)
