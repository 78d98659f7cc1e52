"""What the Data screen shows of a file: its first rows, its columns' roles, and its oddities."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import numpy as np

from handful.app import payloads
from handful.app.payloads import Noticed
from handful.app.rows import shown_cell
from handful.app.wording import in_words, messages_of
from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.language import foreign_share
from handful.core.notices import Notice, suppress_notices
from handful.exchange.locating import title_of
from handful.learning.languages import SOME_FOREIGN
from handful.project.snapshot import Snapshot
from handful.storage.project_store import is_project
from handful.tables.dates import read_dates
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.own_columns import our_places
from handful.tables.periods import cell_texts
from handful.tables.roles import Profile, Role, profiles_of
from handful.tables.scores import read_score
from handful.tables.table import Table
from handful.workbench.layout import Layout
from handful.workbench.recent import related_projects
from handful.workbench.workbench import Workbench

_FIRST_ROWS, _MOST_REPEATED, _MOST_RELATED = 6, 3, 3
_LANGUAGE_SAMPLE, _DATE_SAMPLE = 600, 5000  # how many texts, and how many distinct dates, to check


def sheet_of(bench: Workbench) -> payloads.Sheet:
    """Describe the file that is previewed or, without a preview, the one that is open."""
    preview, layout = bench.preview, bench.layout
    path, work = (preview.path, preview.work) if preview else (bench.path, bench.require_work())
    problem = preview.problem if preview else ""
    dataset = work.dataset if work else None
    table, tabs = _table_and_tabs(bench, path, dataset)
    if preview and preview.is_addition:
        layout = _as_in_the_project(bench, layout, table)
    profiles, ours = profiles_of(table, layout.roles), our_places(table)
    roles = {each: _role_of(each, layout) for each in profiles if each.place not in ours}
    noticed = [*_from_notices(preview.notices if preview else bench.notices, path)]
    if dataset:
        noticed += _about_texts(dataset, layout)
        noticed += _about_dates([each for each in roles if roles[each] == "date"], table, layout)
    return {
        "file": title_of(path),
        "layout": asdict(layout),
        "problem": in_words(problem, path),
        "ways_out": [
            name
            for name in ("keep_corrections", "forget")
            if getattr(layout, name) or option(name, True) in problem
        ],
        "is_project": is_project(path),
        "tabs": tabs,
        "header_row": table.header_row,
        "columns": [
            {"name": each.name, "role": role, "summary": _summary_of(each, role, table, layout)}
            for each, role in roles.items()
        ],
        "first_rows": [
            {
                "number": row.number,
                "cells": [shown_cell(row.cells[each.place]) for each in roles],
                "is_blank": bool(dataset and dataset.says_nothing(at)),
            }
            for at, row in enumerate(islice(table.rows, _FIRST_ROWS))
        ],
        "rows": len(dataset.ids) if dataset else table.size,
        "labelled": dataset.labelled_count if dataset else 0,
        "added": asdict(preview.added) if preview and preview.added else None,
        "noticed": noticed,
        "related": _related(bench, path, table),
    }


def _table_and_tabs(
    bench: Workbench, path: Path, dataset: Snapshot | None
) -> tuple[Table, list[str]]:
    """Return a file's table and its tabs' names, as far as possible even if it has no dataset."""
    table, tabs = dataset.view.sheet.table if dataset else None, list[str]()
    with suppress(HandfulError), suppress_notices():
        tabs = [*sheet_names(path)]
        if table is None:
            hints = bench.layout.hints
            table = bench.columns.table if is_project(path) else read_table(path, hints)
    return table or Table.of(path.name, [], []), tabs


def _related(bench: Workbench, path: Path, table: Table) -> list[payloads.RelatedProject]:
    """List other projects that the file may belong to, unless its own is in use already."""
    is_in_use = bench.work and (bench.dataset.labels or bench.preview)
    if is_in_use or is_project(path):
        return []
    related = [
        payloads.RelatedProject(project=recent.key, title=title_of(recent.file), relation=relation)
        for recent, relation in related_projects(path, table)
        if recent.project != bench.project_path
    ]
    return related[:_MOST_RELATED]


def _as_in_the_project(bench: Workbench, layout: Layout, table: Table) -> Layout:
    """Fill in the layout of a further export with the project's own columns and roles."""
    kept = Layout.of(bench.dataset.question, bench.require_work().store.outline)
    texts = layout.text_columns or tuple(n for n in kept.text_columns if n in table.columns)
    labels = tuple(bench.dataset.question.headings)
    return replace(
        layout, text_columns=texts, label_columns=labels, roles=layout.roles or kept.roles
    )


def _role_of(profile: Profile, layout: Layout) -> Role:
    if profile.name in layout.text_columns:
        return "text"
    if profile.name in layout.label_columns:
        return "label"
    return "ignored" if profile.role == "text" else profile.role


def _summary_of(profile: Profile, role: Role, table: Table, layout: Layout) -> str:
    """Return the few words about a column's values that stand under its role."""
    values = profile.values
    if not values:
        return "Empty, to be filled" if role == "label" else "Empty"
    with suppress(HandfulError, ValueError):
        if role == "score":
            score = read_score(profile.name, cell_texts(r.cells[profile.place] for r in table.rows))
            return f"{score.low:g} to {score.high:g}, mean {np.nanmean(score.values):.1f}"
        if role == "date":
            dates = read_dates([*values], layout.day_first, False, 1).values()
            days = [each.first_day for each in dates]
            first, last = (f"{day:%b %Y}" for day in (min(days), max(days)))
            return last if first == last else f"{first.removesuffix(last[3:])} to {last}"
    match role:
        case "text":
            return f"About {counted(max(1, round(profile.words)), 'word')} each"
        case "label":
            return f"{profile.filled:.0%} filled"
        case "ignored":
            return "Not used" if profile.chosen or not profile.is_prose else "Other texts, not read"
        case "date":
            return "Dates"
    return "All different" if len(values) == values.total() else counted(len(values), "value")


def _noticed(kind: payloads.NoticedKind, title: str, detail: str, subject: str = "") -> Noticed:
    return Noticed(kind=kind, title=title, detail=detail, subject=subject)


def _from_notices(notices: Iterable[Notice], path: Path) -> Iterator[Noticed]:
    # The notes that say which columns are used are left out, because the roles show that.
    kept = (notice for notice in notices if not notice.message.startswith("Using "))
    for message in messages_of(kept, path):
        yield _noticed("warning" if message["is_warning"] else "note", "", message["text"])


def _about_texts(dataset: Snapshot, layout: Layout) -> Iterator[Noticed]:
    """Point out texts that are repeated often, blank, or not in English."""
    overrules, rows_by_text = dataset.all_overrules, Counter(dataset.texts)
    chosen = [*layout.non_answers, *layout.real_answers]
    repeated = dict.fromkeys([*islice(dataset.repeated, _MOST_REPEATED), *chosen])
    for text in repeated:
        title = f"{counted(rows_by_text[text], 'row')} say only “{quoted(text, 40)[1:-1]}”"
        if overrules.kind_of(text):
            detail = "This says nothing. Counting it would lower every share."
            yield _noticed("placeholder", title, detail, text)
        else:
            detail = "If a tool wrote this for a skipped question, leave it out."
            yield _noticed("repeated", title, detail, text)
    others = (text for text in rows_by_text if text not in repeated)
    if blank := sum(rows_by_text[text] for text in others if overrules.kind_of(text)):
        title = f"{counted(blank, 'row')} with no answer"
        yield _noticed("blank", title, "Empty texts, and those like “n/a”, are counted apart.")
    share = foreign_share(dataset.texts[:: 1 + len(dataset.texts) // _LANGUAGE_SAMPLE])
    if share >= SOME_FOREIGN:
        detail = "They are read in their own language. The first time, that downloads 470 MB."
        yield _noticed("language", f"About {share:.0%} are not in English", detail)


def _about_dates(profiles: list[Profile], table: Table, layout: Layout) -> Iterator[Noticed]:
    """Say how the first column of dates is read that could be read day or month first."""
    for profile in profiles:
        texts = [*dict.fromkeys(cell_texts(row.cells[profile.place] for row in table.rows))]
        by_order = {
            order: read_dates(texts[:_DATE_SAMPLE], order, False, 1) for order in (True, False)
        }
        readable = (text for text in by_order[True] if text in by_order[False])
        ambiguous = (text for text in readable if by_order[True][text] != by_order[False][text])
        if not (text := next(ambiguous, "")):
            continue
        # This is positive if more of the dates can be read day first than month first.
        lead = len(by_order[True]) - len(by_order[False])
        is_known = layout.day_first is not None or lead != 0 or "." in text
        day_first = lead >= 0 if layout.day_first is None else layout.day_first
        day = by_order[day_first][text].first_day
        title = f"Dates are written {'day' if day_first else 'month'} first"
        detail = f"So {text} is read as {day.day} {day:%B %Y}."
        if not is_known:
            title, detail = "Dates can be read in two ways", f"Say which part of {text} is the day."
        yield _noticed("dates", title, detail, profile.name)
        return
