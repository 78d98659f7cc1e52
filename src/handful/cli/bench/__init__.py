"""`handful bench` and its subcommands.

Each subcommand imports its benchmark only when it runs, so that the help starts quickly.
"""

from typer import Typer

from handful.cli.bench import accuracy, counts, data, learning, papers, timing
from handful.cli.command import Command, Group

app = Typer(
    cls=Group, no_args_is_help=True, help="Measure Handful beside its peers and the papers."
)
for command in (
    accuracy.sheets,
    learning.corrections,
    learning.languages,
    learning.tones,
    learning.long,
    accuracy.suite,
    accuracy.trust,
    counts.counts,
    counts.findings,
    counts.drivers,
    counts.names,
    counts.flow,
    counts.teacher,
    timing.speed,
    timing.deployed,
    timing.loop,
    timing.workbench,
    timing.scale,
    timing.project,
    accuracy.tags,
    papers.cfsl,
    papers.episodic,
    papers.tables,
    data.draw,
    data.fetch,
    data.wiki,
    data.knowledge,
):
    app.command(cls=Command)(command)
