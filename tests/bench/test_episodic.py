import json
import random
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from tiny import FILLERS, SMALL_EPISODES, WORDS, write_jsonl

from handful.bench.episodic.profiles import PROFILES, published
from handful.bench.episodic.splits import bao_label, read_split
from handful.bench.statistics import half_interval, paired_bootstrap, paired_gain


@pytest.fixture
def data(tmp_path, tiny_encoder, monkeypatch):
    # Each label has a pair of words of its own.
    pairs = [*combinations([word for words in WORDS.values() for word in words], 2)]
    pairs = random.Random(0).sample(pairs, 41)
    texts = [" ".join([*pair * 3, filler]) for pair in pairs for filler in FILLERS[:8]]
    labels = [bao_label("huffpost", number) for number in range(41) for _ in range(8)]
    write_jsonl(tmp_path / "data" / "huffpost" / "all.jsonl", texts, labels)
    changes = {**SMALL_EPISODES, "steps": 2, "validation_episodes": 3}
    small = replace(PROFILES["two-core"], encoder=tiny_encoder, episodes=6, changes=changes)
    monkeypatch.setitem(
        PROFILES,
        "two-core",
        replace(small, rates=(1e-4, 3e-4), seeds=2, instant_encoder=tiny_encoder),
    )
    return tmp_path / "data"


def test_the_bootstrap_and_the_intervals_match_worked_cases():
    assert paired_bootstrap(np.zeros(2)) == 1
    assert paired_bootstrap(np.full(2, 0.1)) == 1 / 10_001
    assert paired_bootstrap(np.array([1.0, 0])) == pytest.approx(0.25, abs=0.02)
    assert half_interval(np.array([0.2, 0.6])) == pytest.approx(1.96 * 0.2)
    assert paired_gain(np.array([0.01, 0.02, 0.03])) == "+2.0 ± 2.5"


def test_the_split_is_baos(data):
    split = read_split(data, "huffpost")
    assert [len(set(rows.labels)) for rows in vars(split).values()] == [20, 5, 16]


def test_the_published_figures_rise_with_shots_and_fall_with_ways():
    """They would not, if a figure were taken from the wrong column."""
    news, relations = (
        np.reshape([published(dataset, "protonet+de+mi", at) for at in range(4)], (2, 2))
        for dataset in ("huffpost", "fewrel")
    )
    assert (relations > news).all()
    for by_ways_and_shots in (news, relations):
        assert (by_ways_and_shots[:, 1] > by_ways_and_shots[:, 0]).all()
        assert (by_ways_and_shots[0] > by_ways_and_shots[1]).all()
    assert published("huffpost", "r2d2", 2) is None


def test_fewer_episodes_are_the_first_of_the_same_ones(handful, data):
    command = ["bench", "episodic", data, "--dataset", "huffpost", "--variant", "frozen", "--json"]
    (whole,), (few,) = (
        json.loads(handful(*command, *more).out) for more in ([], ["--episodes", 2])
    )
    assert few["accuracies"] == [setting[:2] for setting in whole["accuracies"]]


def test_the_search_chooses_on_validation_and_a_second_run_resumes(handful, data, tmp_path):
    variants = ["protonet", "protonet+de", "protonet+de+mi", "frozen", "instant", "instant+names"]
    command = ["bench", "episodic", data, "--dataset", "huffpost"]
    command += [word for variant in variants for word in ("--variant", variant)]
    first = handful(*command, "--pictures", "pictures")
    assert "(52.3)" in first.out
    assert first.err.count(": training") == 1 + 3 * 2  # one rate loses, and there are two seeds
    assert (tmp_path / "pictures" / "episodic-search.png").exists()
    assert not [path for path in (tmp_path / "bench-results").iterdir() if path.is_dir()]

    second = handful(*command, "--json")
    assert not second.err
    results = {(r["variant"], r["seed"]): r for r in json.loads(second.out)}
    winner, loser = results["protonet", 0]["search"]
    assert winner["validation"] >= loser["validation"]
    (chosen,) = results["protonet+de+mi", 1]["search"]
    assert (chosen["rate"], chosen["alpha"]) == (winner["rate"], 1e-4)
    assert all(r["offered"] == results["frozen", 0]["offered"] for r in results.values())
    accuracies = {key: np.mean(r["accuracies"], axis=1).min() for key, r in results.items()}
    assert min(accuracies.values()) > 0.9, accuracies  # in each setting; chance is 0.1 or 0.2

    shutil.rmtree(data)
    assert handful("bench", "tables", "bench-results").out == first.out
