"""Texts that say nothing. All the texts here are model-written."""

import csv
import io
import json

import pytest

from handful import Classifier
from handful.core.non_answers import kind_of

ANSWERS = {
    "buses": [f"The {n} bus {fault}" for n in (4, 9, 17) for fault in ("is late", "broke down")],
    "fares": [
        f"A {t} ticket {c}" for t in ("day", "week", "child") for c in ("costs too much", "went up")
    ],
}
ROWS = [
    (text, label * (at < 3)) for label, texts in ANSWERS.items() for at, text in enumerate(texts)
]


def write(path, rows, header=("text", "label")):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])


def counts_of(run, *arguments):
    return json.loads(run("count", *arguments, "--json").out)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Honestly, nothing much that I can think of", "refusal"),
        ("Nope, no concerns so far!", "refusal"),
        ("Mir fällt gerade nichts ein", "refusal"),
        ("特にありません", "refusal"),
        ("Please see my previous answer", "filler"),
        ("I’d prefer not to comment", "filler"),
        ("QUESTION_SKIPPED", "filler"),
        ("Brak odpowiedzi", "filler"),
        ("Je n'ai rien à ajouter", "filler"),
        ("- - -", "filler"),
        ("Nothing runs on time", None),
        ("They did not answer", None),
        ("Did not answer my questions", None),
        ("No time", None),
        ("No reply to the complaint", None),
        ("Not good", None),
        ("Keine Parkplätze", None),
        ("Price", None),
        ("no :(", None),
    ],
)
def test_a_text_says_nothing_if_no_word_names_a_subject(text, kind):
    assert kind_of(text) == kind


@pytest.mark.parametrize("word", ["Did not answer", "[hidden]", "-99", "The rider left no comment"])
def test_a_placeholder_that_fills_many_rows_is_counted_apart(word, run, tmp_path):
    write(tmp_path / "a.csv", [*ROWS, *[(word, "")] * 10])
    counts = counts_of(run, "a.csv")
    assert (counts["rows"], counts["blank"], counts["set_aside"]) == (12, 10, {word: 10})


def test_a_short_answer_that_many_gave_stays_until_it_is_set_aside(run, tmp_path):
    write(tmp_path / "a.csv", [*ROWS, *[("Price", "")] * 10])
    ended = run("count", "a.csv", "--json")
    assert json.loads(ended.out)["rows"] == 22
    assert '"Price" is the whole text of 10 rows' in ended.err
    run("classify", "a.csv", "--non-answer", "price", "-o", "b.csv")
    assert counts_of(run, "b.csv")["blank"] == 10
    run("audit", "b.csv", "-n", 6, "-o", "b.csv")
    rows = csv.DictReader((tmp_path / "b.csv").read_text().splitlines())
    assert "Price" not in {row["text"] for row in rows if row["audit"] == "sample"}


def test_a_text_that_was_set_aside_can_be_made_an_answer(run, tmp_path):
    write(tmp_path / "a.csv", [*ROWS, ("No response", ""), ("n/a", "")])
    assert counts_of(run, "a.csv", "--real-answer", "no response")["set_aside"] == {"n/a": 1}
    assert 'whole text is "no respons"' in run("count", "a.csv", "--real-answer", "no respons").err


def test_among_plain_non_answers_others_are_found_by_their_meaning(run, tmp_path):
    unusual = ["I can't put my finger on anything", "Same as my answer to question 3"]
    assert not any(map(kind_of, unusual))
    plain, answer = ["None", "n/a", "Not really"], "Nothing runs on Sundays"
    write(tmp_path / "a.csv", [*ROWS, *((text, "") for text in [*plain, *unusual, answer])])
    assert {*counts_of(run, "a.csv")["set_aside"]} == {*plain, *unusual}
    write(tmp_path / "chat.csv", [*ROWS, *((text, "") for text in unusual)])
    assert counts_of(run, "chat.csv")["blank"] == 0


def test_a_label_for_nothing_goes_to_its_like_and_never_to_a_placeholder(run, tmp_path):
    praise = [("Nothing", "praise"), ("n/a", "praise"), ("Lovely drivers", "praise")]
    write(tmp_path / "a.csv", [*ROWS, *praise, ("Nothing really!", ""), *[("Skipped", "")] * 9])
    rows = csv.DictReader(io.StringIO(run("classify", "a.csv").out))
    predictions = {row["text"]: row["prediction"] for row in rows}
    assert (predictions["Nothing really!"], predictions["Skipped"]) == ("praise", "")


def test_a_saved_model_keeps_what_was_overruled_but_not_its_words(tiny_encoder, tmp_path):
    model = Classifier(encoder=tiny_encoder, non_answer="old topic", real_answer=["none"])
    model.fit(["zinc", "oar"], ["metal", "boat"]).save(tmp_path / "model")
    answers = Classifier.load(tmp_path / "model").predict_details(["Old topic.", "None", "nope"])
    assert [answer.source for answer in answers] == ["blank", "model", "blank"]
    assert "old topic" not in (tmp_path / "model" / "manifest.json").read_text()
