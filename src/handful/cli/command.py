"""Subclasses of Typer's commands, which add three things that it lacks.

An option can both take two values and be repeated. Repeating any other option gives a warning.
The help lists a command's usual options before the rest.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from handful.core.errors import HandfulError, listed
from handful.core.notices import warn

_PAIR_JOIN = "\0"  # No command-line argument can contain this character.
_TWO_VALUES = re.compile(r"[A-Z]+ .+")  # This matches a metavar such as "OLD NEW".
# The options that each command's help lists first. The other commands have only a few options.
USUAL_OPTIONS = {
    "label": "--text-column --labels --tones --port",
    "classify": "--output --labels --tones --multi-label --text-column --label-column",
    "add": "--tones --text-column --descriptions --as",
    "findings": "--output --score --by --where",
    "discover": "--output --count --text-column",
    "suggest": "--output --count --model",
    "agree": "--output --sample --label-column",
    "audit": "--output --count",
    "count": "--output --by --where --weight",
    "fit": "--output --unlabelled --text-column --label-column --multi-label --tones",
    "predict": "--text --output --abstain --explain",
    "update": "--add --test --restore --rename --remove",
    "evaluate": "--json --text-column --label-column",
    "report": "--output --unlabelled",
    "calibrate": "--target-precision --each-label",
    "serve": "--host --port --api-key",
    "compress": "--output --cascade",
    "pretrain": "--output --method --extractor --mi --encoder",
}


def pairs_in(values: list[str] | None, flag: str) -> list[tuple[str, str]]:
    """Split each value of a two-valued option, which `Command.parse_args` has joined."""
    pairs = [value.partition(_PAIR_JOIN) for value in values or ()]
    if not all(mark for _, mark, _ in pairs):
        what = "two labels" if flag in ("--rename", "--merge") else "a label and a value"
        raise HandfulError(f"{flag} takes {what}. Give the label, and then what it becomes.")
    return [(first, second) for first, _, second in pairs]


def _show_flags_bare(parameters: Iterable[Any]) -> None:
    """Remove the "<bool>" that Typer shows after a flag, which looks like a value to type."""
    for each in parameters:
        if getattr(each, "is_flag", False):
            each.metavar = ""


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _show_flags_bare(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        usual = USUAL_OPTIONS.get(ctx.command_path.removeprefix("handful "), "").split()
        for each in self.params:
            if usual and isinstance(each, TyperOption):
                if set(each.opts) & set(usual):
                    each.rich_help_panel = None
                elif not each.rich_help_panel:
                    each.rich_help_panel = "More options"
        _show_flags_bare(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {
            name: each
            for each in self.params
            if each.param_type_name == "option" and not getattr(each, "is_flag", False)
            for name in each.opts
        }
        words, joined, seen = iter(args), [], set()
        for word in words:
            name, *attached = word.split("=", 1)
            if name not in options:
                joined.append(word)
                continue
            # Typer cannot repeat an option that takes two values, so they are joined into one.
            option = options[name]
            is_pair = option.multiple and _TWO_VALUES.fullmatch(option.metavar or "")
            value_count = 2 if is_pair else 1
            values = [*attached, *islice(words, value_count - len(attached))]
            joined += [name, _PAIR_JOIN.join(values)] if values else [name]
            if option.name in seen and not option.multiple:
                warn(f"{name} was given more than once. Only the last, {listed(values)}, is used.")
            seen.add(option.name)
        return super().parse_args(ctx, joined)
