"""`handful discover`"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import rich.table
from rich.console import Console
from typer import Argument, Context, Option

from handful.cli import options, shared
from handful.cli.console import plain, say
from handful.cli.next_step import command_line, unused_name
from handful.core.errors import counted
from handful.core.labels import each_label
from handful.core.preparation import Preparation
from handful.core.printable import printable
from handful.insight.topics import Group
from handful.project.opening import open_work
from handful.tables.table import Table
from handful.tables.writing import copy_ending
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.discover import description_of, discovered
from handful.workflow.tasks import frozen_options


def discover(
    texts: Annotated[Path, Argument(metavar="TEXTS", help="The rows. Some may have labels.")],
    count: Annotated[
        int | None, Option("--count", "-n", help="How many groups. By default, it chooses.")
    ] = None,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    clean: options.Clean = None,
    seed: options.Seed = 0,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Propose labels for a sheet that has none, or find the topics that its labels miss."""
    to.require_apart(texts)
    to.require_unedited()
    request = replace(shared.request_of(context, reader), guesses_several=True)
    work = open_work(texts, request).with_one_question()
    (now,) = work.snapshots
    remembered = work.options_for(now)
    own = Preparation(clean=remembered.get("clean")).first_pieces(now.texts)
    known = [pair for pair in zip(own, now.answers, strict=True) if each_label(pair[1])]
    frozen = frozen_encoder(frozen_options(remembered), own, embed)
    found = discovered(frozen, own, known, count, seed, embed)
    if as_json:
        print(json.dumps(asdict(found)))
    if not found.groups:
        say("The labels cover every group. To see all groups, give a sheet without labels.")
        return
    if known:
        say(
            f"Some rows have labels, so these are the {counted(len(found.groups), 'group')} that "
            "no label covers."
        )
    if to.path or not (as_json or to.format == "table"):
        rows = [
            [g.name, description_of(g), g.size, *g.examples, *[None] * (3 - len(g.examples))]
            for g in found.groups
        ]
        columns = ["label", "description", "size", "example_1", "example_2", "example_3"]
        to.write(Table.of("groups", columns, rows))
    if not as_json and (to.path or to.format == "table"):
        _show(found.groups)
    if to.path:
        output = unused_name(texts, copy_ending(texts))
        words = ["classify", texts, "--descriptions", to.path, "-o", output]
        command = command_line(context, words, ["count", "as_json", "format_name"])
        say(
            f"Rename or delete rows of {to.path}; rows with one name are merged. Then run: "
            f"{command}"
        )
    elif not as_json:
        say("To edit these and use them as labels, write them to a file: add -o labels.xlsx")


def _show(groups: Sequence[Group]) -> None:
    table = rich.table.Table("label", "rows", "words", "typical row", box=None, pad_edge=False)
    for group in groups:
        cells = (
            group.name,
            f"{group.size:,}",
            ", ".join(group.words),
            printable(group.examples[0], 70),
        )
        table.add_row(*map(plain, cells))
    Console().print(table)
