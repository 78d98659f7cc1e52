"""What Typer lacks: repeatable pairs, a warning of repeats, and the usual options first."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from handful.core.errors import HandfulError, listed
from handful.core.notices import warn

_PAIR_JOIN = "\0"  # which no argument can hold
_TWO_VALUES = re.compile(r"[A-Z]+ .+")  # as help shows them
# The options that a command's help lists first. One that is not named here has only a few.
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
    pairs = [value.partition(_PAIR_JOIN) for value in values or ()]
    if not all(mark for _, mark, _ in pairs):
        what = "two labels" if flag in ("--rename", "--merge") else "a label and a value"
        raise HandfulError(f"{flag} takes {what}. Give the label, and then what it becomes.")
    return [(first, second) for first, _, second in pairs]


def _show_flags_bare(parameters: Iterable[Any]) -> None:
    """Typer writes "<bool>" after a flag, which would read as a value to type."""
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
        for each in self.params if usual else ():
            if isinstance(each, TyperOption):
                panel = each.rich_help_panel or "More options"
                each.rich_help_panel = None if {*each.opts} & {*usual} else panel
        _show_flags_bare(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {
            name: each
            for each in self.params
            if each.param_type_name == "option" and not getattr(each, "is_flag", False)
            for name in each.opts
        }
        rest, joined, seen = iter(args), [], set()
        for word in rest:
            name, *first = word.split("=", 1)
            if name not in options:
                joined.append(word)
                continue
            # No option both repeats and takes two values, so each pair is made one.
            option = options[name]
            is_pair = option.multiple and bool(_TWO_VALUES.fullmatch(option.metavar or ""))
            values = [*first, *islice(rest, 1 + is_pair - len(first))]
            joined += [name, _PAIR_JOIN.join(values)] if values else [name]
            if option.name in seen and not option.multiple:
                warn(f"{name} was given more than once. Only the last, {listed(values)}, is used.")
            seen.add(option.name)
        return super().parse_args(ctx, joined)
