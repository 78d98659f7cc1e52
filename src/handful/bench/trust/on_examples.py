"""The experiments that need no pool: abstaining, the catch-all label, and finding wrong labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from handful.bench.store import Figures
from handful.bench.tasks import Rows
from handful.bench.trust.trial import Draw
from handful.core.labels import Label, label_text, ordered
from handful.insight.label_checks import suspects
from handful.learning.report import diagnostics_of
from handful.tables.reader import Reader

_OTHER, _OTHER_SHARES, _FEWEST_TO_MERGE = "other", (0.1, 0.4), 10
_SWAPPED, _LOOKED_AT = 0.1, 0.15
_WITHHELD, _REFUSED = 0.25, 0.07


def _abstention(trial: Draw) -> Figures:
    if not (path := trial.task.folder / "out_of_scope.jsonl").exists():
        return {}
    model = trial.fit(trial.examples)
    texts = {"out-of-scope": Reader().texts(path).texts, "in-scope": trial.test.texts}
    return {
        f"Refused, {kind}": 1 - float(model.scores(of_kind, trial.embed).in_scope.mean())
        for kind, of_kind in texts.items()
    }


def _neighbours(trial: Draw) -> Figures:
    """Withhold whole labels from the examples, and measure how many of their texts are refused."""
    labels = ordered(trial.examples.labels)
    if len(labels) < _FEWEST_TO_MERGE:
        return {}
    order = trial.random.permutation(len(labels))
    withheld_labels = {labels[at] for at in order[: round(_WITHHELD * len(labels))]}
    model = trial.fit(trial.examples.with_labels(set(labels) - withheld_labels))
    nearness = model.logits(trial.test.texts, trial.embed)[1].max(axis=1)
    is_new = np.array([label in withheld_labels for label in trial.test.labels])
    withheld, others = nearness[is_new], nearness[~is_new]
    return {
        "Withheld refused": float(np.mean(withheld < model.head.scope.threshold)),
        "others refused": float(np.mean(others < model.head.scope.threshold)),
        "withheld, at 7% of others": float(np.mean(withheld < np.quantile(others, _REFUSED))),
    }


def _catch_all(trial: Draw) -> Figures:
    """Merge some labels into a catch-all, and measure the accuracy with and without --other."""
    labels = sorted(set(trial.examples.labels))
    if len(labels) < _FEWEST_TO_MERGE:
        return {}
    order, figures = trial.random.permutation(len(labels)), {}
    for share in _OTHER_SHARES:
        merged = {labels[at] for at in order[: round(share * len(labels))]}
        rows, test = (
            Rows(each.texts, tuple(_OTHER if y in merged else label_text(y) for y in each.labels))
            for each in (trial.examples, trial.test)
        )
        score = replace(trial, test=test).accuracy
        figures[f"{share:.0%} merged, as a topic"] = score(rows)
        figures[f"{share:.0%} merged, with --other"] = score(rows, _OTHER)
    return figures


def _mislabelled(trial: Draw) -> Figures:
    """Swap some labels in the largest draw of up to 20 shots, and measure how many are found."""
    shots = max(k for k in range(1, max(20, trial.shots) + 1) if trial.task.draws(k))
    rows, random = replace(trial, shots=shots).examples, trial.random
    labels: list[Label] = list(rows.labels)
    swapped = random.permutation(len(labels))[: max(1, round(_SWAPPED * len(labels)))]
    for at in swapped:
        others = sorted(set(rows.labels) - {labels[at]})
        labels[at] = others[random.integers(len(others))]
    diagnostics = diagnostics_of(trial.fit(Rows(rows.texts, tuple(labels))), trial.embed)
    ranked = diagnostics.held_out.rows[np.argsort(diagnostics.label_probabilities, kind="stable")]
    most_doubted = {
        diagnostics.examples.texts[at] for at in ranked[: round(_LOOKED_AT * len(labels))]
    }
    flagged = {suspect.text for suspect in suspects(diagnostics)}
    is_flagged = np.array([text in flagged for text in rows.texts])
    return {
        "Swapped labels found": float(np.mean([rows.texts[at] in most_doubted for at in swapped])),
        "Swapped flagged": float(is_flagged[swapped].mean()),
        "True flagged": float(np.delete(is_flagged, swapped).mean()),
    }


ON_EXAMPLES: dict[str, Callable[[Draw], Figures]] = {
    "abstain": _abstention,
    "other": _catch_all,
    "mislabelled": _mislabelled,
    "neighbours": _neighbours,
}
