"""The page that describes the API. It is plain HTML, which loads nothing from another host."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader


def reference_page(api: Mapping[str, Any]) -> str:
    """Show the routes and bodies of an OpenAPI description."""
    environment = Environment(loader=PackageLoader("handful.server", "."), autoescape=True)
    environment.filters["type_name"] = _type_name
    # Only the body that a client sends has an example, and this puts it first.
    bodies = sorted(api["components"]["schemas"].items(), key=lambda b: "examples" not in b[1])
    return environment.get_template("reference.html").render(paths=api["paths"], bodies=bodies)


def _type_name(schema: Mapping[str, Any]) -> str:
    """Describe a JSON Schema in words, as in "list of (string or null)"."""
    match schema:
        case {"$ref": reference}:
            return str(reference).rpartition("/")[2]
        case {"anyOf": choices}:
            return " or ".join(map(_type_name, choices))
        case {"enum": values}:
            return " or ".join(f'"{value}"' for value in values)
        case {"prefixItems": parts}:
            return f"[{', '.join(map(_type_name, parts))}]"
        case {"items": item} if "anyOf" in item:
            return f"list of ({_type_name(item)})"
        case {"items": item}:
            return f"list of {_type_name(item)}"
    return str(schema.get("type", "any"))
