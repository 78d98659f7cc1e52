"""The built-in knowledge, on model-written texts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from handful import Classifier
from handful.encoders import built_in
from handful.learning.checkpoints import open_checkpoint

TONES = {
    "neutral": [
        "The shop opens at nine on weekdays.",
        "I ordered the blue one in size ten.",
        "Which bus goes to the museum?",
        "The meeting has moved to room four.",
        "It comes with two batteries and a cable.",
    ],
    "positive": ["Best purchase I have made all year!", "Thank you, the kettle is wonderful."],
    "negative": [
        "It broke after two days, what a waste.",
        "Rude staff and a filthy changing room.",
    ],
}
TEXTS = [text for texts in TONES.values() for text in texts]
TRUTH = [tone for tone, texts in TONES.items() for _ in texts]


def test_tones_are_told_without_an_example_and_better_than_by_their_names(monkeypatch):
    with_knowledge = Classifier().fit([], labels=[*TONES]).score(TEXTS, TRUTH)
    monkeypatch.setattr("handful.learning.fit.knowledge_for", lambda encoder: None)
    assert with_knowledge >= 8 / 9
    assert with_knowledge > Classifier().fit([], labels=[*TONES]).score(TEXTS, TRUTH)


def test_the_knowledge_favours_no_topic_that_has_no_example():
    model = Classifier().fit([], labels=["billing", "gardening", "football"])._model
    scores = model.head.blocks["knowledge"].logits(model.encoder.embed(TEXTS).features())
    assert np.ptp(scores, axis=1).max() < 1e-5


@pytest.mark.parametrize("name", ["default", "fast", "multilingual"])
def test_shipped_knowledge_is_only_for_the_weights_that_it_was_trained_on(name):
    checkpoint = open_checkpoint(name)
    assert built_in.shipped_arrays("knowledge", checkpoint) is not None
    tuned = {name: 1.001 * array for name, array in checkpoint.weights.items()}
    assert built_in.shipped_arrays("knowledge", replace(checkpoint, weights=tuned)) is None


def test_another_encoder_learns_it_once_and_gives_the_same_answers_later(tmp_path, monkeypatch):
    def fit():
        return Classifier(encoder="fast", prefix="Text: ").fit([], labels=[*TONES])

    monkeypatch.setenv("HANDFUL_CACHE", str(tmp_path))
    first = fit()
    assert "knowledge" in first._model.head.blocks
    assert first.score(TEXTS, TRUTH) >= 7 / 9
    monkeypatch.setattr("handful.learning.knowledge._learned", {})
    monkeypatch.delattr("handful.learning.knowledge.train_knowledge")
    np.testing.assert_array_equal(fit().predict_proba(TEXTS), first.predict_proba(TEXTS))


def test_all_that_ships_is_under_two_megabytes():
    assert 0 < sum(file.stat().st_size for file in built_in.FOLDER.iterdir()) < 2_000_000


def test_one_command_builds_files_like_those_that_ship(run, tmp_path):
    tasks = (Path(__file__).parents[2] / "background" / "manner.jsonl").read_bytes().splitlines()
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks" / "some.jsonl").write_bytes(b"\n".join(tasks[:2]))
    listed = 'placeholders = "Skipped"\nnon_answers = "None|No idea"\nanswers = "Price|No lift"'
    (tmp_path / "tasks" / "non_answers.toml").write_text(listed)
    run("bench", "knowledge", "tasks", "built")
    built, shipped = ({file.name for file in f.iterdir()} for f in (Path("built"), built_in.FOLDER))
    assert built == shipped
