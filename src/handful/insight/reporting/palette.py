"""The style sheet's colours, for the files that cannot use a style sheet."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files


@cache
def style_sheet() -> str:
    return files(__package__).joinpath("report.css").read_text("utf-8")


@cache
def light_colours() -> Mapping[str, str]:
    """Map each token's name to its colour in the light theme, as in "#dc722c"."""
    return dict(re.findall(r"--([\w-]+): light-dark\((#\w{6}),", style_sheet()))
