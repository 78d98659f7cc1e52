"""How often `findings` tells of a difference that is not there, and finds a rise that is."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from handful.actions.summary import Summary
from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet
from handful.core.answers import each_label
from handful.core.arrays import Indices
from handful.core.embedded import Embed
from handful.insight.findings.results import Results
from handful.learning.options import FitOptions

_EXAMPLES, _AUDIT, _SHUFFLES = 100, 100, 10
_GROUP_SHARES, _MONTHS = (0.35, 0.25, 0.2, 0.12, 0.05, 0.03), 6
_INTERVIEWS, _LEANING = 66, 1.0  # the second is in log-odds
_BATCH, _RISE = 400, (40, 80)


def measure_findings(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    random = np.random.default_rng(fitting.seed)
    sheet = sheet.select(random.permutation(len(sheet.texts)).tolist())
    return _false_findings(sheet, fitting, embed, random) | _power(sheet, fitting, embed, random)


def _false_findings(
    sheet: WholeSheet, fitting: FitOptions, embed: Embed, random: np.random.Generator
) -> Figures:
    """Each page compares one column of groups and one of months, both dealt at random."""
    size, columns = len(sheet.texts), {"text": sheet.texts, "wording": _by_wording(sheet)}
    for at in range(_SHUFFLES):
        groups = random.choice(len(_GROUP_SHARES), size, p=_GROUP_SHARES)
        columns[f"group {at}"] = [f"g{group}" for group in groups]
        columns[f"month {at}"] = [f"2026-{m:02}" for m in random.integers(_MONTHS, size=size) + 1]
    interviews = _interviews(sheet, random)
    columns["interview"] = [f"I{number}" for number in interviews]
    for at in range(_SHUFFLES):
        columns[f"arm {at}"] = random.choice(["a", "b"], _INTERVIEWS)[interviews].tolist()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, _EXAMPLES, fitting)
    project.audit(_AUDIT, fitting.seed)
    summary = project.summary(embed)
    return _rates_of_false_findings(summary)


def _rates_of_false_findings(summary: Summary) -> Figures:
    def rate(pages: Iterable[Results]) -> float:
        return 100 * float(np.mean([bool(page.of_kind("difference", "trend")) for page in pages]))

    by_rows, shuffles = partial(summary.findings, cluster="", quotes=False), range(_SHUFFLES)
    pages = [by_rows([f"group {n}", f"month {n}"]) for n in shuffles]
    return {
        "False, shuffled": rate(pages),
        "False new subject": 100 * float(np.mean([bool(page.new_subjects) for page in pages])),
        "False, other wording": rate([by_rows("wording")]),
        "False, by interview": rate(summary.findings(f"arm {n}", quotes=False) for n in shuffles),
        "The same, row by row": rate(by_rows(f"arm {n}") for n in shuffles),
    }


def _interviews(sheet: WholeSheet, random: np.random.Generator) -> Indices:
    """Deal the rows into interviews of unequal sizes, each of which leans to some labels."""
    labels = [*dict.fromkeys(y for answer in sheet.answers for y in each_label(answer))]
    truth = np.array([[y in each_label(answer) for y in labels] for answer in sheet.answers])
    leanings = truth @ random.normal(0, _LEANING, (len(labels), _INTERVIEWS))
    leanings += random.normal(0, 0.5, _INTERVIEWS)
    return np.asarray((leanings + random.gumbel(size=leanings.shape)).argmax(axis=1))


def _by_wording(sheet: WholeSheet) -> list[str]:
    """Each answer's shorter texts and its longer ones: the labels' shares are the same in both."""
    places, groups = defaultdict(list), [""] * len(sheet.texts)
    for at in sorted(range(len(groups)), key=lambda at: len(sheet.texts[at])):
        places[frozenset(each_label(sheet.answers[at]))].append(at)
    for turn, own in enumerate(places.values()):
        for rank, at in enumerate(own):
            groups[at] = "short" if 2 * rank + turn % 2 < len(own) else "long"
    return groups


def _power(
    sheet: WholeSheet, fitting: FitOptions, embed: Embed, random: np.random.Generator
) -> Figures:
    """A label of which the sheet has enough rows is drawn. A tenth of the first batch is labelled,
    and the audit is shared between the two."""
    sizes = Counter(label for answer in sheet.answers for label in each_label(answer))
    others = 2 * _BATCH - sum(_RISE)
    if not (able := [y for y, n in sizes.items() if sum(_RISE) <= n <= len(sheet.texts) - others]):
        return {}
    label = able[random.integers(len(able))]
    has = np.array([label in each_label(answer) for answer in sheet.answers])
    own, rest = iter(np.flatnonzero(has).tolist()), iter(np.flatnonzero(~has).tolist())
    batches = {
        name: random.permutation([next(own if at < n else rest) for at in range(_BATCH)]).tolist()
        for name, n in zip(("first", "second"), _RISE, strict=True)
    }
    project = AuditedProject(
        {name: [{"text": sheet.texts[at]} for at in rows] for name, rows in batches.items()},
        [sheet.answers[at] for rows in batches.values() for at in rows],
        sheet.kind,
        _BATCH // 10,
        fitting,
    )
    project.audit(_AUDIT, fitting.seed)
    found = project.summary(embed).findings("batch", quotes=False).findings
    rose = any(f.kind == "trend" and f.label == label and (f.gap or 0) > 0 for f in found)
    return {"Rise found": 100.0 * rose}
