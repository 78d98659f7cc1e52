"""A method from another package, which these tests install with pip."""

import re
from functools import partial
from pathlib import Path

import pytest
from tiny import tiny_rows, write_jsonl

TESTS = Path(__file__).parent.parent


@pytest.fixture
def with_plugin(python, tmp_path):
    alone = "--no-deps", "--no-build-isolation", "--no-index"
    assert python("-m", "pip", "install", *alone, "--target", "site", TESTS / "plugin").status == 0
    return partial(python, PYTHONPATH=str(tmp_path / "site"))


def test_the_conformance_suite_runs_on_it(with_plugin):
    ended = with_plugin(
        "-m", "pytest", "tests/test_conformance.py", "-k", "ridge", cwd=TESTS.parent
    )
    assert ended.status == 0, ended.out
    assert int(re.search(r"(\d+) passed", ended.out)[1]) > 10


def test_its_model_predicts_without_it_and_names_it_for_an_update(
    with_plugin, handful, tiny_encoder, tmp_path
):
    write_jsonl(tmp_path / "rows.jsonl", *tiny_rows(5))
    fit = ["-m", "handful", "fit", "rows.jsonl", "--method", "ridge", "--encoder", tiny_encoder]
    assert "but must be a valid number" in with_plugin(*fit, "-o", "m", "--set", "penalty=x").err
    assert "Only instant" in with_plugin(*fit, "-o", "m", "--multi-label").err
    assert with_plugin(*fit, "-o", "m", "--set", "penalty=.5").status == 0
    assert ",boat," in handful("predict", "m", "--text", "keel hull sail mast").out
    assert "plug-in handful-ridge. Install it" in handful("update", "m", "--remove", "boat").err
