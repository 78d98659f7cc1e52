"""The projects that were open lately, and those of them that a new file may belong to."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from handful.core.atomic import version_of
from handful.core.errors import HandfulError
from handful.core.notes import path_key
from handful.exchange.locating import digest_of, recent_sheets
from handful.project.audits import offered_codes
from handful.project.contents import count_labels
from handful.project.project import Project
from handful.storage.project_store import FORMAT_VERSION, transaction
from handful.tables.names import name_key
from handful.tables.own_columns import our_places
from handful.tables.stamps import stamps_in
from handful.tables.table import Table

# How a file relates to a project: it is the `same` as one of the project's sheets, it was `written`
# by the project, or its columns are `like` the project's.
Relation = Literal["same", "written", "like"]
_LISTED = 10  # how many projects the Start screen lists
_SHARED_COLUMNS = 0.75  # the share of a project's columns that a file needs to be `like` it


class Size(NamedTuple):
    """A project's size. `labelled` and `labels` are for the question that was shown last."""

    rows: int
    labelled: int
    labels: int
    batches: int


class RecentProject(NamedTuple):
    project: Path
    file: Path  # the sheet that it was last opened with or, if that is gone, the project
    opened: float  # in seconds since the epoch
    digests: set[str]  # the digests of all sheets that it has been opened with

    @property
    def key(self) -> str:
        return project_key(self.project)


class _Facts(NamedTuple):
    size: Size
    columns: set[str]
    text_columns: set[str]
    tokens: set[str]  # one for each step, as the stamps in its exports hold them


def project_key(project: Path) -> str:
    """Return the key that names a project in the page's address, without revealing its path."""
    return path_key(project)[:12]


def recent_projects() -> list[RecentProject]:
    """Return each project once, the newest first."""
    projects: dict[Path, RecentProject] = {}
    for recent in recent_sheets():
        file = recent.sheet if recent.sheet.exists() else recent.project
        opened = recent.opened or recent.project.stat().st_mtime
        entry = RecentProject(recent.project, file, opened, set())
        projects.setdefault(recent.project, entry).digests.add(recent.digest)
    return [*projects.values()]


def listed_projects() -> list[tuple[RecentProject, Size | None]]:
    """Return the newest projects. One that is damaged, or in an older format, has no size."""
    listed = []
    for recent in recent_projects()[:_LISTED]:
        facts = _facts_of(recent.project)
        listed.append((recent, facts.size if facts else None))
    return listed


def related_projects(path: Path, table: Table) -> Sequence[tuple[RecentProject, Relation]]:
    """Find the recent projects that this file may belong to, with the surest matches first."""
    ours, digest = our_places(table), digest_of(path)
    columns = {name_key(name) for at, name in enumerate(table.columns) if at not in ours}
    tokens = {stamp.token for stamp in stamps_in(table, 1) if stamp}
    related: list[tuple[RecentProject, Relation]] = []
    for at, recent in enumerate(recent_projects()):
        if digest and digest in recent.digests:
            related.append((recent, "same"))
        elif at < _LISTED and (facts := _facts_of(recent.project)):
            shared = len(columns & facts.columns) / max(len(facts.columns), 1)
            if tokens & facts.tokens:
                related.append((recent, "written"))
            elif facts.text_columns <= columns and shared >= _SHARED_COLUMNS:
                related.append((recent, "like"))
    return sorted(related, key=lambda pair: pair[1] == "like")


def _facts_of(path: Path) -> _Facts | None:
    with suppress(HandfulError):
        return _read_facts(path, version_of(path))
    return None


@lru_cache(_LISTED)
def _read_facts(path: Path, version: str) -> _Facts | None:
    """Read a project's size and columns. `version` is only a part of the cache's key.

    A project in an older format gives None, because it is migrated only when a person opens it.
    """
    with transaction(path) as file:
        project = Project(None, file.read_without_cells() if file.version == FORMAT_VERSION else ())
    if not project.questions:
        return None
    question = project.questions.get(project.outline.question) or min(project.questions.values())
    labelled = count_labels(project, [question.id], project.rows)
    labels = len(offered_codes(project, question.id))
    return _Facts(
        Size(len(project.rows), labelled, labels, len(project.batches)),
        {*map(name_key, project.outline.columns)} - project.label_column_keys,
        {*map(name_key, question.text_columns)},
        {step.token for step in project.steps},
    )
