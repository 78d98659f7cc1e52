"""An encoder's own files say how to read with it."""

import json

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError
from safetensors.numpy import save_file
from sentence_transformers import SentenceTransformer
from tiny import tiny_rows, write_tiny_encoder
from tokenizers import Tokenizer

from handful import Classifier, HandfulError, HandfulWarning
from handful.encoders.hub import REQUIRED_FILES, locate
from handful.learning.checkpoints import frozen_encoder, open_checkpoint
from handful.learning.options import FitOptions

TEXTS, LABELS = tiny_rows(2)
GERMAN = {
    "Rechnung": ["Mir wurde der Betrag zweimal abgebucht", "Bitte schicken Sie mir die Rechnung"],
    "Lieferung": ["Mein Paket ist noch nicht angekommen", "Wann wird die Bestellung geliefert?"],
}
PROMPT = {"prompts": {"task": "about : "}, "default_prompt_name": "task"}


def publish(folder, steps=(), pooling=None, **whole):
    write_tiny_encoder(folder, initializer_range=0.3)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    files = {
        "1_Pooling/config.json": {"word_embedding_dimension": 32, **(pooling or {})},
        "config_sentence_transformers.json": whole,
    }
    for at, step in enumerate(steps, 2):
        modules.append((f"{at}_{step}", step))
        (folder / f"{at}_{step}").mkdir()
        if step == "Dense":
            weight = np.random.default_rng(at).normal(0, 0.2, (32, 32)).astype("f4")
            weights = {"linear.weight": weight, "linear.bias": weight[0].copy()}
            save_file(weights, folder / f"{at}_Dense/model.safetensors")
            activation = ["torch.nn.modules.activation.Tanh", "torch.nn.modules.linear.Identity"]
            sizes = {"in_features": 32, "out_features": 32, "bias": True}
            files[f"{at}_Dense/config.json"] = sizes | {"activation_function": activation[at % 2]}
    files["modules.json"] = [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (path, kind) in enumerate(modules)
    ]
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return str(folder)


def vectors(name, **options):
    options = FitOptions(encoder=name, precision="float32", **options)
    return frozen_encoder(options).embed(TEXTS).views[:, 0]


@pytest.mark.parametrize(
    "how",
    [
        PROMPT,
        {**PROMPT, "pooling": {"include_prompt": False, "pooling_mode_mean_tokens": True}},
        {"truncate_dim": 12, "steps": ["Normalize"]},
        {"steps": ["Dense", "Dense", "Normalize"]},
    ],
)
def test_prompts_dense_layers_and_widths_are_followed_saved_and_exported(how, tmp_path, handful):
    folder = publish(tmp_path / "encoder", **how)
    expected = SentenceTransformer(folder, device="cpu").encode(TEXTS)
    np.testing.assert_allclose(vectors(folder), expected, atol=1e-4)

    fitted = Classifier(encoder=folder, precision="float32").fit(TEXTS, LABELS)
    fitted.save("model")
    np.testing.assert_allclose(vectors("model"), expected, atol=1e-4)
    assert handful("export", "model", "-o", "out").status == 0
    rows = Tokenizer.from_file("out/tokenizer.json").encode_batch(TEXTS)
    given = {"input_ids": [r.ids for r in rows], "attention_mask": [r.attention_mask for r in rows]}
    exported = onnxruntime.InferenceSession("out/model.onnx").run(["probabilities"], given)[0]
    np.testing.assert_allclose(exported, fitted.predict_proba(TEXTS), atol=1e-3)


def test_a_step_that_cannot_be_followed_is_named(tmp_path):
    with pytest.raises(HandfulError, match="LSTM"):
        vectors(publish(tmp_path, ["LSTM"]))


def test_the_prefix_can_be_set(tmp_path):
    folder = publish(tmp_path, **PROMPT)
    expected = SentenceTransformer(folder, device="cpu").encode(TEXTS, prompt="old ")
    np.testing.assert_allclose(vectors(folder, prefix="old "), expected, atol=1e-4)


def test_e5_is_known_by_its_place_in_the_hubs_cache():
    assert open_checkpoint(str(locate("default").folder)).config.prefix == "query: "


def test_the_card_says_which_languages_an_encoder_reads(tmp_path):
    folder = publish(tmp_path)
    (tmp_path / "README.md").write_text("---\nlanguage:\n- en\n---\n")
    texts = {
        label: [f"{text} {word}" for text in examples]
        for (label, examples), word in zip(GERMAN.items(), ["zinc", "oar"], strict=True)
    }
    with pytest.warns(HandfulWarning, match="reads only English"):
        Classifier(encoder=folder).fit(texts)


def test_texts_in_another_language_get_the_multilingual_encoder(caplog):
    with caplog.at_level("INFO", "handful"):
        classifier = Classifier().fit(GERMAN)
    assert "multilingual encoder" in caplog.text
    assert classifier.predict(["Die Sendung kam nie an"])[0] == "Lieferung"


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """A cache that holds MiniLM, as Transformers leaves it."""
    source = locate("fast").folder
    home = tmp_path / "hub" / source.parents[1].name
    (home / "snapshots" / source.name).mkdir(parents=True)
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(source.name)
    for file in REQUIRED_FILES:
        (home / "snapshots" / source.name / file).symlink_to((source / file).resolve())
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def test_files_that_transformers_did_not_cache_are_fetched(hub_cache):
    config = open_checkpoint("fast").config
    assert (config.pooling_stated, config.normalise, config.max_tokens) == (True, True, 256)


def test_offline_a_missing_encoder_is_an_error_and_never_another_one(hub_cache, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(HandfulError, match=r"Could not download.*e5-small-v2.*To work offline"):
        Classifier().fit({"fruit": ["a ripe pear"], "metal": ["a zinc roof"]})


def test_offline_an_encoder_that_was_fetched_still_serves(monkeypatch):
    folder = locate("default").folder
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert locate("default").folder == folder


def test_a_gated_encoder_gets_the_advice_to_log_in(monkeypatch):
    def refuse(*_, **__):
        raise GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr("huggingface_hub.model_info", refuse)
    with pytest.raises(HandfulError, match="hf auth login"):
        locate("someone/gated")


@pytest.mark.parametrize("file", REQUIRED_FILES)
def test_an_encoder_with_a_damaged_file_is_refused(tmp_path, file):
    write_tiny_encoder(tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:50])
    with pytest.raises(HandfulError, match="cannot be read"):
        Classifier(encoder=str(tmp_path)).fit(TEXTS, LABELS)
