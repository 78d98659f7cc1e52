"""Two things that Typer's parsing lacks."""

from itertools import islice
from typing import Any

from typer.core import TyperCommand

from handful.core.errors import listed
from handful.core.notices import warn

PAIR_JOIN = "\0"  # which no argument can hold


class Command(TyperCommand):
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
            values = [*first, *islice(rest, 1 + (name == "--rename") - len(first))]
            joined += [name, PAIR_JOIN.join(values)] if values else [name]
            if options[name].name in seen and not options[name].multiple:
                warn(f"{name} was given more than once. Only the last, {listed(values)}, is used.")
            seen.add(options[name].name)
        return super().parse_args(ctx, joined)
