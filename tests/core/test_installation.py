"""The advice for a missing extra suits the way in which Handful was installed."""

import json
import sys

import pytest

from handful import HandfulError
from handful.core.errors import require_extra

METADATA = """Name: handful
Requires-Dist: numpy>=2
Requires-Dist: pytest>=1; extra == 'app'
Requires-Dist: pytest>=1; extra == 'stats'
Requires-Dist: no-such-package; extra == 'stats'
"""


@pytest.fixture
def advice(tmp_path, monkeypatch):
    def after_installing(installer, origin, environment="venv", marker="pyvenv.cfg"):
        record = tmp_path / environment / "handful-1.dist-info"
        record.mkdir(parents=True)
        (record.parent / marker).touch()
        (record / "METADATA").write_text(METADATA)
        (record / "INSTALLER").write_text(installer)
        (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(record.parent)
        monkeypatch.setattr(sys, "prefix", str(record.parent))
        monkeypatch.setattr(sys, "executable", "/my env/python")
        with pytest.raises(HandfulError) as raised:
            require_extra("train", "Tuning", "no_such_module")
        return str(raised.value).partition("not found). ")[2]

    return after_installing


@pytest.mark.parametrize(
    ("installer", "place", "command"),
    [
        ("pip", (), '"/my env/python" -m pip install "{}[train]"'),
        ("uv", (), 'uv pip install --python "/my env/python" "{}[train]"'),
        ("uv", ("archive-v0/abc",), 'uv tool run --from "{}[app,train]" handful ...'),
        ("uv", ("handful", "uv-receipt.toml"), 'uv tool install "{}[app,train]"'),
        ("pip", ("handful", "pipx_metadata.json"), 'pipx install --force "{}[app,train]"'),
    ],
)
def test_the_command_is_the_installers_own(advice, tmp_path, installer, place, command):
    (clone := tmp_path / "my clone").mkdir()
    assert advice(installer, {"url": clone.as_uri()}, *place) == f"Run: {command.format(clone)}"


def test_an_editable_install_stays_editable(advice, tmp_path):
    origin = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    assert advice("pip", origin).endswith(f'install --editable "{tmp_path}[train]"')


def test_a_repository_is_named_with_its_commit(advice):
    origin = {"url": "https://example.org/h", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert advice("pip", origin).endswith('"handful[train] @ git+https://example.org/h@abc"')


def test_a_local_repository_is_named_by_its_url_and_not_as_a_working_tree(advice, tmp_path):
    origin = {"url": tmp_path.as_uri(), "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert advice("uv", origin).endswith(f'"handful[train] @ git+{tmp_path.as_uri()}@abc"')


def test_a_source_that_is_gone_is_never_replaced_by_a_name_on_pypi(advice, tmp_path):
    hint = advice("pip", {"url": (tmp_path / "gone").as_uri()})
    assert hint.startswith("In the folder of Handful's source") and hint.endswith('".[train]"')
