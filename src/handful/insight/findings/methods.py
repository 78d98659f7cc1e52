"""How a report's figures were made, in words."""

from collections.abc import Mapping
from importlib.metadata import version

from handful.core.errors import counted
from handful.core.personal import mask_personal
from handful.core.printable import printable
from handful.insight.counting.scored import Scored
from handful.insight.findings.results import Results
from handful.insight.findings.score import ScoreSummary
from handful.insight.findings.sentences import in_quotes, joined, percent, percent_range
from handful.tables.names import name_key

CITATION = "To cite"


def describe_method(findings: Results, scored: Scored, tests: Mapping[str, int]) -> dict[str, str]:
    """Map each heading of the method to its text. The last is a paragraph for a paper."""
    evidence, counts, rest = scored.evidence, findings.counts, int(scored.evidence.unknown.sum())
    parts = {"Base": counts.basis}
    if not evidence.kind.is_single:
        parts["Base"] += " A row may have several labels, so shares need not add up to 100%."
    people = "People"
    if counts.where:
        people = f"Of the whole sheet's {len(evidence.truth):,} rows, people"
    parts["Labels"] = (
        f"{people} labelled {findings.labelled:,}, and those labels count as they are."
    )
    if rest:
        parts["Labels"] += f" A model labelled the other {rest:,}."
        parts["Accuracy"] = _accuracy(findings, evidence.kind.is_single)
    if evidence.confirmed:
        parts["Labels"] += f" {evidence.confirmed:,} of those were confirmed in bulk."
    if counts.teacher:
        parts["Teacher"] = str(counts.teacher)
    if rest and findings.corrected:
        parts["Intervals"] = (
            "All are 95% intervals. Those of shares allow for the model's mistakes on these rows, "
            "and say nothing of people who wrote none."
        )
    if findings.score:
        parts["The score"] = describe_scale(findings.score)
        parts["Effects on the score"] = _effects(findings.score, scored)
    if tests:
        parts["Differences"] = (
            f"{_were(sum(tests.values()), 'comparison')} made, by "
            f"{joined([*map(printable, tests)])}. One is told only if chance and the model's "
            "mistakes are unlikely to explain it. If nothing differed, at most one such report in "
            "ten would tell any. A difference does not say its cause."
        )
    if findings.cluster:
        parts["Rows that belong together"] = (
            f"Rows with the same {in_quotes(findings.cluster)} count as one unit in tests and in "
            f"the effects' intervals. There are {findings.units:,} units."
        )
    if any(statement.quotes for statement in findings.statements):
        parts["Quotes"] = (
            "They are typical texts. Any that may hold a name, an address, a date of birth or a "
            "long number were passed over, by rules that can miss some."
        )
    return parts | {CITATION: _citation(findings, scored, bool(tests))}


def describe_scale(score: ScoreSummary) -> str:
    words = f"{in_quotes(score.column)} runs from {score.worst:g} (worst) to {score.best:g} (best)."
    if not score.set_aside:
        return words
    codes = joined([in_quotes(mask_personal(code)) for code in score.set_aside])
    rows = counted(sum(score.set_aside.values()), "row")
    return f"{words} Set aside as not on that scale: {codes}, in {rows}."


def _were(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'}"


def _accuracy(findings: Results, is_single: bool) -> str:
    if not findings.corrected:
        return "No audit speaks for all these rows, so the figures hold the model's mistakes."
    words = (
        f"{_were(findings.counts.audited, 'row')} drawn at random, and labelled without "
        "sight of the model's answer. They correct the figures for its mistakes."
    )
    if not (accuracy := findings.counts.accuracy):
        return words
    return (
        f"{words} The model's {'label' if is_single else 'whole set of topics'} is right in "
        f"{percent(accuracy.estimate)} of its rows ({percent_range(accuracy.low, accuracy.high)})."
    )


def _effects(score: ScoreSummary, scored: Scored) -> str:
    words = "Rows with a topic are compared with rows without it, the other topics being equal."
    if scored.evidence.kind.is_single:
        words = "Rows with a label are compared with all other rows."
    if name_key(score.column) in map(name_key, scored.context_columns):
        words += " For this, the model labelled the rows without sight of the score."
    return f"{words} A link is not a cause."


def _citation(findings: Results, scored: Scored, has_tests: bool) -> str:
    evidence, check = scored.evidence, findings.audit
    what = "one label each" if evidence.kind.is_single else "any number of topics each"
    tones = ", and a tone for each topic" if scored.by_tone else ""
    model = f" ({scored.model.description})" if scored.model else ""
    sentences = [
        f"{len(evidence.truth):,} texts were coded with {what}{tones}, from a codebook of "
        f"{len(scored.labels):,}, using Handful {version('handful')}{model}.",
    ]
    if evidence.unknown.any():
        sentences.append(f"People coded {findings.labelled:,} of them, and the model the rest.")
    else:
        sentences.append("People coded all of them.")
    if check and check.kappa is not None:
        mean = "" if evidence.kind.is_single else ", averaged over topics by their frequency,"
        sentences.append(
            f"On a random sample of {check.rows:,} that was coded blind, Cohen's kappa{mean} was "
            f"{check.kappa:.2f}. Each of those texts was scored by a fit that had left it out."
        )
    if findings.corrected and evidence.unknown.any():
        sentences.append(
            "Shares were estimated by recalibrating the model's probabilities on that sample with "
            "a Bayesian logistic regression, and intervals are from its posterior."
        )
    elif evidence.unknown.any():
        sentences.append("Shares are the model's raw counts, uncorrected for its mistakes.")
    if findings.score:
        sentences.append(
            "Effects are from a linear regression of the score on the codes, allowing for coding "
            "errors by regression calibration and imputation, with "
            f"{'cluster-robust' if findings.cluster else 'robust'} standard errors."
        )
    if has_tests:
        sentences.append("Comparisons share a family-wise error rate of 10%, by Bonferroni's rule.")
    if findings.counts.weight:
        sentences.append(f"Rows were weighted by {in_quotes(findings.counts.weight)}.")
    return " ".join(sentences)
