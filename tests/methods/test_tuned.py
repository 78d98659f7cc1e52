import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from tiny import WORDS, tiny_rows, write_jsonl

from handful import Classifier, HandfulError, HandfulWarning
from handful.core.dataset import Dataset
from handful.core.embedded import Features
from handful.heads.linear import LinearScorer
from handful.learning.checkpoints import open_checkpoint
from handful.learning.fit import plan_fit
from handful.learning.options import FitOptions
from handful.methods.method import Runtime
from handful.neural.encoders import transformer
from handful.neural.trainer import Trainer
from handful.tables.inputs import as_background

TEXTS, LABELS = tiny_rows(6)
QUERIES, TRUTH = tiny_rows(10, seed=1)
PAGES = {"boat": "the old topic " * 90, "other": "this is new " * 90}
# The published rates suit a pretrained encoder and hundreds of steps.
QUICK = {"epochs": 40, "learning_rate": 1e-3, "new_learning_rate": 1e-2}


@pytest.fixture(scope="module")
def word_vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "glove.txt"
    words, random = [w for group in WORDS.values() for w in group], np.random.default_rng(0)
    path.write_text("".join(f"{w} {' '.join(map(str, random.normal(size=16)))}\n" for w in words))
    return path


@pytest.mark.parametrize("method", ["cat2vec", "nce", "xent", "distil", "supcon", "nca"])
@pytest.mark.parametrize("recurrent", [False, True], ids=["transformer", "bilstm"])
def test_each_published_method_learns_and_never_predicts_background(
    method, recurrent, tiny_encoder, word_vectors, tmp_path
):
    how = (
        {"encoder": "bilstm", "word_vectors": word_vectors}
        if recurrent
        else {"encoder": tiny_encoder}
    )
    settings = {**QUICK, "lstm_units": 8, "chunk_words": 6}
    model = Classifier(method, preset="paper", settings=settings, **how)
    model.fit(TEXTS, LABELS, background=PAGES).save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    assert list(loaded.classes_) == ["boat", "fruit", "metal"]
    assert loaded.score(QUERIES, TRUTH) > 0.8
    np.testing.assert_allclose(loaded.predict_proba(QUERIES), model.predict_proba(QUERIES), 1e-4)


@pytest.mark.parametrize("most", [1, 5])
def test_the_paper_trains_on_m_chunks_a_page_and_the_examples(most, tiny_encoder, monkeypatch):
    sets, run = [], Trainer.run
    monkeypatch.setattr(Trainer, "run", lambda s, *a: sets.append(s.training_set) or run(s, *a))
    changes = {"epochs": 1, "background_examples": most}
    request = FitOptions("cat2vec", tiny_encoder, changes, preset="paper")
    data = Dataset.of(TEXTS, LABELS, background=as_background(PAGES)).training
    plan = plan_fit(data, request)
    _, table = plan.method.train(data, plan.start, plan.settings, Runtime(0, "cpu", None))
    assert np.bincount(sets[0].targets).tolist() == [6, 6, 6, most, most]
    assert len(table) == 5


def test_distance_and_dot_product_can_disagree():
    rows, query = np.array([[1.0, 0], [3, 2]]), Features(np.array([[1.0, 0]]))
    assert LinearScorer.nearest(rows).logits(query).argmax() == 0
    assert LinearScorer(rows, np.zeros(2)).logits(query).argmax() == 1


@pytest.mark.parametrize(
    "changes", [{"predict_by": "centroid"}, {"score": "distance", "epochs": 99}]
)
def test_the_other_rules_learn(changes, tiny_encoder):
    model = Classifier("nce", encoder=tiny_encoder, preset="paper", settings={**QUICK, **changes})
    assert model.fit(TEXTS, LABELS).score(QUERIES, TRUTH) > 0.8


@pytest.mark.parametrize(("layers", "trained"), [(0, set()), (1, {"1"}), (-1, {"0", "1"})])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_only_the_top_layers_are_trained(layers, trained, preset, tiny_encoder, tmp_path):
    settings = {**QUICK, "trained_layers": layers}
    model = Classifier("cat2vec", encoder=tiny_encoder, preset=preset, settings=settings)
    model.fit(TEXTS, LABELS).save(tmp_path / "model")
    before, after = (open_checkpoint(str(at)).weights for at in (tiny_encoder, tmp_path / "model"))
    moved = [name for name in after if not np.array_equal(before[name], after[name])]
    assert {name.split(".")[2] for name in moved if ".layer." in name} == trained
    assert any(name.startswith("embeddings") for name in moved) == (layers == -1)
    assert Classifier.load(tmp_path / "model").score(QUERIES, TRUTH) > 0.8


@pytest.mark.parametrize("method", ["nce", "distil", "supcon"])
def test_with_no_trained_layer_the_encoder_stays_out_of_pytorch(method, tiny_encoder, monkeypatch):
    monkeypatch.setattr(transformer, "build_module", None)
    settings = {**QUICK, "trained_layers": 0, "chunk_words": 6}
    model = Classifier(method, encoder=tiny_encoder, preset="paper", settings=settings)
    assert model.fit(TEXTS, LABELS, background=PAGES).score(QUERIES, TRUTH) > 0.8


def test_with_no_trained_layer_the_label_vectors_give_the_answers(tiny_encoder):
    first, second = (
        Classifier(
            "xent", encoder=tiny_encoder, settings={"trained_layers": 0, "new_learning_rate": rate}
        ).fit(TEXTS, LABELS)
        for rate in (0, 0.1)
    )
    assert np.abs(first.predict_proba(QUERIES) - second.predict_proba(QUERIES)).max() > 1e-3


def test_a_papers_rule_leans_towards_a_stated_balance(tiny_encoder, tmp_path):
    how = {"encoder": tiny_encoder, "preset": "paper", "settings": {"trained_layers": 0}}
    plain = Classifier("xent", **how).fit(TEXTS, LABELS).predict_proba(QUERIES)
    Classifier("xent", balance={"boat": 0.8}, **how).fit(TEXTS, LABELS).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    assert (model.predict_proba(QUERIES)[:, 0] > plain[:, 0] + 0.1).all()
    assert model.balance_["boat"] == pytest.approx(0.8)


def test_the_paper_reads_only_the_first_words(tiny_encoder):
    model = Classifier("xent", encoder=tiny_encoder, preset="paper", settings={"max_words": 8})
    with pytest.warns(HandfulWarning, match="past the 8 words"):
        short, long = model.fit(TEXTS, LABELS).predict_proba(["oar " * 8, "oar " * 8 + "zinc"])
    np.testing.assert_allclose(short, long, atol=1e-6)


def test_the_default_learns_the_demo_and_predicts_without_pytorch(
    tickets, other_tickets, python, tmp_path
):
    # Short pages, since the real encoder reads some of them at every step.
    pages = {title: " ".join(text.split()[:12]) for title, text in PAGES.items()}
    model = Classifier("cat2vec").fit(*tickets, background=pages)
    assert model.score(*other_tickets) > 0.8
    model.save(tmp_path / "model")
    Classifier("xent", encoder="bilstm", settings={"min_steps": 1}).fit(*tickets).save(
        tmp_path / "lstm"
    )
    script = """import sys
sys.modules["torch"] = sys.modules["transformers"] = None
from handful.cli.app import main
main()"""
    for name in ("lstm", "model"):
        ended = python("-c", script, "predict", name, "--text", "I was billed twice")
        assert ended.status == 0
    assert "duplicate_charge" in ended.out
    examples = write_jsonl(tmp_path / "a.jsonl", TEXTS, LABELS)
    ended = python("-c", script, "fit", examples, "-o", "m", "--method", "cat2vec")
    assert ended.status == 2
    assert "pip install" in ended.err and ended.err.endswith('[train]"\n')


def test_the_seed_matters(tiny_encoder):
    first, second = (
        Classifier("cat2vec", encoder=tiny_encoder, random_state=seed).fit(TEXTS, LABELS)
        for seed in (0, 1)
    )
    assert np.abs(first.predict_proba(QUERIES) - second.predict_proba(QUERIES)).max() > 1e-4


@pytest.mark.parametrize(
    ("parameters", "shots", "message"),
    [
        ({"method": "supcon"}, 1, "no label has more than one example"),
        ({"method": "nca", "settings": {"background_examples": 1}}, 2, "no background label"),
        (
            {"method": "nce", "preset": "paper", "settings": {"learning_rate": 1e30}},
            2,
            "became nan",
        ),
        ({"method": "nce", "device": "cuda:99"}, 2, "finds no device"),
        ({"method": "nce", "device": "tpu"}, 2, "Choose auto"),
        ({"method": "nce", "word_vectors": "glove.txt"}, 2, "encoder='bilstm'"),
        ({"method": "instant"}, 2, "choose method='cat2vec'"),
        ({"method": "instant", "preset": "paper"}, 2, "no preset"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(parameters, shots, message, tiny_encoder):
    with pytest.raises(HandfulError, match=message):
        Classifier(encoder=tiny_encoder, **parameters).fit(*tiny_rows(shots), background=PAGES)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_the_earlier_model_whole(handful, tiny_encoder, tmp_path):
    examples = write_jsonl(tmp_path / "a.jsonl", TEXTS, LABELS)
    fit = ["fit", str(examples), "-o", "model", "--encoder", tiny_encoder]
    handful(*fit)
    script = """import signal
from handful.cli import app, console
signal.signal(signal.SIGINT, signal.default_int_handler)
console._SECONDS_BETWEEN_LINES = 0
app.main()"""
    command = [sys.executable, "-c", script, *fit, "--method", "xent", "--set", "epochs=9999"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "s left" in next(line for line in process.stderr if line.startswith("Training"))
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert Classifier.load(tmp_path / "model").method == "instant"


def test_the_command_takes_background_and_records_its_settings(handful, tiny_encoder, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", TEXTS, LABELS)
    write_jsonl(tmp_path / "pages.jsonl", PAGES.values(), PAGES)
    how = ["--method", "cat2vec", "--encoder", tiny_encoder, "--preset", "paper", "--device", "cpu"]
    handful("fit", "a.jsonl", "-o", "m", *how, "--background", "pages.jsonl", "--set", "epochs=2")
    settings = json.loads((tmp_path / "m" / "manifest.json").read_text())["recipe"]["settings"]
    assert (settings["epochs"], settings["predict_by"]) == (2, "distance")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("method", ["cat2vec", "distil", "supcon"])
def test_cuda_runs_repeat_and_their_models_predict_on_a_cpu(method, tiny_encoder, tmp_path):
    first, second = (
        Classifier(method, encoder=tiny_encoder, device="cuda").fit(TEXTS, LABELS) for _ in range(2)
    )
    second.save(tmp_path / "model")
    probabilities = Classifier.load(tmp_path / "model").predict_proba(QUERIES)
    np.testing.assert_allclose(first.predict_proba(QUERIES), probabilities, atol=1e-4)
