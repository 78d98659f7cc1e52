"""The command to run next, with the options that were given to this one."""

from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from typer import Context

from handful.cli.console import shell_word

# Its answers are kept, so the next command need not ask it.
_OF_A_TEACHER = ("teacher", "teacher_url", "teacher_column", "budget", "drop_teacher")


def command_line(context: Context, words: Sequence[object], without: Collection[str] = ()) -> str:
    """`words` are the command and its files. `without` names parameters that no longer apply."""
    parts, skipped = (
        [*map(_unlike_an_option, words)],
        {"output", "add", "overwrite", "forget", *_OF_A_TEACHER, *without},
    )
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if (
            parameter.param_type_name == "option"
            and parameter.name not in skipped
            and value != parameter.default
        ):
            for each in value if isinstance(value, list | tuple) else [value]:
                parts += [parameter.opts[0]] if each is True else [parameter.opts[0], str(each)]
    return plain_command(*parts)


def plain_command(*words: object) -> str:
    return " ".join(["handful", *map(shell_word, map(_unlike_an_option, words))])


def unused_name(source: Path, ending: str, kind: str = "labelled") -> Path:
    """For a copy of a file."""
    stem = source.with_suffix("") if source.name.strip("-") else Path("texts")
    names = (f"{stem}-{kind}{f'-{number}' * (number > 1)}{ending}" for number in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def _unlike_an_option(word: object) -> str:
    is_dashed = isinstance(word, Path) and word.name != "-" and str(word).startswith("-")
    return f"./{word}" if is_dashed else str(word)
