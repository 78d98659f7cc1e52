"""The report: one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files

from handful.core.errors import counted
from handful.core.model import Model
from handful.core.printable import printable
from handful.insight import charts, findings
from handful.insight.diagnostics import Diagnostics
from handful.insight.evaluation import Evaluation
from handful.insight.topics import Group

_SHOWN_CHARACTERS = 240


def report_page(
    model: Model,
    diagnostics: Diagnostics,
    figures: Evaluation | None,
    unlabelled: int,
    groups: Sequence[Group],
) -> str:
    """`groups` are those among the `unlabelled` texts that no label covers."""
    from jinja2 import Environment, StrictUndefined

    single = not model.examples.multi_label
    twins = findings.twins(diagnostics)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        shown=partial(printable, most=_SHOWN_CHARACTERS), percent="{:.0%}".format, counted=counted
    )
    template = files("handful.insight").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        model=model,
        example_count=len({*model.examples.texts, *model.examples.untagged}),
        conflicts=[pair for pair in twins if pair.labels[0] != pair.labels[1]],
        repeats=[pair for pair in twins if pair.labels[0] == pair.labels[1]],
        suspects=findings.suspects(diagnostics) if single else [],
        overlaps=findings.overlaps(diagnostics) if single else [],
        needs=findings.needs(diagnostics),
        unlabelled=unlabelled,
        groups=groups,
        map=charts.map_of(diagnostics),
        figures=figures,
        matrix=figures and charts.matrix_of(figures),
    )
