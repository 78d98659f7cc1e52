"""The draws of a question's audit, and which of their answers still measure the model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from handful.core.audit import Audit
from handful.core.codebook import Code, Codebook
from handful.core.judgements import Verdict
from handful.core.labels import label_text, parent_of
from handful.core.notices import warn
from handful.project.project import Project
from handful.project.view import View
from handful.storage.project_records import Draw


def audit_of(project: Project, question: int, view: View) -> Audit:
    """Return the part of a question's audit that lies in the view.

    That part is still a random sample of the view's rows in each stratum.
    """
    if not (draws := project.draws[question]):
        return Audit()
    places, strata = view.places, [0] * len(view.keys)

    def places_of(keys: Iterable[str]) -> tuple[int, ...]:
        return tuple(sorted({places[key] for key in keys if key in places}))

    for draw in draws:
        for place in places_of(draw.frame):
            strata[place] = draw.stratum
    sample = [key for draw in draws for key in draw.sample]
    before = [key for draw in draws for key in draw.before]
    seen = [key for draw in draws for key in draw.seen]
    verdicts, book = project.verdicts(question), project.codebook(question)
    offered = offered_codes(project, question)
    new_codes = codes_added_since(
        offered, [verdicts[key].blind_at for key in sample if key in verdicts]
    )

    def is_outdated(verdict: Verdict) -> bool:
        basis = verdict.blind_at
        return not basis or missed_a_label(verdict.codes or (), basis, new_codes, book)

    answered = (key for key in sample if key in verdicts and verdicts[key].codes is not None)
    again = [key for key in answered if is_outdated(verdicts[key])]
    again += [key for key in (*sample, *before, *seen) if key in verdicts and verdicts[key].earlier]
    # An answer is not blind if the row's prediction had been shown.
    shown, log = project.shown[question], project.judgements[question]
    seen += [
        key
        for key in ({*sample} - {*again}) & shown.keys() & log.keys()
        if verdicts[key].codes is not None
        and any(each.how == "blind" and each.step > shown[key] for each in log[key])
    ]
    blind = places_of({*sample} - {*seen})
    return Audit(blind, places_of(before), tuple(strata), places_of(seen), places_of(again))


def offered_codes(project: Project, question: int) -> dict[int, Code]:
    """Map the id of each code that a row can be given to that code."""
    verdicts = project.verdicts(question).values()
    used = {code for verdict in verdicts for code in verdict.codes or ()}
    return {code.id: code for code in project.codebook(question).offered(used)}


def record_audit(
    project: Project, question: int, keys: Sequence[str], old: Audit, audit: Audit
) -> None:
    """Record what an audit has gained since the `old` one.

    Its strata must be numbered as the project's are.
    """
    old_strata, strata = old.strata_of(len(keys)), audit.strata_of(len(keys))
    parts: dict[str, Iterable[int]] = {
        "frame": (at for at, stratum in enumerate(strata) if stratum and not old_strata[at]),
        "before": sorted({*audit.before} - {*old.before}),
        "sample": sorted({*audit.sample} - {*old.sample, *old.seen}),
        "seen": sorted({*audit.seen} - {*old.seen, *old.sample}),
    }
    draws: dict[int, dict[str, list[str]]] = {}
    for part, places in parts.items():
        for at in places:
            draws.setdefault(strata[at], {}).setdefault(part, []).append(keys[at])
    project.record(Draw(project.step, question, number, **drawn) for number, drawn in draws.items())


def last_stratum(project: Project, question: int) -> int:
    return max((draw.stratum for draw in project.draws[question]), default=0)


def import_audit(project: Project, question: int, view: View, audit: Audit) -> None:
    """Record the audit that a sheet's columns hold.

    Each of its strata must have only rows that no audit covers, or the same rows as one of the
    project's strata. Any other is left out, with a warning.
    """
    if not audit.sample:
        return
    old, last = audit_of(project, question, view), last_stratum(project, question)
    in_project, in_sheet = old.strata_of(len(view.keys)), audit.strata_of(len(view.keys))
    numbers = dict.fromkeys(in_sheet, 0)  # Maps a stratum of the sheet to the project's.
    newly_drawn = {*audit.sample} - {*old.sample, *old.seen}
    for stratum in sorted({in_sheet[at] for at in newly_drawn} - {0}):
        overlapping = {in_project[at] for at, number in enumerate(in_sheet) if number == stratum}
        if overlapping == {0}:
            last += 1
            numbers[stratum] = last
        elif len(overlapping) == 1 and in_project.count(min(overlapping)) == in_sheet.count(
            stratum
        ):
            numbers[stratum] = min(overlapping)
        else:
            warn(
                f"The audit in {view.sheet.table.name} was drawn from other rows than the "
                "project's. Its answers teach, but do not measure the model."
            )
    strata = tuple(numbers[stratum] for stratum in in_sheet)
    parts = {
        part: tuple(at for at in getattr(audit, part) if strata[at])
        for part in ("sample", "before", "seen")
    }
    record_audit(project, question, view.keys, old, replace(Audit(**parts), strata=strata))


def codes_added_since(offered: Mapping[int, Code], steps: Iterable[int]) -> dict[int, str | None]:
    """Map each code that was added after one of these steps to the family it can take rows from.

    A new child of an old parent can take rows only from that parent's family. Any other new code
    can take them from every label, and maps to None.
    """
    first_step = min(filter(None, steps), default=math.inf)
    newest_first = sorted(offered.values(), key=lambda code: -code.born)
    family_born = {_family_of(code): code.born for code in newest_first}
    return {
        code.id: _family_of(code) if family_born[_family_of(code)] < code.born else None
        for code in newest_first
        if code.born > first_step
    }


def missed_a_label(
    codes: Iterable[int], basis: int, new_codes: Mapping[int, str | None], book: Codebook
) -> bool:
    """Return whether a code that was added after an answer's `basis` step could take its row."""
    families = {_family_of(book.codes[code]) for code in codes}
    return any(
        book.codes[code].born > basis and (family is None or family in families)
        for code, family in new_codes.items()
    )


def _family_of(code: Code) -> str:
    """Return the label's parent, or the label itself if it has none."""
    return parent_of(code.label) or label_text(code.label)
