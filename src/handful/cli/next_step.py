"""Functions that write out the command to run next, ready to be pasted into a shell."""

from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path

from typer import Context

from handful.cli.console import shell_word

# A teacher's answers are kept, so the next command does not need these options.
_TEACHER_OPTIONS = (
    "teacher",
    "teacher_url",
    "teacher_option",
    "teacher_column",
    "budget",
    "drop_teacher",
)
_NEVER_REPEATED = ("output", "add", "overwrite", "forget", "keep_corrections", *_TEACHER_OPTIONS)
# The word that each command adds to the name of the sheet that it writes.
_SHEET_SUFFIXES = {"agree": "settle", "audit": "audit", "suggest": "next"}


def command_line(context: Context, words: Sequence[object], without: Collection[str] = ()) -> str:
    """Return the command in `words`, followed by the options that this run was given.

    `without` has the parameter names of any options to leave out.
    """
    parts = [*words]
    skipped = {*_NEVER_REPEATED, *without}
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        is_kept = parameter.param_type_name == "option" and parameter.name not in skipped
        if is_kept and value != parameter.default:
            for each in value if isinstance(value, list | tuple) else [value]:
                parts.append(parameter.opts[0])
                if each is not True:
                    parts.append(str(each))
    return plain_command(*parts)


def plain_command(*words: object) -> str:
    return " ".join(["handful", *map(shell_word, map(_unlike_an_option, words))])


def project_command(name: str, path: Path, question: str | None, *words: object) -> str:
    """Return a command on a project. Pass a `question` only if the project has several."""
    naming = [] if question is None else ["--label-column", question]
    return plain_command(name, path, *naming, *words)


def sheet_command(name: str, path: Path, question: str | None, *words: object) -> str:
    """Return a command that writes some of a project's rows to a new sheet, to fill in."""
    output = unused_name(path, ".xlsx", _SHEET_SUFFIXES[name])
    return project_command(name, path, question, *words, "-o", output)


def unused_name(source: Path, ending: str, kind: str = "labelled") -> Path:
    """Return a path for a copy of `source` that is still free, such as a-labelled-2.xlsx."""
    stem = source.with_suffix("") if source.name.strip("-") else Path("texts")
    numbers = chain([""], (f"-{number}" for number in count(2)))
    names = (f"{stem}-{kind}{number}{ending}" for number in numbers)
    return next(path for path in map(Path, names) if not path.exists())


def _unlike_an_option(word: object) -> str:
    """Put "./" before a path that starts with a dash, which would be read as an option."""
    is_dashed = isinstance(word, Path) and word.name != "-" and str(word).startswith("-")
    return f"./{word}" if is_dashed else str(word)
