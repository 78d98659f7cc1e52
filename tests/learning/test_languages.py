"""Sheets in several languages. The texts are model-written."""

import json
from pathlib import Path

import numpy as np
import pytest
from exported import run_export
from tiny import read_csv, write_csv

from handful import Classifier, HandfulError, HandfulWarning
from handful.core.language import CLEARLY_FOREIGN, PERHAPS_FOREIGN, foreignness
from handful.learning.checkpoints import open_checkpoint

FOREIGN = {
    "Ich habe mein Passwort vergessen und kann mich nicht anmelden.": "login_problem",
    "Je voudrais résilier mon abonnement dès maintenant.": "cancel_subscription",
    "La caja llegó aplastada y el molinillo está roto.": "damaged_item",
    "我搬家了，请更改我的收货地址。": "change_address",
    "Я забыл пароль и не могу войти в аккаунт.": "login_problem",
    "Wann bekomme ich endlich meine Rückerstattung?": "refund_status",
}


@pytest.fixture(scope="module")
def mixed(tickets, other_tickets):
    return Classifier().fit(*tickets, unlabelled=[*other_tickets[0], *FOREIGN])


def test_english_examples_teach_other_languages_and_english_is_read_as_before(
    mixed, ticket_model, other_tickets
):
    assert mixed.predict([*FOREIGN]).tolist() == [*FOREIGN.values()]
    english = Classifier.load(ticket_model)
    assert mixed.score(*other_tickets) >= english.score(*other_tickets) - 0.01
    ours, theirs = (each._model.encoder.embed(other_tickets[0]).views for each in (mixed, english))
    np.testing.assert_array_equal(ours, theirs)


def test_a_saved_model_reads_them_alone_or_in_a_batch(mixed, tmp_path, other_tickets):
    mixed.save(tmp_path / "model")
    texts, loaded = [*FOREIGN, *other_tickets[0][:3]], Classifier.load(tmp_path / "model")
    alone = np.vstack([loaded.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(alone, mixed.predict_proba(texts), atol=1e-4)


def test_an_export_reads_every_language(mixed, tmp_path, other_tickets):
    with pytest.warns(HandfulWarning, match="multilingual encoder"):
        mixed.export(tmp_path / "onnx")
    scores = run_export(tmp_path / "onnx", [*FOREIGN])["probabilities"]
    assert mixed.classes_[scores.argmax(axis=1)].tolist() == [*FOREIGN.values()]


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_a_cascade_passes_other_languages_on_and_a_student_alone_doubts_them(mixed, other_tickets):
    cascade = mixed.compress(other_tickets[0], cascade=True)
    assert cascade.predict([*FOREIGN]).tolist() == [*FOREIGN.values()]
    assert mixed.compress(other_tickets[0]).predict_proba([*FOREIGN]).max() < 0.15


def test_an_english_sheet_opens_no_second_encoder(tickets, other_tickets, monkeypatch):
    monkeypatch.setattr("handful.learning.languages.locate", None)
    model = Classifier(cache=True).fit(
        *tickets, unlabelled=[*other_tickets[0], next(iter(FOREIGN))]
    )
    assert model._model.encoder.checkpoint.second is None


def test_without_the_download_the_english_rows_are_still_labelled(tickets, monkeypatch):
    def offline(name):
        raise HandfulError("No connection.")

    monkeypatch.setattr("handful.learning.languages.locate", offline)
    with pytest.warns(HandfulWarning, match="cannot be read without a download"):
        model = Classifier().fit(*tickets, unlabelled=[*FOREIGN])
    assert model.predict(["I forgot my password"]).tolist() == ["login_problem"]


def test_an_english_model_has_no_confidence_in_them_until_an_update_teaches_it(ticket_model):
    model = Classifier.load(ticket_model)
    with pytest.warns(HandfulWarning, match="6 texts of 7 seemed to be in another language"):
        answers = model.predict_details([*FOREIGN, "I forgot my password"])
    assert [answer.confidence > 0.15 for answer in answers] == [False] * 6 + [True]
    pool = len(model._model.pool)
    assert len(model.partial_fit(unlabelled=[*FOREIGN])._model.pool) == pool + len(FOREIGN)
    assert model.predict([*FOREIGN]).tolist() == [*FOREIGN.values()]


def test_the_command_gives_the_same_with_cached_vectors(run, tickets):
    rows = [*zip(*tickets, strict=True), *((text, "") for text in FOREIGN)]
    write_csv(Path("a.csv"), [["text", "label"], *rows])
    for name in ("first.csv", "again.csv"):
        run("classify", "a.csv", "-o", name)
        assert [row["prediction"] for row in read_csv(Path(name))[-6:]] == [*FOREIGN.values()]


def test_the_benchmark_scores_english_rows_and_the_others_apart(run, tickets):
    rows = [{"text": t, "label": y, "language": "en"} for t, y in zip(*tickets, strict=True)]
    rows += [{"text": t, "label": y, "language": "other"} for t, y in FOREIGN.items()]
    Path("sheets/mine").mkdir(parents=True)
    Path("sheets/mine/test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (outcome,) = json.loads(run("bench", "languages", "sheets", "--start", "names", "--json").out)
    english, others = outcome["by_language"]
    assert (30 * english + 6 * others) / 36 == pytest.approx(outcome["overall"])
    assert others > 0.6


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("Das Zimmer war nicht sauber", True),
        ("Das Bett war viel zu hart für mich", True),
        ("太贵", True),
        ("Ok", False),
        ("What stipulations do disposable cards entail?", False),
        ("The Ritz war leider viel zu teuer und auch noch laut", True),
        ("unbeatable sushi!", False),
        ("COME BACK TO TAMPA FFFFUUUUUUU", False),
        ("Exellent servce", False),
        ("My name is XXXX XXXX XXXX, XXXX XXXX", False),
        ("@bob https://example.com/x 👍", False),
        ("Józefów is a village in the district of Tomaszów", False),
    ],
)
def test_short_texts_and_names_are_told_apart(text, is_foreign):
    assert (foreignness([text], open_checkpoint("default"))[0] > CLEARLY_FOREIGN) == is_foreign


def test_a_few_foreign_words_go_to_the_second_encoder():
    texts = ["Muy bueno", "Zimmer war sauber", "Chambre propre", "Very clean room", "Great value"]
    is_routed = foreignness(texts, open_checkpoint("default")) > PERHAPS_FOREIGN
    assert is_routed.tolist() == [True, True, True, False, False]
