"""The changes that a person makes to a project directly.

Call each function within `Project.changing`.
"""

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
    """Record a person's answers, by the rows' keys, and add any new label to the codebook."""
    question, waiting, step = dataset.question, {*dataset.waiting}, project.step
    for key, answer in answers.items():
        place, book = dataset.view.place_of(key), project.codebook(question.id)
        is_blind = answer is not None and (how == "blind" or place in waiting)
        ids = list[int]()
        for label in each_label(answer):
            if book.find(label) is None:
                label = book.spell(label)
                book = book.with_new([label], born=0 if is_blind else step)
            ids.append(book.require(label).id)
        if answer and question.kind.is_single and len({*ids}) != 1:
            raise HandfulError("A row takes one label. To give several, say so under Data.")
        project.set_codebook(book)
        judgement = Judgement(
            step, question.id, key, None, OWNER, how, True, step, selection=selection
        )
        if answer:
            answer = _with_earlier_details(answer, dataset.answers[place])
        judgement = with_answer(judgement, ids, answer)
        if is_blind:
            judgement = judgement._replace(how="blind", selection="random")
        project.record([judgement])


def _with_earlier_details(answer: Answer, earlier: Answer | None) -> Answer:
    """Give each label the tone and passage that it had on this row, unless it has new ones."""
    return with_mappings(answer, earlier.tones, earlier.passages) if earlier else answer


def skip(project: Project, dataset: Snapshot, key: str) -> None:
    dataset.view.place_of(key)  # This refuses a row that is no longer in view.
    project.record([Judgement(project.step, dataset.question.id, key, None, how="skipped")])


def draw_audit(project: Project, dataset: Snapshot, count: int, seed: int = 0) -> None:
    question = dataset.question.id
    audit = Sampler(dataset, question, seed).extend(dataset, count, last_stratum(project, question))
    record_audit(project, question, dataset.ids, dataset.audit, audit)


def keep_audit_answers(project: Project, dataset: Snapshot) -> None:
    """Record that no label which was added after the audit applies to an audited row."""
    book = project.codebook(dataset.question.id)
    project.set_codebook(book.with_codes(code._replace(born=0) for code in book.live))
    # A lone sheet keeps no history, so its answers must be marked as blind again.
    if not project.path:
        kept = {dataset.ids[at]: y for at in dataset.audit.again if (y := dataset.answers[at])}
        set_labels(project, dataset, kept, "blind")


def add_entries(project: Project, question: int, entries: Sequence[Entry]) -> None:
    """Add the entries of a user's codebook to the project's.

    An entry that was added before does not undo a later renaming, description or split.
    """
    book = project.codebook(question)
    codes = (r for r in project.log if isinstance(r, Code) and r.question == question)
    past_descriptions = {(code.id, code.description) for code in codes} if entries else set()

    def update(entry: Entry) -> Entry:
        if (code := book.find(entry.label, former=True)) is None:
            return entry._replace(label=book.spell(entry.label))
        is_old = code.description and (code.id, entry.description) in past_descriptions
        return Entry(code.label, "" if is_old else entry.description, entry.own)

    updated = [update(entry) for entry in entries if not _was_split(book.find(entry.label))]
    project.set_codebook(book.with_entries(updated))


def describe(project: Project, question: int, descriptions: Mapping[Label, str | None]) -> None:
    """Set the labels' descriptions, and add any new label. None leaves a description as it is."""
    book, changed = project.codebook(question), dict[int, Code]()
    for label, text in descriptions.items():
        if book.find(label) is None:
            label = book.spell(label)
            book = book.with_new([label], born=project.step)
        code = book.require(label)
        code = changed.get(code.id, code)
        text = code.description if text is None else text.strip()
        changed[code.id] = code._replace(description=text, declared=True)
    project.set_codebook(book.with_codes(changed.values()))


def rename(project: Project, question: int, pairs: Sequence[tuple[Label, Label | None]]) -> None:
    """Rename labels. A name that is in use merges two labels, and None deletes one.

    A child that is given a name without a parent keeps its parent.
    """
    book = project.codebook(question)
    named = [(old, None if new is None else book.new_name(old, new)) for old, new in pairs]
    renamed = book.rename(named)
    project.set_codebook(renamed)
    for code in book.live:
        if into := renamed.codes[code.id].successor:
            note(f'"{code.label}" is now merged into "{renamed.codes[into].label}".')


def merge(project: Project, question: int, pairs: Sequence[tuple[Label, Label]]) -> None:
    book = project.codebook(question)
    rename(project, question, [(old, book.require(into).label) for old, into in pairs])


def move(project: Project, question: int, pairs: Sequence[tuple[Label, str]]) -> None:
    """Put each label under a parent, or at the top level if the parent's name is empty."""
    book = project.codebook(question)
    renames = [
        (old, book.spell(under(parent.strip(), child_of(book.require(old).label))))
        for old, parent in pairs
    ]
    project.set_codebook(book.rename(renames))


def split(project: Project, question: int, label: Label, parts: Sequence[Label]) -> None:
    project.set_codebook(project.codebook(question).split(label, parts))


def _was_split(code: Code | None) -> bool:
    return bool(code and code.split and not code.declared)
