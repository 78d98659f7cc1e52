"""Few-shot text classification: label a handful of rows, and it labels the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from handful.core.errors import HandfulError, HandfulWarning

if TYPE_CHECKING:
    from handful.actions.summary import Summary
    from handful.analysis import agree, audit, discover
    from handful.classifier import Classifier
    from handful.core.audit import Audit
    from handful.core.model import Estimate
    from handful.core.predictions import Explanation, Prediction
    from handful.insight.agreement import Agreement
    from handful.insight.counting.counts import Count, Counts, Interval
    from handful.insight.findings.finding import Finding, Subject
    from handful.insight.findings.quotes import Quote
    from handful.insight.reporting.findings import Findings
    from handful.insight.topics import Discovery, Group
    from handful.pretraining import pretrain
    from handful.projects import Project

__all__ = [
    "Agreement",
    "Audit",
    "Classifier",
    "Count",
    "Counts",
    "Discovery",
    "Estimate",
    "Explanation",
    "Finding",
    "Findings",
    "Group",
    "HandfulError",
    "HandfulWarning",
    "Interval",
    "Prediction",
    "Project",
    "Quote",
    "Subject",
    "Summary",
    "agree",
    "audit",
    "discover",
    "pretrain",
]

# Each name is imported when it is first used. The estimator needs scikit-learn, which would double
# the command's start-up, and the command has a setting to make before NumPy loads.
_MODULES = {
    "Classifier": "classifier",
    "Audit": "core.audit",
    "Estimate": "core.model",
    **dict.fromkeys(("Explanation", "Prediction"), "core.predictions"),
    "pretrain": "pretraining",
    "Project": "projects",
    "Agreement": "insight.agreement",
    **dict.fromkeys(("agree", "audit", "discover"), "analysis"),
    **dict.fromkeys(("Count", "Counts", "Interval"), "insight.counting.counts"),
    **dict.fromkeys(("Finding", "Subject"), "insight.findings.finding"),
    "Findings": "insight.reporting.findings",
    "Quote": "insight.findings.quotes",
    "Summary": "actions.summary",
    **dict.fromkeys(("Discovery", "Group"), "insight.topics"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'handful' has no attribute {name!r}")
    return getattr(import_module(f"handful.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
