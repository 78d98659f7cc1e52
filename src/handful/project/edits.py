"""What a person does to a project directly. Call each within `Project.changing`."""

from collections.abc import Mapping, Sequence

from handful.core.answers import Answer, each_label
from handful.core.codebook import Code, Entry
from handful.core.errors import HandfulError
from handful.core.examples import Selection
from handful.core.judgements import OWNER, How, Judgement, with_answer
from handful.core.labels import Label, child_of, under
from handful.core.notices import note
from handful.core.sampling import Sampler
from handful.core.tones import with_mappings
from handful.project.audits import last_stratum, record_audit
from handful.project.project import Project
from handful.project.snapshot import Snapshot


def set_labels(
    project: Project,
    dataset: Snapshot,
    answers: Mapping[str, Answer | None],
    how: How = "typed",
    selection: Selection = "unknown",
) -> None:
    """Record a person's answers, by the rows' keys. A name that is new makes a label."""
    question, waiting, step = dataset.question, {*dataset.waiting}, project.step
    for key, answer in answers.items():
        place, book = dataset.view.place_of(key), project.codebook(question.id)
        is_blind = answer is not None and (how == "blind" or place in waiting)
        ids = list[int]()
        for label in each_label(answer):
            if (code := book.find(label)) is None:
                label = book.spell(label)
                book = book.with_new([label], born=0 if is_blind else step)
            ids.append((code or book.require(label)).id)
        if answer and question.kind.is_single and len({*ids}) != 1:
            raise HandfulError("A row takes one label. To give several, say so under Data.")
        project.set_codebook(book)
        made = Judgement(step, question.id, key, None, OWNER, how, True, step, selection=selection)
        made = with_answer(
            made, ids, answer and _with_earlier_details(answer, dataset.answers[place])
        )
        project.record([made._replace(how="blind", selection="random") if is_blind else made])


def _with_earlier_details(answer: Answer, earlier: Answer | None) -> Answer:
    """A label that stays on its row keeps its tone and its passage, unless it is given others."""
    return with_mappings(answer, earlier.tones, earlier.passages) if earlier else answer


def skip(project: Project, dataset: Snapshot, key: str) -> None:
    dataset.view.place_of(key)
    project.record([Judgement(project.step, dataset.question.id, key, None, how="skipped")])


def draw_audit(project: Project, dataset: Snapshot, count: int, seed: int = 0) -> None:
    question = dataset.question.id
    audit = Sampler(dataset, question, seed).extend(dataset, count, last_stratum(project, question))
    record_audit(project, question, dataset.ids, dataset.audit, audit)


def keep_audit_answers(project: Project, dataset: Snapshot) -> None:
    """The person says that no label which came later applies to an audited row."""
    book = project.codebook(dataset.question.id)
    project.set_codebook(book.with_codes(code._replace(born=0) for code in book.live))
    if not project.path:  # a lone sheet's marks are all that says which answers were blind
        kept = {dataset.ids[at]: y for at in dataset.audit.again if (y := dataset.answers[at])}
        set_labels(project, dataset, kept, "blind")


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
