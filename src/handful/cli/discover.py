"""`handful discover`"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Context, Option

from handful.actions.asking import open_question
from handful.actions.tasks import frozen_options
from handful.cli import options, shared
from handful.cli.console import plain, plain_table, say
from handful.cli.next_step import command_line, unused_name
from handful.core.answers import each_label
from handful.core.errors import counted
from handful.core.preparation import Preparation
from handful.core.printable import printable
from handful.exchange.exports import Export
from handful.insight.topics import Group
from handful.learning.checkpoints import frozen_encoder
from handful.learning.discover import GroupOptions, discover_groups, in_families
from handful.tables.table import Table
from handful.tables.writing import copy_ending
from handful.teacher.naming import GroupNamer


def discover(
    texts: Annotated[Path, Argument(metavar="TEXTS", help="The rows. Some may have labels.")],
    count: Annotated[
        int | None,
        Option("--count", "-n", metavar="N", help="How many groups. By default, it chooses."),
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(metavar="GROUP", help="Divide this group of an earlier run. Repeatable."),
    ] = None,
    as_json: options.Json = False,
    encoder: options.Encoder = "default",
    clean: options.Clean = None,
    seed: options.Seed = 0,
    *,
    to: shared.Writing,
    reader: shared.LabelsReader,
    teacher: shared.ChatTeacher,
    embed: shared.Embedding,
    context: Context,
) -> None:
    """Propose labels, by grouping the texts.

    If some rows have labels, it gives only the groups that those miss.
    """
    to.require_apart(texts)
    to.require_unedited()
    work = open_question(texts, replace(shared.request_of(context, reader), is_trial=True))
    dataset = work.dataset
    remembered = work.options_for(dataset)
    pieces = Preparation(clean=remembered.get("clean")).first_pieces(dataset.texts)
    answers = zip(pieces, dataset.answers, strict=True)
    labelled = [(piece, answer) for piece, answer in answers if each_label(answer)]
    frozen = frozen_encoder(frozen_options(remembered), pieces, embed)
    grouping = GroupOptions(count, split or (), seed, GroupNamer(teacher) if teacher else None)
    discovery = discover_groups(frozen, pieces, labelled, dataset.view.other_cells, grouping, embed)
    if as_json:
        groups = [asdict(group) | {"label": group.label} for group in discovery.groups]
        print(json.dumps({"groups": groups, "assignments": discovery.assignments}))
    if not discovery.groups:
        say("The labels cover every group. To see all groups, give a sheet without labels.")
        return
    if labelled:
        say(f"Some rows have labels. They leave out {counted(len(discovery.groups), 'group')}.")
    families = in_families(discovery.groups)
    if to.path or (not as_json and to.format != "table"):
        to.write(Export(_table_of(families)))
    if not as_json and (to.path or to.format == "table"):
        _show(families)
    if to.path:
        output = unused_name(texts, copy_ending(texts))
        words = ["classify", texts, "--descriptions", to.path, "-o", output]
        if discovery.of_passages and not labelled and dataset.kind.is_single:
            words.append("--tones")
            say("A row speaks of several things. With --tones, it gets each topic and its tone.")
        command = command_line(context, words, ["count", "split", "as_json", "format_name"])
        say(
            f"Rename or delete rows of {to.path}; rows with one name are merged. To "
            f"divide a group, run this again with --split NAME. Then run: {command}"
        )
    elif not as_json:
        say("To edit these and use them as labels, write them to a file: add -o labels.xlsx")


def _table_of(groups: Sequence[Group]) -> Table:
    columns = ["label", "description", "size", "example_1", "example_2", "example_3"]
    is_named = any(group.named_by for group in groups)
    if is_named:
        columns.append("named_by")
    rows = []
    for group in groups:
        examples = [*group.examples, None, None][:3]
        row = [group.label, group.description, group.size, *examples]
        rows.append([*row, group.named_by] if is_named else row)
    return Table.of("groups", columns, rows)


def _show(groups: Sequence[Group]) -> None:
    table = plain_table("label", "rows", "description", "typical row")
    for parent, family in groupby(groups, lambda group: group.parent):
        if parent:
            table.add_row(plain(parent, "bold"))
        for group in family:
            name = f"  {group.name}" if parent else group.name
            typical = printable(group.examples[0], 70)
            table.add_row(*map(plain, (name, f"{group.size:,}", group.description, typical)))
    Console().print(table)
    if named := [group.named_by for group in groups if group.named_by]:
        total = counted(len(groups), "group")
        say(f"{named[0]} named and described {len(named)} of these {total}.")
