"""The report: one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path

from handful.core.atomic import replacing_file, require_parent
from handful.core.errors import HandfulError, counted, require_extra
from handful.core.labels import Answer
from handful.core.model import Model
from handful.core.printable import printable
from handful.insight import charts, findings
from handful.insight.diagnostics import Diagnostics
from handful.insight.evaluation import evaluate

_SHOWN_CHARACTERS = 240


def write_report(
    model: Model,
    path: Path,
    test: tuple[Sequence[str], Sequence[Answer]] | None = None,
    unlabelled: Sequence[str] = (),
) -> None:
    require_extra("report", "A report", "jinja2")
    from jinja2 import Environment, StrictUndefined

    require_parent(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise HandfulError(f"A report is a web page, so {path} will not do. End its name in .html.")
    diagnostics, single = Diagnostics.of(model), not model.examples.multi_label
    figures = evaluate(model, *test) if test else None
    texts = sorted({text for text in unlabelled if text.strip()} - {*model.examples.texts})
    strays, groups = findings.stray_groups(diagnostics, model, texts)
    twins = findings.twins(diagnostics)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        shown=partial(printable, most=_SHOWN_CHARACTERS), percent="{:.0%}".format, counted=counted
    )
    template = files("handful.insight").joinpath("report.html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        model=model,
        example_count=len({*model.examples.texts, *model.examples.untagged}),
        conflicts=[pair for pair in twins if pair.labels[0] != pair.labels[1]],
        repeats=[pair for pair in twins if pair.labels[0] == pair.labels[1]],
        suspects=findings.suspects(diagnostics) if single else [],
        overlaps=findings.overlaps(diagnostics) if single else [],
        needs=findings.needs(diagnostics),
        unlabelled=len(texts),
        strays=strays,
        groups=groups,
        map=charts.map_of(diagnostics),
        figures=figures,
        matrix=figures and charts.matrix_of(figures),
    )
    with replacing_file(path) as draft:
        draft.write_text(page, encoding="utf-8")
