"""What is released keeps working: each line of surface.txt must hold in every later release.

After adding to the surface, run this file as a script. It appends the new lines and removes none.
"""

import dataclasses
import inspect
from pathlib import Path

from typer.main import get_command

import handful
import handful.plugins
import handful.spark
from handful.cli.app import app
from handful.insight.evaluation import Bin, Confusion, Coverage, LabelFigures, MultiLabelEvaluation
from handful.methods.registry import BUILT_IN
from handful.server.app import build_app
from handful.server.guards import Rules
from handful.tables.audit_columns import AUDIT, BEFORE
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES

RECORD = Path(__file__).with_name("surface.txt")


def python_lines(name, thing):
    yield name
    if inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
        for at, each in enumerate(inspect.signature(thing).parameters.values()):
            place = "keyword" if each.kind is each.KEYWORD_ONLY else f"place {at}"
            default = "required" if each.default is each.empty else f"default {each.default!r}"
            yield f"{name}({each.name}): {place}, {default}"
    elif isinstance(thing, property):
        return
    elif issubclass(thing, Exception):
        yield f"{name} is a {thing.__base__.__name__}"
    else:
        for member in vars(thing):
            if member == "__init__" or not member.startswith(("_", "set_")):
                found = getattr(thing, member)
                yield from python_lines(f"{name}.{member}", getattr(found, "__func__", found))


def command_lines(name, command):
    yield name
    for at, each in enumerate(command.params):
        kind = "flag" if getattr(each, "is_flag", False) else "values" if each.multiple else "value"
        for option in each.opts if each.param_type_name == "option" else [f"argument {at}"]:
            default = "required" if each.required else f"default {each.default}"
            yield f"{name} {option}: {kind}, {default}"
            if option == "--label-column":  # it took one value before it took several
                yield f"{name} {option}: value, {default}"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_lines(f"{name} {child_name}", child)


def http_lines():
    api = build_app(None, Rules(None, 1, 1, 1, True)).openapi()
    yield from (f"{verb.upper()} {path}" for path, verbs in api["paths"].items() for verb in verbs)
    for name, schema in api["components"]["schemas"].items():
        for field in schema["properties"] if "Validation" not in name else ():
            yield f"body {name}.{field}" + ", required" * (field in schema.get("required", ()))


def surface():
    for module in (handful, handful.spark):
        for name in module.__all__:
            yield from python_lines(f"{module.__name__}.{name}", getattr(module, name))
    yield from (f"handful.plugins.{name}" for name in handful.plugins.__all__)
    yield from command_lines("$ handful", get_command(app))
    yield from http_lines()
    yield from (f"column {name}" for name in (*OWN_NAMES, *EXPLANATION_NAMES, AUDIT, BEFORE))
    for part in (MultiLabelEvaluation, LabelFigures, Confusion, Coverage, Bin):
        yield from (f"figure {part.__name__}.{field.name}" for field in dataclasses.fields(part))
    for name, method in BUILT_IN.items():
        yield from (f"method {name}, preset {preset}" for preset in method.presets)
    for name in ("instant", "cat2vec", "protonet"):
        method = BUILT_IN[name]
        accepted = vars(method.presets["default"])
        yield from (f"setting of {name}: {key}" for key in accepted)


def recorded():
    return RECORD.read_text("utf-8").splitlines()


def test_nothing_that_was_released_has_changed():
    assert not sorted(set(recorded()) - set(surface()))


def test_every_addition_is_recorded():
    assert not sorted(set(surface()) - set(recorded()))


if __name__ == "__main__":
    RECORD.write_text("\n".join(dict.fromkeys([*recorded(), *surface()])) + "\n", "utf-8")
