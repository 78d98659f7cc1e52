"""The documented interface keeps working: each line of surface.txt must hold in later releases.

After adding to the manual, run this file as a script. It appends the new lines and removes none.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import handful
import handful.plugins
import handful.spark
from handful.cli.app import make_app
from handful.cli.command import USUAL_OPTIONS
from handful.insight.evaluation import Bin, Confusion, Coverage, LabelFigures, MultiLabelEvaluation
from handful.methods.registry import BUILT_IN
from handful.server.app import build_app
from handful.server.guards import Rules
from handful.tables.audit_columns import AUDIT, BEFORE
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES

ROOT = Path(__file__).parent.parent
RECORD = ROOT / "tests" / "surface.txt"

# The next functions describe the interface, one fact to a line. Each line comes with the words that
# the manual must contain for that fact to count as documented.


def parameter_lines(name, function, words):
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind >= each.KEYWORD_ONLY else f"place {at}"
        default = "required" if each.default is each.empty else f"default {each.default!r}"
        if each.name not in ("self", "cls"):
            yield f"{name}({each.name}): {place}, {default}", {*words, each.name}


def python_lines(name, thing):
    short_name = name.rpartition(".")[2]
    yield name, {short_name}
    if inspect.isfunction(thing):
        yield from parameter_lines(name, thing, {short_name})
    elif issubclass(thing, Exception):
        yield f"{name} is a {thing.__base__.__name__}", {short_name, thing.__base__.__name__}
    else:
        if dataclasses.is_dataclass(thing):
            yield from ((f"{name}.{f.name}", {f.name}) for f in dataclasses.fields(thing))
        else:
            yield from parameter_lines(name, thing, {f"{short_name}("})
        for member, attribute in vars(thing).items():
            method = getattr(attribute, "__func__", attribute)
            if inspect.isfunction(method) and not member.startswith("_"):
                yield f"{name}.{member}", {short_name, f"{member}("}
                yield from parameter_lines(f"{name}.{member}", method, {short_name, f"{member}("})


def command_lines(path, command):
    name = " ".join(["$ handful", *path])
    yield name, {*path}
    for at, each in enumerate(command.params):
        kind = "flag" if getattr(each, "is_flag", False) else "value"
        default = "required" if each.required else f"default {each.default}"
        is_option = each.param_type_name == "option"
        # The manual uses an option's shortest spelling.
        words = {*path, min(each.opts, key=len)} if is_option else {*path}
        for option in [*each.opts, *each.secondary_opts] if is_option else [f"argument {at}"]:
            yield f"{name} {option}: {kind}, {default}", words
            if each.multiple:
                yield f"{name} {option}: repeatable", words
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_lines([*path, child_name], child)


def http_lines():
    api = build_app(None, Rules(None, 1, 1, 1, True)).openapi()
    for path, verbs in api["paths"].items():
        yield from ((f"{verb.upper()} {path}", {path}) for verb in verbs)
    for name, schema in api["components"]["schemas"].items():
        for field in schema["properties"]:
            need = ", required" if field in schema.get("required", ()) else ""
            yield f"body {name}.{field}{need}", {field}


def all_lines():
    for module in (handful, handful.spark):
        for name in module.__all__:
            yield from python_lines(f"{module.__name__}.{name}", getattr(module, name))
    yield from ((f"handful.plugins.{name}", {name}) for name in handful.plugins.__all__)
    yield from command_lines([], get_command(make_app()))
    yield from http_lines()
    for name in (*OWN_NAMES, *EXPLANATION_NAMES, AUDIT, BEFORE):
        yield f"column {name}", {name}
    for part in (MultiLabelEvaluation, LabelFigures, Confusion, Coverage, Bin):
        for field in dataclasses.fields(part):
            yield f"figure {part.__name__}.{field.name}", {"evaluate", field.name}
    for name, method in BUILT_IN.items():
        yield from ((f"method {name}, preset {preset}", {name}) for preset in method.presets)
    for name in ("instant", "cat2vec", "protonet"):
        for key in vars(BUILT_IN[name].presets["default"]):
            yield f"setting of {name}: {key}", {name, key}


def words_in_code(page):
    """Return the names, flags and routes in a page's code. A call also counts with its bracket."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", page.read_text("utf-8"), re.DOTALL))
    return {
        word for form in (r"\w+", r"\w+\(", r"(?<!\w)[-/][\w-]+") for word in re.findall(form, code)
    }


def shown_lines():
    pages = [*map(words_in_code, [ROOT / "README.md", *ROOT.glob("docs/*.md")])]
    manual = set().union(*pages)
    # Benchmarks share option names with other commands, so theirs count only if one page also has
    # the benchmark's name.
    return [
        line
        for line, words in all_lines()
        if any(words <= text for text in (pages if "bench" in words else [manual]))
    ]


def recorded_lines():
    return RECORD.read_text("utf-8").splitlines()


def test_nothing_that_was_released_has_changed():
    assert not sorted({*recorded_lines()} - {line for line, _ in all_lines()})


def test_all_that_the_manual_shows_is_recorded():
    assert not sorted({*shown_lines()} - {*recorded_lines()})


@pytest.mark.parametrize(("name", "command"), get_command(make_app()).commands.items())
def test_a_command_is_in_the_manual_and_has_help(name, command):
    assert f"$ handful {name}" in recorded_lines()
    assert command.help
    assert not [each.name for each in command.params if not each.help]


@pytest.mark.parametrize(("name", "usual"), USUAL_OPTIONS.items())
def test_help_lists_the_usual_options_first(name, usual, handful):
    first_panel = handful(name, "--help").out.split("─ Options ")[1].split("╰")[0]
    listed = re.findall(r"^│ [* ]*(--[\w-]+)", first_panel, re.MULTILINE)
    assert sorted(listed) == sorted([*usual.split(), "--help"])


@pytest.mark.parametrize("words", ["", "bench", "classify", "bench findings"])
def test_help_shows_no_value_after_a_flag(words, handful):
    shown = handful(*words.split(), "--help").out
    assert "--help" in shown
    assert "<bool>" not in shown


def test_a_benchmark_does_not_take_the_usual_options_of_its_namesake(handful):
    assert "More options" in handful("findings", "--help").out
    assert "More options" not in handful("bench", "findings", "--help").out


if __name__ == "__main__":
    RECORD.write_text("\n".join(dict.fromkeys([*recorded_lines(), *shown_lines()])) + "\n", "utf-8")
