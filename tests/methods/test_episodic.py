import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tiny import SMALL_EPISODES, tiny_meta_rows, tiny_rows, write_jsonl

from handful import Classifier, HandfulError, pretrain
from handful.neural.episodic import progress_file
from handful.neural.episodic.meta_trainer import MetaTrainer
from handful.neural.episodic.progress_file import ProgressFile

META = tiny_meta_rows()
BRIEF = {**SMALL_EPISODES, "steps": 12, "validate_every": 4}


def validation_of(folder):
    return json.loads((folder / "manifest.json").read_text())["validation"]


def test_the_commands_pretrain_fit_and_predict_and_refuse_a_mix_up(handful, tiny_encoder, tmp_path):
    write_jsonl(tmp_path / "plenty.jsonl", *META)
    write_jsonl(tmp_path / "few.jsonl", *tiny_rows(2))
    how = ["--extractor", "--mi", "0.01", "--encoder", tiny_encoder, "--set", "ways=3"]
    ended = handful("pretrain", "plenty.jsonl", "-o", "dir", *how, "--set", "steps=5")
    assert "3-way 3-shot accuracy went from" in ended.err
    assert "has no labels yet" in handful("predict", "dir", "--text", "oar").err
    fit = ["fit", "few.jsonl", "--pretrained", "dir", "-o"]
    assert "Leave out --method" in handful(*fit, "model", "--method", "maml").err
    assert "not a Handful model" in handful(*fit, "dir").err
    handful(*fit, "model")
    assert ",boat," in handful("predict", "model", "--text", "a oar keel mast sail").out
    assert (
        "`pretrain` with --method maml"
        in handful("fit", "few.jsonl", "-o", "m", "--method", "maml").err
    )


def test_a_run_that_was_killed_ends_as_if_it_had_not_been(tiny_encoder, tmp_path, monkeypatch):
    # Accuracy that always rises keeps the last weights, in which any difference would show.
    monkeypatch.setattr(MetaTrainer, "_validate", lambda self, *_: self.optimiser.steps / 100)
    how = {"encoder": tiny_encoder, "extractor": True, "mi": 0.1, "settings": BRIEF}
    pretrain(*META, output=tmp_path / "whole", **how)
    write, steps = ProgressFile.write, []

    def write_and_die(file, history, *rest):
        write(file, history, *rest)
        steps.append(history.steps[-1])
        if len(steps) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(ProgressFile, "write", write_and_die)
    with pytest.raises(KeyboardInterrupt):
        pretrain(*META, output=tmp_path / "cut", **how)
    with pytest.raises(HandfulError, match="other data or settings"):
        pretrain(*META, output=tmp_path / "cut", random_state=1, **how)
    pretrain(*META, output=tmp_path / "cut", **how)
    assert steps == [4, 8, 12]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]
    for file in ("encoder/model.safetensors", "learner/weights.safetensors"):
        whole, cut = (load_file(tmp_path / run / file) for run in ("whole", "cut"))
        for name in whole:
            np.testing.assert_allclose(cut[name], whole[name], atol=1e-4)


@pytest.mark.parametrize(("preset", "expected"), [("paper", [1e-3, 5e-4]), ("default", [1e-4] * 2)])
def test_only_the_authors_estimator_follows_the_schedule(
    preset, expected, tiny_encoder, tmp_path, monkeypatch
):
    rates, loss = [], MetaTrainer._loss

    def noted(trainer, *rest):
        rates.append(trainer.estimator_optimisers[0].param_groups[0]["lr"])
        return loss(trainer, *rest)

    monkeypatch.setattr(MetaTrainer, "_loss", noted)
    how = {"encoder": tiny_encoder, "settings": {**BRIEF, "steps": 2, "warm_up": 0}}
    pretrain(*META, output=tmp_path, preset=preset, extractor=True, mi=0.1, **how)
    assert rates == pytest.approx(expected)


def test_a_large_checkpoint_is_written_only_at_intervals(tmp_path, monkeypatch):
    monkeypatch.setattr(progress_file, "_LARGE_BYTES", 1)
    file, weights = ProgressFile(tmp_path / "checkpoint", ""), {"w": torch.ones(2)}
    for seconds, written in [(300, False), (0, True)]:
        monkeypatch.setattr(progress_file, "_SECONDS_BETWEEN_LARGE", seconds)
        file.write(progress_file.History([0], [0.5]), weights, weights, [])
        assert file.path.exists() == written


def test_training_stops_early_and_keeps_the_best_weights(tiny_encoder, tmp_path, monkeypatch):
    scores, seen = iter([0.3, 0.9, 0.5, 0.5]), []

    def validate(trainer, *_):
        seen.append(trainer.learner.transform.bias.detach().clone())
        return next(scores)

    monkeypatch.setattr(MetaTrainer, "_validate", validate)
    how = {"encoder": tiny_encoder, "settings": {**BRIEF, "steps": 999, "patience": 2}}
    assert pretrain(*META, output=tmp_path, method="induction", **how) == 0.9
    assert validation_of(tmp_path)["steps"] == [0, 4, 8, 12]
    kept = load_file(tmp_path / "learner" / "weights.safetensors")["transform.bias"]
    assert [np.array_equal(kept, weights) for weights in seen] == [False, True, False, False]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"settings": {}}, r"needs 10 labels .* with 6 texts each .* 9 of the 9"),
        ({"settings": {"ways": 2, "shots": 10}}, r"13 texts each .* 0 of the 9"),
        ({"validation": META}, "labels that training never sees"),
        ({"mi": 0.1}, "Add extractor=True"),
        ({"method": "r2d2", "extractor": True}, "attaches to protonet, maml, mlman"),
        ({"method": "cat2vec"}, "not episodic"),
    ],
)
def test_what_cannot_work_is_refused_before_training(changes, message, tmp_path):
    with pytest.raises(HandfulError, match=message):
        pretrain(*META, output=tmp_path / "dir", **{"settings": BRIEF, **changes})
    assert not list(tmp_path.iterdir())


def test_a_rule_that_is_not_a_network_predicts_without_pytorch(tiny_encoder, python, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from handful.cli.app import main; main()"
    statuses = []
    for how in [{}, {"method": "maml"}, {"extractor": True}]:
        pretrain(*META, output=tmp_path / "dir", encoder=tiny_encoder, settings=BRIEF, **how)
        Classifier(pretrained=tmp_path / "dir").fit(*tiny_rows(1)).save(tmp_path / "model")
        statuses.append(python("-c", script, "predict", "model", "--text", "oar").status)
    assert statuses == [0, 0, 2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("method", ["protonet", "maml", "mlman", "induction", "r2d2"])
def test_cuda_runs_repeat(method, tiny_encoder, tmp_path):
    how = {"method": method, "encoder": tiny_encoder, "settings": BRIEF, "device": "cuda"}
    for name in "ab":
        pretrain(*META, output=tmp_path / name, **how)
    first, second = ((tmp_path / name / "manifest.json").read_text() for name in "ab")
    assert first == second
