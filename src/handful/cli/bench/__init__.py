"""`handful bench`. Benchmarks are imported on demand, so that other commands start quickly."""

from typer import Typer

from handful.cli.bench import (
    cfsl,
    counts,
    deployed,
    draw,
    episodic,
    fetch,
    loop,
    project,
    scale,
    sheets,
    speed,
    suite,
    tables,
    tags,
    trust,
    wiki,
    workbench,
)
from handful.cli.command import Command

app = Typer(no_args_is_help=True, help="Measure Handful beside its peers and the papers.")
for command in (
    sheets.sheets,
    suite.suite,
    trust.trust,
    counts.counts,
    counts.findings,
    counts.flow,
    counts.teacher,
    speed.speed,
    deployed.deployed,
    loop.loop,
    workbench.workbench,
    scale.scale,
    project.project,
    tags.tags,
    cfsl.cfsl,
    episodic.episodic,
    tables.tables,
    draw.draw,
    fetch.fetch,
    wiki.wiki,
):
    app.command(cls=Command)(command)
