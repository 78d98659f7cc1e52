import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from tiny import tiny_rows, write_jsonl

from handful import Classifier
from handful.core.embedded import embed_uncached
from handful.encoders.cache import VectorCache
from handful.encoders.opening import open_encoder
from handful.learning.checkpoints import open_checkpoint

TEXTS, LABELS = tiny_rows(4)
POOL = tiny_rows(30, seed=1)[0]


@pytest.fixture
def classify(handful, tiny_encoder, tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [*TEXTS, *POOL, "a private note"], LABELS)
    return partial(handful, "classify", "rows.jsonl", "--encoder", tiny_encoder)


def test_a_second_run_reads_no_text_and_gives_the_same_answers(classify, texts_read, cache_folder):
    fresh = classify("--no-cache")
    assert not cache_folder.exists()
    assert classify().out == fresh.out
    texts_read.clear()
    assert (classify().out, texts_read) == (fresh.out, [])
    assert stat.S_IMODE(cache_folder.stat().st_mode) == 0o700
    assert not any(b"private" in file.read_bytes() for file in cache_folder.iterdir())


def test_whatever_changes_a_vector_changes_its_key(tiny_encoder):
    start, cache = open_checkpoint(tiny_encoder), VectorCache()
    name = "embeddings.LayerNorm.bias"
    for checkpoint in (
        start,
        start.at("int8"),
        replace(start, config=replace(start.config, prefix="old ")),
        replace(start, config=replace(start.config, max_tokens=5)),
        replace(
            start, weights={**start.weights, name: start.weights[name] + np.arange(32, dtype="f4")}
        ),
    ):
        encoder = open_encoder(checkpoint)
        np.testing.assert_array_equal(
            cache(encoder, TEXTS).views, embed_uncached(encoder, TEXTS).views
        )


def zeroed(file):
    with sqlite3.connect(file) as database:
        database.execute("UPDATE vectors SET views = zeroblob(length(views))")


def locked(file):
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("BEGIN EXCLUSIVE")
    return database


def unusable(file):
    shutil.rmtree(file.parent)
    file.parent.write_text("not a folder")


@pytest.mark.parametrize("harm", [lambda f: f.write_text("x" * 999), zeroed, locked, unusable])
def test_a_cache_that_fails_costs_one_note_and_no_answer(harm, classify, cache_folder, monkeypatch):
    monkeypatch.setattr("handful.encoders.cache._LOCK_SECONDS", 0.1)
    expected = classify().out
    _held = harm(cache_folder / "vectors.sqlite")
    ended = classify()
    assert (ended.status, ended.out, ended.err.count("vector cache")) == (0, expected, 1)


def test_it_keeps_within_its_cap_and_drops_the_oldest(tiny_encoder, monkeypatch, texts_read):
    monkeypatch.setenv("HANDFUL_CACHE_MB", "1")
    cache, encoder = VectorCache(), open_encoder(open_checkpoint(tiny_encoder))
    rounds = [[f"zinc {turn} {row}" for row in range(800)] for turn in range(6)]
    for texts in rounds:
        cache(encoder, texts)
    assert cache.file.stat().st_size <= 1.05 * 10**6
    texts_read.clear()
    cache(encoder, [rounds[0][0], rounds[-1][0]])
    assert texts_read == [rounds[0][0]]


def test_two_processes_share_it(classify, python, tiny_encoder, handful):
    command = "-m", "handful", "classify", "rows.jsonl", "--encoder", tiny_encoder
    with ThreadPoolExecutor() as threads:
        runs = list(threads.map(lambda _: python(*command), range(2)))
    assert runs[0].out == runs[1].out
    assert not any(run.status or "vector cache" in run.err for run in runs)
    assert "vectors of 0 texts" not in handful("cache").out
    assert "vectors of 0 texts" in handful("cache", "--clear").out


def test_python_opts_in_and_predict_never_writes(tiny_encoder, handful, cache_folder):
    Classifier(encoder=tiny_encoder).fit(TEXTS, LABELS).save("model")
    assert handful("predict", "model", "--text", "zinc").status == 0
    assert not cache_folder.exists()
    Classifier(encoder=tiny_encoder, cache=True).fit(TEXTS, LABELS)
    assert VectorCache().count() > len(TEXTS)
