"""The report on a model: one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence

from handful.core.model import Model
from handful.insight import charts, label_checks
from handful.insight.diagnostics import Diagnostics
from handful.insight.evaluation import Evaluation
from handful.insight.templates import render
from handful.insight.topics import Group


def report_page(
    model: Model,
    diagnostics: Diagnostics,
    figures: Evaluation | None,
    unlabelled: int,
    groups: Sequence[Group],
) -> str:
    """Return the report's HTML. `groups` are those of the `unlabelled` texts that fit no label."""
    single = model.examples.kind.is_single
    twins = label_checks.twins(diagnostics)
    return render(
        "model_report.html",
        {"percent": "{:.0%}".format},
        model=model,
        example_count=len({*model.examples.texts, *model.examples.untagged}),
        conflicts=[pair for pair in twins if pair.labels[0] != pair.labels[1]],
        repeats=[pair for pair in twins if pair.labels[0] == pair.labels[1]],
        suspects=label_checks.suspects(diagnostics) if single else [],
        overlaps=label_checks.overlaps(diagnostics) if single else [],
        needs=label_checks.needs(diagnostics),
        unlabelled=unlabelled,
        groups=groups,
        map=charts.map_of(diagnostics),
        figures=figures,
        matrix=figures and charts.matrix_of(figures),
    )
