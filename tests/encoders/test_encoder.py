import numpy as np
import pytest
import transformers
from sentence_transformers import SentenceTransformer
from tiny import tiny_rows, write_tiny_encoder

from handful import Classifier, HandfulError, HandfulWarning
from handful.core.batches import batches_by_length
from handful.core.embedded import embed_uncached, reusing
from handful.core.emoji import spell_out_emoji
from handful.core.machine import limited_to
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.hub import DEFAULT_ENCODER, locate
from handful.encoders.opening import encoder_for_fit
from handful.learning.checkpoints import open_checkpoint
from handful.neural.encoders.transformer import TorchNetwork

MIXED = ["Hi", "Where is my new card?", "Ünïcödé ☃ costs £5", "the long and winding road " * 90]


def open_encoder(name, precision="float32"):
    return encoder_for_fit(open_checkpoint(name), precision, "cpu")


@pytest.mark.parametrize("name", ["default", "fast", "multilingual"])
def test_real_encoders_match_sentence_transformers(name):
    theirs = SentenceTransformer(str(locate(name).folder), device="cpu")
    theirs.max_seq_length = min(256, theirs.max_seq_length)
    expected = theirs.encode(
        [*map(spell_out_emoji, MIXED)], prompt="query: " if name == "default" else None
    )
    encoded = open_encoder(name).embed(MIXED)
    np.testing.assert_allclose(encoded.views[:, 0], expected, atol=1e-4)
    assert encoded.cut.tolist() == [False, False, False, True]


MODERN = {"pad_token_id": 0, "local_attention": 8, "num_hidden_layers": 4}
FAMILIES = [
    *((family, {}) for family in ("bert", "roberta", "distilbert", "mpnet", "electra")),
    ("mpnet", {"pad_token_id": 0}),
    ("modernbert", MODERN),
    ("modernbert", MODERN | {"norm_bias": True, "attention_bias": True, "mlp_bias": True}),
    ("nomic_bert", {}),
    ("gte", {}),
]


@pytest.mark.parametrize(("family", "config"), FAMILIES)
def test_each_architecture_matches_transformers(family, config, tmp_path):
    if family not in transformers.CONFIG_MAPPING:
        pytest.skip(f"This Transformers has no {family}")
    folder = str(write_tiny_encoder(tmp_path, family, initializer_range=0.3, **config))
    texts = [*tiny_rows(2)[0], "zinc " * 100]
    expected = SentenceTransformer(folder, device="cpu").encode(texts)
    np.testing.assert_allclose(open_encoder(folder).embed(texts).views[:, 0], expected, atol=1e-4)
    checkpoint = open_checkpoint(folder)
    ours, theirs = (NetworkEncoder(checkpoint, TorchNetwork), open_encoder(folder))
    np.testing.assert_allclose(ours.embed(texts).views, theirs.embed(texts).views, atol=1e-4)


def test_an_e5_encoder_gets_its_prefix(tmp_path):
    folder = write_tiny_encoder(tmp_path / "e5-tiny")
    expected = SentenceTransformer(str(folder), device="cpu").encode(["query: zinc"])
    np.testing.assert_allclose(
        open_encoder(str(folder)).embed(["zinc"]).views[:, 0], expected, 1e-3
    )


def test_a_cached_encoder_needs_no_network_and_has_its_revision(monkeypatch):
    locate("default")
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("The network was used"))
    location = locate("default")
    assert f"{location.name}@{location.revision}" == DEFAULT_ENCODER


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(HandfulError, match=r"no model\.safetensors"):
        open_encoder(str(tmp_path))


@pytest.mark.parametrize(
    "text", ["我的卡还没有到", "Meine Karte ist nicht angekommen", "Je ne trouve pas ma commande"]
)
def test_other_languages_get_a_warning_that_names_the_fix(text, ticket_model, handful):
    with pytest.warns(HandfulWarning, match="encoder='multilingual'"):
        Classifier.load(ticket_model).predict([text])
    assert "--encoder multilingual" in handful("predict", ticket_model, "--text", text).err


def test_english_gets_no_warning(other_tickets, ticket_model, recwarn):
    Classifier.load(ticket_model).predict([*other_tickets[0][:30], "Café au lait in Los Angeles"])
    assert not recwarn


def test_the_multilingual_encoder_labels_chinese():
    examples = {"体育": ["国足赢了比赛"], "财经": ["股市今天大跌"]}
    model = Classifier(encoder="multilingual").fit(examples)
    assert list(model.predict(["银行提高了利率", "篮球队夺得冠军"])) == ["财经", "体育"]


def test_batches_hold_every_row_once_within_their_budget():
    lengths = np.random.default_rng(0).integers(1, 120, 300)
    batches = list(batches_by_length(lengths.tolist(), 100))
    assert sorted(np.concatenate(batches)) == list(range(300))
    assert all(len(batch) == 1 or len(batch) * lengths[batch].max() <= 100 for batch in batches)


def test_repeated_and_known_texts_are_read_once(tiny_encoder, texts_read):
    encoder, another = open_encoder(tiny_encoder), open_encoder(tiny_encoder)
    embed = reusing(encoder, embed_uncached(encoder, ["zinc", "oar", "zinc"]))
    views = embed(encoder, ["pear", "oar"]).views
    assert sorted(texts_read) == ["oar", "pear", "zinc"]
    np.testing.assert_array_equal(views, embed(another, ["pear", "oar"]).views)
    assert texts_read.count("oar") == 2


@pytest.mark.parametrize(("family", "config"), [("bert", {}), ("modernbert", MODERN)])
def test_an_encoder_of_long_texts_matches_transformers(family, config, tmp_path):
    folder = str(write_tiny_encoder(tmp_path, family, 1300, initializer_range=0.3, **config))
    assert "onnxruntime" in open_encoder(folder).backend
    texts = ["zinc oar plum " * 400, "sail a tin " * 400, "pear"]
    expected = SentenceTransformer(folder, device="cpu").encode(texts)
    np.testing.assert_allclose(open_encoder(folder).embed(texts).views[:, 0], expected, atol=1e-4)


def test_int8_is_the_default_and_is_close_to_float32():
    rounded = open_encoder("default", "auto")
    assert rounded.checkpoint.config.precision == "int8"
    cosines = (
        rounded.embed(MIXED).views[:, 0] * open_encoder("default").embed(MIXED).views[:, 0]
    ).sum(1)
    assert 0.98 < cosines.min() < 0.99999


def test_in_int8_a_text_does_not_depend_on_its_batch_or_the_threads(other_tickets):
    encoder, texts = open_encoder("default", "int8"), [*other_tickets[0], *MIXED]
    together = encoder.embed(texts).views
    alone = [encoder.embed([text]).views[0] for text in texts[-30:]]
    np.testing.assert_allclose(alone, together[-30:], atol=1e-5)
    with limited_to(1):
        np.testing.assert_allclose(encoder.embed(texts[::-2]).views, together[::-2], atol=1e-5)


def test_an_encoder_that_int8_distorts_stays_in_float32():
    checkpoint = open_checkpoint("fast")
    name = "embeddings.LayerNorm.bias"
    checkpoint.weights[name] = checkpoint.weights[name] + 30 * (np.arange(384) == 0).astype("f4")
    assert encoder_for_fit(checkpoint, "auto", "cpu").checkpoint.config.precision == "float32"
