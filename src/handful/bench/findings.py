"""How often `findings` reports a difference that is not there, and finds a rise that is."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import islice

import numpy as np

from handful.actions.summary import Summary
from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet, as_rows
from handful.core.arrays import Indices
from handful.core.embedded import Embed
from handful.insight.findings.results import Results
from handful.learning.options import FitOptions

_EXAMPLES, _AUDIT, _SHUFFLES = 100, 100, 10
_GROUP_SHARES, _MONTHS = (0.35, 0.25, 0.2, 0.12, 0.05, 0.03), 6
_INTERVIEWS = 66
_LEANING = 1.0  # The spread of the labels' effects on a row's interview, in log-odds.
_BATCH = 400
_RISE = (40, 80)  # The rows that the rising label has in the first batch, and in the second.


def measure_findings(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    random = np.random.default_rng(fitting.seed)
    sheet = sheet.shuffled(random)
    return _false_findings(sheet, fitting, embed, random) | _power(sheet, fitting, embed, random)


def _false_findings(
    sheet: WholeSheet, fitting: FitOptions, embed: Embed, random: np.random.Generator
) -> Figures:
    """Add columns that have nothing to do with the labels, so that any finding on them is false."""
    size = len(sheet.texts)
    columns = {"text": sheet.texts, "wording": _by_wording(sheet)}
    for at in range(_SHUFFLES):
        groups = random.choice(len(_GROUP_SHARES), size, p=_GROUP_SHARES)
        columns[f"group {at}"] = [f"g{group}" for group in groups]
        columns[f"month {at}"] = [f"2026-{m:02}" for m in random.integers(_MONTHS, size=size) + 1]
    interviews = _interviews(sheet, random)
    columns["interview"] = [f"I{number}" for number in interviews]
    for at in range(_SHUFFLES):
        columns[f"arm {at}"] = random.choice(["a", "b"], _INTERVIEWS)[interviews].tolist()
    rows = as_rows(columns)
    project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, _EXAMPLES, fitting)
    project.audit(_AUDIT, fitting.seed)
    return _rates_of_false_findings(project.summary(embed))


def _rates_of_false_findings(summary: Summary) -> Figures:
    def rate(pages: Iterable[Results]) -> float:
        return 100 * float(np.mean([bool(page.of_kind("difference", "trend")) for page in pages]))

    by_rows = partial(summary.findings, cluster="", quotes=False)
    shuffles = range(_SHUFFLES)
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
    truth = sheet.truth()
    leanings = truth @ random.normal(0, _LEANING, (truth.shape[1], _INTERVIEWS))
    leanings += random.normal(0, 0.5, _INTERVIEWS)
    return np.asarray((leanings + random.gumbel(size=leanings.shape)).argmax(axis=1))


def _by_wording(sheet: WholeSheet) -> list[str]:
    """Split each answer's rows into the shorter half and the longer half.

    The labels' shares are then the same in both groups, but the model's mistakes are not.
    """
    rows_by_answer = defaultdict(list)
    for at in sorted(range(len(sheet.texts)), key=lambda at: len(sheet.texts[at])):
        rows_by_answer[frozenset(sheet.answers[at].labels)].append(at)
    groups = [""] * len(sheet.texts)
    for turn, rows in enumerate(rows_by_answer.values()):
        for rank, at in enumerate(rows):
            # The two groups take turns to get the middle row of an odd number.
            groups[at] = "short" if 2 * rank + turn % 2 < len(rows) else "long"
    return groups


def _power(
    sheet: WholeSheet, fitting: FitOptions, embed: Embed, random: np.random.Generator
) -> Figures:
    """Make one label twice as common in a second batch, and see whether the rise is found.

    A tenth of the first batch is labelled, and the audit is shared between the two batches. There
    is no figure if no label has enough rows both with it and without it.
    """
    sizes = Counter(label for answer in sheet.answers for label in answer.labels)
    most_rows = len(sheet.texts) - (2 * _BATCH - sum(_RISE))
    candidates = [label for label, size in sizes.items() if sum(_RISE) <= size <= most_rows]
    if not candidates:
        return {}
    label = candidates[random.integers(len(candidates))]
    has_label = np.array([label in answer.labels for answer in sheet.answers])
    with_label = iter(np.flatnonzero(has_label).tolist())
    without_label = iter(np.flatnonzero(~has_label).tolist())
    batches = {}
    for name, count in zip(("first", "second"), _RISE, strict=True):
        chosen = [*islice(with_label, count), *islice(without_label, _BATCH - count)]
        batches[name] = random.permutation(chosen).tolist()
    project = AuditedProject(
        {name: [{"text": sheet.texts[at]} for at in rows] for name, rows in batches.items()},
        [sheet.answers[at] for rows in batches.values() for at in rows],
        sheet.kind,
        _BATCH // 10,
        fitting,
    )
    project.audit(_AUDIT, fitting.seed)
    findings = project.summary(embed).findings("batch", quotes=False).findings
    rose = any(f.kind == "trend" and f.label == label and (f.gap or 0) > 0 for f in findings)
    return {"Rise found": 100.0 * rose}
