"""The command that adds an extra to Handful, in the way that this copy was installed."""

import json
import re
import sys
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname


def advice_to_install(extra: str) -> str:
    """Return a sentence that ends with the command to install an extra.

    Handful is not on PyPI, so the command names the folder, wheel or repository that it came from.
    """
    try:
        installed = distribution("handful")
    except PackageNotFoundError:
        return f'In the folder of Handful\'s source, run: {_python()} -m pip install ".[{extra}]"'
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    source, environment = _source_of(origin), Path(sys.prefix).resolve()
    is_by_uv = (installed.read_text("INSTALLER") or "").strip() == "uv"
    editable = "--editable " if origin.get("dir_info", {}).get("editable") else ""
    # A tool's environment is built afresh, and so must be told of the extras that it has already.
    all_extras = _requirement(source, ",".join(sorted({extra, *_extras_of(installed)})))
    if (environment / "uv-receipt.toml").exists():
        command = f"uv tool install {editable}{all_extras}"
    elif (environment / "pipx_metadata.json").exists():
        command = f"pipx install --force {editable}{all_extras}"
    # The environment is in uv's cache.
    elif is_by_uv and environment.parent.name.startswith("archive-v"):
        command = f"uv tool run --from {all_extras} handful ..."
    elif is_by_uv:
        command = f"uv pip install --python {_python()} {editable}{_requirement(source, extra)}"
    else:
        command = f"{_python()} -m pip install {editable}{_requirement(source, extra)}"
    return f"Run: {command}" if source else f"In the folder of Handful's source, run: {command}"


def _source_of(origin: dict[str, Any]) -> str:
    """Return the path or address that the installer recorded, or "" if that is unknown or gone."""
    url = str(origin.get("url", ""))
    path = url2pathname(urlsplit(url).path) if url.startswith("file:") else ""
    if path and not Path(path).exists():
        return ""
    # A local repository is named by its URL too, since its working tree may hold other code.
    if repository := origin.get("vcs_info"):
        return f"{repository['vcs']}+{url}@{repository['commit_id']}"
    return path or url


def _requirement(source: str, extras: str) -> str:
    return f'"handful[{extras}] @ {source}"' if "://" in source else f'"{source or "."}[{extras}]"'


def _extras_of(installed: Distribution) -> set[str]:
    """Return the extras whose packages are all present, ignoring those for some platforms only."""
    extras, incomplete = set(), set()
    for requirement in installed.requires or ():
        if match := re.fullmatch(r"([\w.-]+)[^;]*; *extra == .([\w-]+).", requirement):
            package, extra = match.groups()
            extras.add(extra)
            try:
                distribution(package)
            except PackageNotFoundError:
                incomplete.add(extra)
    return extras - incomplete


def _python() -> str:
    return f'"{sys.executable}"' if " " in sys.executable else sys.executable
