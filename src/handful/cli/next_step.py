"""The command to run next, with the options that were given to this one."""

from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path

from typer import Context

from handful.cli.console import shell_word

# Its answers are kept, so the next command need not ask it.
_OF_A_TEACHER = (
    "teacher",
    "teacher_url",
    "teacher_option",
    "teacher_column",
    "budget",
    "drop_teacher",
)
_SHEETS = {"agree": "settle", "audit": "audit", "suggest": "next"}  # in each command's file name


def command_line(context: Context, words: Sequence[object], without: Collection[str] = ()) -> str:
    """`words`, a command and its files, with this run's options but for those named `without`."""
    parts = [*words]
    skipped = {"output", "add", "overwrite", "forget", "keep_corrections", *_OF_A_TEACHER, *without}
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        is_kept = parameter.param_type_name == "option" and parameter.name not in skipped
        if is_kept and value != parameter.default:
            for each in value if isinstance(value, list | tuple) else [value]:
                parts += [parameter.opts[0]] if each is True else [parameter.opts[0], str(each)]
    return plain_command(*parts)


def plain_command(*words: object) -> str:
    return " ".join(["handful", *map(shell_word, map(_unlike_an_option, words))])


def project_command(name: str, path: Path, question: str | None, *words: object) -> str:
    """A command on a project. Its `question` is named only where it has several."""
    asked = [] if question is None else ["--label-column", question]
    return plain_command(name, path, *asked, *words)


def sheet_command(name: str, path: Path, question: str | None, *words: object) -> str:
    """Return a command that writes some of a project's rows to a new sheet, to fill in."""
    output = unused_name(path, ".xlsx", _SHEETS[name])
    return project_command(name, path, question, *words, "-o", output)


def unused_name(source: Path, ending: str, kind: str = "labelled") -> Path:
    """A name for a copy of a file, which no file has yet."""
    stem = source.with_suffix("") if source.name.strip("-") else Path("texts")
    numbers = chain([""], (f"-{number}" for number in count(2)))
    names = (f"{stem}-{kind}{number}{ending}" for number in numbers)
    return next(path for path in map(Path, names) if not path.exists())


def _unlike_an_option(word: object) -> str:
    is_dashed = isinstance(word, Path) and word.name != "-" and str(word).startswith("-")
    return f"./{word}" if is_dashed else str(word)
