"""The types of the replies that the server sends to the page, which uses the same names."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from handful.core.answers import Tone
from handful.tables.roles import Role
from handful.workbench.recent import Relation
from handful.workbench.searching import Wait

NoticedKind = Literal["placeholder", "repeated", "blank", "language", "dates", "note", "warning"]


class Place(TypedDict):
    """The project and the question, as the page's address names them."""

    project: str
    question: int


class Message(TypedDict):
    text: str
    is_warning: bool


class Job(TypedDict):
    title: str
    done: float  # from 0 to 1


class Mention(TypedDict):
    """One label of a row."""

    label: str
    tone: Tone | None
    passage: str | None  # the words that a person marked
    chance: NotRequired[float]  # the probability of a predicted label


class Cell(TypedDict):
    column: str
    value: str
    role: Role


class Side(TypedDict):
    """One side of a disagreement."""

    author: str
    mentions: list[Mention]


class Row(TypedDict):
    key: str
    seen: int  # the project's last step when this was sent
    number: int
    name: str
    text: str
    is_cut: bool
    cells: list[Cell]
    given: list[Mention] | None  # a person's labels
    is_blank: bool
    is_random: bool  # whether it is being asked for the audit, without a prediction
    is_hidden: bool  # whether its prediction is hidden, because it is or may soon be so asked
    waits: Wait | None
    sides: list[Side]
    earlier: list[Mention]  # its answer before a split or an undo
    passages: list[str]  # the text's passages in order, if it has several
    evidence: Mapping[str, int]  # for each label, the index of the passage that suggests it
    # A hidden row has none of the fields below.
    predicted: NotRequired[list[Mention]]
    confidence: NotRequired[float]
    runners_up: NotRequired[list[Mention]]
    tones: NotRequired[Mapping[str, Tone]]
    teacher: NotRequired[list[Mention]]


class RowPage(TypedDict):
    total: int
    start: int
    size: int
    rows: list[Row]


class Label(TypedDict):
    id: int
    name: str
    parent: str | None
    child: str
    description: str
    key: int | None
    given: int
    predicted: int


class Column(TypedDict):
    name: str
    role: Role


class OtherColumn(Column):
    """A column that holds neither texts nor labels, by which rows can be filtered or compared."""

    is_batch: bool  # whether it names each row's import, and is not one of the user's columns


class Batch(TypedDict):
    name: str
    is_removable: bool


class Question(TypedDict):
    id: int
    name: str


class Audit(TypedDict):
    answered: int
    seen: int
    waiting: int
    again: int


class Tuning(TypedDict):
    stage: Literal["none", "offered", "needs_extra", "tuning", "opening", "on"]
    done: float | None
    labelled: int  # the number of examples that it was tuned on
    later: int  # the number of examples since
    error: str


class Teacher(TypedDict):
    options: Mapping[str, Any]
    usual_calls: int
    usual_cells: int
    is_running: bool
    done: float | None
    notices: list[Message]
    answered: int
    outdated: int
    checked: int
    differs_from_person: int
    differs_from_model: int


class Work(TypedDict):
    """The question that a tab has open."""

    title: str
    problem: str
    notices: list[Message]
    latest_notices: list[Message]
    kept_in: str | None  # the path of the project's file
    step: int
    revision: int
    learned: int  # the revision that the live model has learned
    stand_in: int | None  # the revision of an earlier fit that the counts still use
    share_read: float
    rows: int
    project_rows: int
    labelled: int
    predicted: int
    doubtful: int
    waiting: Mapping[Wait, int]
    batches: list[Batch]
    questions: list[Question]
    has_several: bool
    has_tones: bool
    labels: list[Label]
    family_rows: Mapping[str, tuple[int, int]]  # each parent's labelled and predicted rows
    columns: list[OtherColumn]
    score_column: str | None
    changed: float | None  # the share of predictions that the recent labels changed
    audit: Audit
    tuning: Tuning
    teacher: Teacher
    undo: str | None
    redo: str | None


class Labelling(TypedDict):
    mode: str
    queue: list[Row]
    current: Row | None  # the row on show, with any passages found since it was first sent
    raw_chart: str  # as SVG


class State(TypedDict):
    """The state from which every screen is drawn."""

    news: int  # a count of all changes, after which a tab waits for the next
    jobs: list[Job]
    upload_bytes: int
    first_project: str  # the project that the command named
    place: Place | None
    problem: str  # why the project in the address is not open
    preview: Literal["new", "addition", "layout"] | None
    work: Work | None
    labelling: Labelling | None


class Saved(TypedDict):
    step: int


class Undone(Saved):
    undone_step: int | None
    title: str
    row: Row | None  # the row, if the step changed just one row's labels


class RecentProject(TypedDict):
    project: str
    title: str
    folder: str | None
    opened: float
    size: Mapping[str, int] | None


class RelatedProject(TypedDict):
    project: str
    title: str
    relation: Relation


class PreviewColumn(Column):
    summary: str


class PreviewRow(TypedDict):
    number: int
    cells: list[str]
    is_blank: bool


class Noticed(TypedDict):
    """Something to know about a file. Its `subject` is a repeated text or a column of dates."""

    kind: NoticedKind
    title: str
    detail: str
    subject: str


class Sheet(TypedDict):
    """A file as it has been read, or as it would be."""

    file: str
    layout: Mapping[str, Any]
    problem: str
    ways_out: list[str]  # the layout's switches that the problem suggests, or that are on
    is_project: bool
    tabs: Sequence[str]
    header_row: int | None
    columns: list[PreviewColumn]
    first_rows: list[PreviewRow]
    rows: int
    labelled: int
    added: Mapping[str, Any] | None
    noticed: list[Noticed]
    related: list[RelatedProject]


class Proposal(TypedDict):
    name: str
    parent: str | None
    description: str
    size: int
    examples: Sequence[str]
    named_by: str | None
    places: list[int]
    likeliest: str | None  # the label that most of its rows have already
    overlap: float  # the share of its rows that have that label


class Overlap(TypedDict):
    labels: list[str]
    words: Sequence[Sequence[str]]
    mistaken: int
    examples: int


class Suspect(TypedDict):
    key: str
    text: str
    label: str
    likelier: str


class Agreement(TypedDict):
    authors: Sequence[str]
    rows: int
    same: float
    kappa: float | None


class Fixes(TypedDict):
    seen: int
    overlaps: list[Overlap]
    suspects: list[Suspect]
    agreements: list[Agreement]


class Example(TypedDict):
    text: str
    label: str


class Explanation(TypedDict):
    words: list[str]
    nearest: list[Example]


class Values(TypedDict):
    values: list[str]
    total: int


class Target(TypedDict):
    reach: float  # the half-width of the interval
    rows: int  # how many more random rows that would take


class Shares(TypedDict):
    chart: str  # as SVG
    audited: int
    reach: float | None  # the half-width of the widest interval
    targets: list[Target]
    accuracy: Mapping[str, float] | None
    teacher: str
    notices: list[str]


class Report(TypedDict):
    id: str  # lets a download ask for exactly this report
    html: str
    rows_to_check: int
    notices: list[str]
    score_ends: list[float] | None  # the lowest and the highest score
