"""A question's audit: its draws, and which of their answers still measure the model."""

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
    """The audit's part that lies in the view, which is a random sample of the view's part."""
    if not (draws := project.draws[question]):
        return Audit()
    places, strata = view.places, [0] * len(view.keys)

    def present(keys: Iterable[str]) -> tuple[int, ...]:
        return tuple(sorted({places[key] for key in keys if key in places}))

    for draw in draws:
        for place in present(draw.frame):
            strata[place] = draw.stratum
    sample, before, seen = (
        [key for draw in draws for key in getattr(draw, part)]
        for part in ("sample", "before", "seen")
    )
    verdicts, book = project.verdicts(question), project.codebook(question)
    offered = offered_codes(project, question)
    young = born_later(offered, [v.blind_at for key in sample if (v := verdicts.get(key))])

    def is_outdated(verdict: Verdict) -> bool:
        basis = verdict.blind_at
        return not basis or missed_a_label(verdict.codes or (), basis, young, book)

    answered = (key for key in sample if key in verdicts and verdicts[key].codes is not None)
    again = [key for key in answered if is_outdated(verdicts[key])]
    again += [key for key in (*sample, *before, *seen) if (v := verdicts.get(key)) and v.earlier]
    # An answer is not blind if the row's prediction had been shown.
    shown, log = project.shown[question], project.judgements[question]
    seen += [
        key
        for key in ({*sample} - {*again}) & shown.keys() & log.keys()
        if verdicts[key].codes is not None
        and any(each.how == "blind" and each.step > shown[key] for each in log[key])
    ]
    blind = present({*sample} - {*seen})
    return Audit(blind, present(before), tuple(strata), present(seen), present(again))


def offered_codes(project: Project, question: int) -> dict[int, Code]:
    verdicts = project.verdicts(question).values()
    used = {code for verdict in verdicts for code in verdict.codes or ()}
    return {code.id: code for code in project.codebook(question).offered(used)}


def record_audit(
    project: Project, question: int, keys: Sequence[str], old: Audit, audit: Audit
) -> None:
    """Record what is new in an audit, whose strata are numbered as the project's are."""
    known, strata = old.strata_of(len(keys)), audit.strata_of(len(keys))
    parts: dict[str, Iterable[int]] = {
        "frame": (at for at, stratum in enumerate(strata) if stratum and not known[at]),
        "before": sorted({*audit.before} - {*old.before}),
        "sample": sorted({*audit.sample} - {*old.sample, *old.seen}),
        "seen": sorted({*audit.seen} - {*old.seen, *old.sample}),
    }
    draws: dict[int, dict[str, list[str]]] = {}
    for part, places in parts.items():
        for at in places:
            draws.setdefault(strata[at], {}).setdefault(part, []).append(keys[at])
    project.record(Draw(project.step, question, number, **own) for number, own in draws.items())


def last_stratum(project: Project, question: int) -> int:
    return max((draw.stratum for draw in project.draws[question]), default=0)


def import_audit(project: Project, question: int, view: View, audit: Audit) -> None:
    """Record the audit in a sheet's columns. Each stratum must be new, or the project's."""
    if not audit.sample:
        return
    old, last = audit_of(project, question, view), last_stratum(project, question)
    known, own = old.strata_of(len(view.keys)), audit.strata_of(len(view.keys))
    numbers = dict.fromkeys(own, 0)
    for stratum in sorted({own[at] for at in {*audit.sample} - {*old.sample, *old.seen}} - {0}):
        found = {theirs for theirs, ours in zip(known, own, strict=True) if ours == stratum}
        if found == {0}:
            numbers[stratum] = last = last + 1
        elif len(found) == 1 and known.count(min(found)) == own.count(stratum):
            numbers[stratum] = min(found)
        else:
            warn(
                f"The audit in {view.sheet.table.name} was drawn from other rows than the "
                "project's. Its answers teach, but do not measure the model."
            )
    strata = tuple(numbers[stratum] for stratum in own)
    parts = {
        part: tuple(at for at in getattr(audit, part) if strata[at])
        for part in ("sample", "before", "seen")
    }
    record_audit(project, question, view.keys, old, replace(Audit(**parts), strata=strata))


def born_later(offered: Mapping[int, Code], answered: Iterable[int]) -> dict[int, str | None]:
    """The codes that came after one of these steps. A new child of an old parent can take rows only
    from that parent, which it maps to. Any other can take them from every label."""
    first = min(filter(None, answered), default=math.inf)
    by_age = sorted(offered.values(), key=lambda code: -code.born)
    eldest = {_top(code): code.born for code in by_age}
    return {
        code.id: _top(code) if eldest[_top(code)] < code.born else None
        for code in by_age
        if code.born > first
    }


def missed_a_label(
    codes: Iterable[int], basis: int, young: Mapping[int, str | None], book: Codebook
) -> bool:
    """Whether one of the `young` codes came after an answer's step, and could take its row."""
    families = {_top(book.codes[code]) for code in codes}
    return any(
        book.codes[code].born > basis and (family is None or family in families)
        for code, family in young.items()
    )


def _top(code: Code) -> str:
    return parent_of(code.label) or label_text(code.label)
