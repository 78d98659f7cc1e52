"""Topics with tones, and the passages behind them. All the texts here are model-written."""

import csv
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import read_csv

import handful
from handful import Classifier, HandfulError, HandfulWarning
from handful.core.answers import Answer, AnswerKind, Detail
from handful.core.cutting import MOST_CHARACTERS, passage_spans
from handful.core.dataset import Dataset
from handful.core.passages import Focus
from handful.tables.reader import Reader
from handful.tables.table import Table
from handful.teacher.wording import LabelWording

CLAUSES = {
    ("staff", "positive"): [
        "the staff were lovely",
        "very friendly trainers",
        "such helpful staff",
    ],
    ("staff", "negative"): ["the staff were rude", "an unhelpful trainer", "the staff ignored us"],
    ("price", "positive"): ["the price is a bargain", "great value for money", "fair, low fees"],
    ("price", "negative"): ["it is far too expensive", "the fees are a rip-off", "awful prices"],
    ("pool", "positive"): ["the pool is wonderful", "a lovely warm pool", "great swimming pool"],
    ("pool", "negative"): ["the pool was filthy", "a horribly cold pool", "awful swimming lanes"],
}
TOPICS = ["pool", "price", "staff"]
CHATTER = (
    "We drove up to see my aunt, who has kept bees on the moor since she retired. "
    "The heather was out, and the hives were heavier than in any year that she could recall. "
    "Her neighbour is restoring a steam tractor, and showed us the boiler with some pride. "
    "In the evening we played cards, and argued about a novel that none of us had finished. "
)


def reviews(count, seed=0):
    """Return texts of two topics each, with their tones."""
    rows, draw = {}, random.Random(seed)
    while len(rows) < count:
        tones = {topic: draw.choice(["positive", "negative"]) for topic in draw.sample(TOPICS, 2)}
        first, second = (draw.choice(CLAUSES[pair]) for pair in tones.items())
        rows[f"{first.capitalize()}{draw.choice([', but ', '. Also ', '; '])}{second}."] = tones
    return [*rows], [*rows.values()]


def cell_of(tones):
    return "; ".join(f"{topic} ({tone})" for topic, tone in tones.items())


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, [*rows[0]])
        writer.writeheader()
        writer.writerows(rows)


def pairs_in(cell):
    return {*cell.split("; ")}


@pytest.fixture
def sheet(tmp_path):
    """Write 80 rows to a.csv with the first 20 labelled, and map each text to its true tones."""
    truth = dict(zip(*reviews(80), strict=True))
    rows = [{"text": text, "label": cell_of(tones)} for text, tones in truth.items()]
    write(tmp_path / "a.csv", rows[:20] + [{**row, "label": ""} for row in rows[20:]])
    return truth


@pytest.fixture(scope="module")
def model():
    return Classifier(tones=True).fit(*reviews(30), unlabelled=reviews(60, 1)[0])


def cut(text, reading="clauses"):
    return [text[start:end] for start, end in passage_spans(text, reading)]


@pytest.mark.parametrize(
    "passages",
    [
        ["Lovely staff", "but the room was noisy.", "Dr. Lee paid 3.50!"],
        ["Nettes Personal", "aber das Zimmer war laut"],
        ["服务很好", "但房间太吵。", "价格便宜"],
        ["خدمة ممتازة", "لكن الغرفة صغيرة"],
        ["the pool was warm", "and the lockers were broken", "however nobody cared"],
    ],
)
def test_a_text_is_cut_into_clauses_in_any_script_and_without_punctuation(passages):
    assert cut(("" if passages[0] > "一" else " ").join(passages)) == passages


@given(
    st.text(st.sampled_from("ab ,.!\n但-"), max_size=400), st.sampled_from(["clauses", "sentences"])
)
def test_passages_are_in_order_and_lose_no_letter(text, reading):
    spans = passage_spans(text, reading)
    assert [end for span in spans for end in span] == sorted(end for span in spans for end in span)
    assert [c for c in "".join(cut(text, reading)) if c.isalpha()] == [
        c for c in text if c.isalpha()
    ]


def test_each_topic_gets_its_own_tone_and_passage_without_any_example():
    model = Classifier(tones=True).fit(reviews(60)[0], labels=TOPICS)
    (answer,) = model.predict_details(["Lovely staff, but the pool was filthy."])
    assert answer.tones == {"staff": "positive", "pool": "negative"}
    assert answer.passages == {"staff": "Lovely staff", "pool": "but the pool was filthy."}


def test_examples_overrule_the_built_in_tones():
    texts, tones = reviews(60)
    neutral = [{y: "neutral" if y == "price" else tone for y, tone in row.items()} for row in tones]
    model = Classifier(tones=True).fit(texts, neutral)
    (answer,) = model.predict_details(["Shocking prices, and the staff were nasty."])
    assert answer.tones == {"price": "neutral", "staff": "negative"}


def test_a_marked_passage_teaches_which_of_two_bears_a_label(tiny_encoder):
    texts = ["zinc iron, oar sail", "tin brass, keel mast"]

    def passage_of_one(marks):
        answers = [{"labels": [1, 2], "passages": {1: mark}} for mark in marks]
        model = Classifier(encoder=tiny_encoder, multi_label=True)
        model.fit([*texts, "pear plum", "apple melon"], [*answers, [3], [3]])
        return model._model.scores(["lead zinc, hull oar"]).passages[0, 0]

    assert passage_of_one(["zinc iron", "tin brass"]) == "lead zinc"
    assert passage_of_one(["oar sail", "keel mast"]) == "hull oar"


def test_a_column_says_the_tone_of_a_bare_topic(run, tmp_path):
    rows = [
        {"liked": liked, "disliked": disliked}
        for good, bad in [("staff", "pool"), ("pool", "price"), ("price", "staff")]
        for liked in [*CLAUSES[good, "positive"], f"The {good}"]
        for disliked in [*CLAUSES[bad, "negative"], f"The {bad}"]
    ]
    rows += [{"liked": "", "disliked": "The pool"}, {"liked": "The pool", "disliked": ""}]
    write(tmp_path / "a.csv", rows)
    columns = ["--text-column", "liked", "--text-column", "disliked"]
    run("classify", "a.csv", *columns, "--tones", "--labels", ", ".join(TOPICS), "-o", "b.csv")
    predictions = [row["prediction"] for row in read_csv(tmp_path / "b.csv")]
    assert pairs_in(predictions[15]) == {"staff (positive)", "pool (negative)"}
    assert "pool (negative)" in predictions[-2]
    assert "pool (positive)" in predictions[-1]


def test_the_evidence_takes_no_further_pass_of_the_encoder(model, texts_read):
    model.predict_details(["Charming staff, but a grimy pool"])
    assert sorted(texts_read) == [
        "Charming staff",
        "Charming staff, but a grimy pool",
        "but a grimy pool",
    ]


def test_a_saved_model_keeps_its_tones_and_goes_on_learning(model, tmp_path):
    texts = reviews(10, 5)[0]
    model.save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.predict_details(texts) == model.predict_details(texts)
    loaded.partial_fit(rename={"pool": "swimming"})
    assert loaded.predict_details(["The pool was filthy"])[0].tones == {"swimming": "negative"}
    assert len(loaded._model.examples.details) == 60


def test_export_and_compression_say_that_they_give_no_tones(model, tmp_path):
    with pytest.raises(HandfulError, match="cannot be exported, because it gives tones"):
        model.export(tmp_path / "onnx")
    with pytest.raises(HandfulError, match="cannot give each label its tone"):
        model.compress(reviews(40)[0])


def answers_in(*cells, **more):
    columns = {"text": ["x"] * len(cells), "label": cells, **more}
    table = Table.of("a.csv", [*columns], zip(*columns.values(), strict=True))
    reader = Reader(kind=AnswerKind.TONES, whole=["food (hot)", "fees, fines"])
    return reader.with_labels(reader.texts_in(table)).labels


@pytest.mark.parametrize(
    ("cell", "details"),
    [
        (
            "staff (Positive); noise(neg)",
            {"staff": ("positive", None), "noise": ("negative", None)},
        ),
        ("staff: positive | noise", {"staff": ("positive", None), "noise": (None, None)}),
        ("staff (positive", {"staff": ("positive", None)}),
        ("food (hot) negative", {"food (hot)": ("negative", None)}),
        ("carbon neutral", {"carbon neutral": (None, None)}),
        ("staff (+), staff (-)", {"staff": ("mixed", None)}),
        ('noise (negative): "loud; so loud"', {"noise": ("negative", "loud; so loud")}),
        (
            "food (hot); fees, fines (neutral)",
            {"food (hot)": (None, None), "fees, fines": ("neutral", None)},
        ),
    ],
)
def test_tones_are_read_as_people_type_them(cell, details):
    assert dict(answers_in(cell)[0].pairs) == details


@pytest.mark.parametrize(
    "cell",
    [
        "food: postive",
        "food (positive) staff (negative)",
        "(negative)",
        "food (positive, negative)",
    ],
)
def test_a_slip_in_a_tone_never_becomes_a_topic(cell):
    with pytest.raises(HandfulError, match=r"a\.csv, row 2: .* is no"):
        answers_in("food (positive)", cell)


def test_a_label_keeps_its_own_comma_where_semicolons_separate_labels():
    cells = [
        "Staff, and training (pos); noise",
        "Staff, and training",
        "noise, price",
        "noise, price",
    ]
    assert [answer.labels for answer in answers_in(*cells)[::2]] == [
        ("Staff, and training", "noise"),
        ("noise", "price"),
    ]


def test_a_column_may_map_each_label_to_its_tone():
    (answer,) = answers_in(["staff", "noise"], tones=[{"Noise": "negative"}])
    assert answer == Answer(("staff", "noise"), (Detail(), Detail("negative")))


def test_an_unknown_tone_names_its_row_and_nothing_is_written(handful, sheet, tmp_path):
    rows = read_csv(tmp_path / "a.csv")
    rows[30]["label"] = "staff (postive)"
    write(tmp_path / "a.csv", rows)
    ended = handful("classify", "a.csv", "--tones", "-o", "a.csv")
    assert ended.status == 2
    assert 'a.csv, row 32: "postive" is no tone' in ended.err
    assert read_csv(tmp_path / "a.csv") == rows


def test_a_sheet_is_labelled_audited_and_counted_by_topic_and_tone(run, sheet, tmp_path):
    run("classify", "a.csv", "--tones", "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    assert (
        np.mean([pairs_in(r["prediction"]) == pairs_in(cell_of(sheet[r["text"]])) for r in rows])
        > 0.9
    )
    assert all(topic + ': "' in rows[-1]["passages"] for topic in sheet[rows[-1]["text"]])
    run("audit", "b.csv", "-n", 30, "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    for row in (row for row in rows if row["audit"] == "sample"):
        assert row["prediction"] == row["passages"] == ""
        row["label"] = cell_of(sheet[row["text"]])
    write(tmp_path / "b.csv", rows)
    counts = json.loads(run("count", "b.csv", "--json").out)
    for each in counts["tones"]:
        true = sum(tones.get(each["label"]) == each["tone"] for tones in sheet.values())
        assert each["low"] <= true <= each["high"] < true + 12
    for total in counts["counts"]:
        parts = (each["estimate"] for each in counts["tones"] if each["label"] == total["label"])
        assert sum(parts) == pytest.approx(total["estimate"], abs=0.05)
    quotes = [
        q["text"]
        for f in json.loads(run("findings", "b.csv", "--json").out)["findings"]
        for q in f["quotes"]
    ]
    assert quotes
    assert sheet.keys().isdisjoint(quotes)


def test_a_tone_that_was_typed_over_is_noticed(handful, run, sheet, tmp_path):
    run("classify", "a.csv", "--tones", "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    typed = rows[40]["prediction"] = cell_of(dict.fromkeys(sheet[rows[40]["text"]], "mixed"))
    write(tmp_path / "b.csv", rows)
    assert "was changed in 1 row" in handful("classify", "b.csv", "-o", "b.csv").err
    run("classify", "b.csv", "-o", "b.csv", "--keep-corrections")
    assert read_csv(tmp_path / "b.csv")[40]["label"] == typed


def test_json_maps_each_label_to_its_tone_and_its_passage(run, sheet, tmp_path):
    run("classify", "a.csv", "--tones", "-o", "b.jsonl")
    last = json.loads((tmp_path / "b.jsonl").read_text().splitlines()[-1])
    assert last["tones"] == sheet[last["text"]]
    assert {*last["prediction"]} == last["passages"].keys() == last["tones"].keys()
    assert all(passage in last["text"] for passage in last["passages"].values())


def test_a_project_turns_tones_on_and_keeps_its_topics(run, sheet, tmp_path):
    topics = {text: "; ".join(tones) for text, tones in sheet.items()}
    rows = [{"text": t, "label": y if at < 20 else ""} for at, (t, y) in enumerate(topics.items())]
    write(tmp_path / "a.csv", rows)
    run("add", "p.handful", "a.csv", "--multi-label")
    run("classify", "p.handful", "--tones", "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    assert [row["label"] for row in rows[:20]] == [*topics.values()][:20]
    assert "(" in rows[-1]["prediction"]
    marked = rows[0]["label"] = f'{cell_of(sheet[rows[0]["text"]])}: "some words"'
    write(tmp_path / "b.csv", rows)
    run("add", "p.handful", "b.csv", "--multi-label")
    run("export", "p.handful", "-o", "c.csv")
    assert read_csv(tmp_path / "c.csv")[0]["label"] == marked
    assert "0 new labels" in run("add", "p.handful", "c.csv").err
    counts = json.loads(run("count", "p.handful", "--json").out)
    assert sum(each["predicted"] for each in counts["tones"]) == sum(
        c["predicted"] for c in counts["counts"]
    )


def test_colleagues_who_differ_only_in_a_tone_have_a_dispute(run, sheet, tmp_path):
    run("add", "p.handful", "a.csv", "--tones")
    run("agree", "p.handful", "--sample", 10, "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    for row in rows:
        row["label"] = cell_of(sheet[row["text"]])
    first, second = sheet[rows[0]["text"]]
    rows[0]["label"] = f"{first} (neutral); {second}"
    write(tmp_path / "b.csv", rows)
    run("add", "p.handful", "b.csv", "--as", "Ada")
    agreement = json.loads(run("agree", "p.handful", "--json").out)
    assert (agreement["same"], agreement["tones"]["rows"]) == (1, 19)
    assert agreement["tones"]["same"] == pytest.approx(18 / 19)
    assert [dispute["text"] for dispute in agreement["disputes"]] == [rows[0]["text"]]
    assert handful.agree([{"a": "mixed"}], [{"a": "mixed"}]).tones.same == 1


@pytest.mark.parametrize(
    "reply",
    [
        "staff (positive)\npool (negative)",
        "- **Staff** (Positive)\n- pool: negative.",
        '{"staff": "positive", "pool": "negative"}',
        "staff (positive), pool (negative)",
    ],
)
def test_a_teacher_is_shown_tones_and_gives_them(reply):
    example = Answer(("price",), (Detail("mixed"),))
    examples = Dataset.of(
        ["Hm"], [example], kind=AnswerKind.TONES, labels=dict.fromkeys(TOPICS, "")
    )
    wording = LabelWording(examples.training.examples)
    assert wording.messages("x", [("Hm", example)])[2]["content"] == "price (mixed)"
    assert wording.read(reply).tones == {"staff": "positive", "pool": "negative"}


def test_a_teachers_tones_teach():
    texts, tones = reviews(60)
    cells = [cell_of(dict.fromkeys(row, "neutral")) for row in tones]
    model = Classifier(tones=True).fit(texts, labels=TOPICS, teacher_column=cells)
    assert model.predict_details(["The staff were lovely"])[0].tones == {"staff": "neutral"}


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_subject_behind_much_else_is_found(multi_label):
    pairs = [(text, topic) for (topic, _), texts in CLAUSES.items() for text in texts]
    texts, topics = zip(*pairs, strict=True)
    model = Classifier(multi_label=multi_label).fit(texts, topics)
    endings = {"pool": "The pool was too cold.", "price": "The fees are too high."}
    answers = model.predict_details([CHATTER * 5 + ending for ending in endings.values()])
    assert [answer.passages for answer in answers] == [dict([pair]) for pair in endings.items()]


def test_a_passage_is_on_the_subject_only_if_its_neighbours_bear_that_out():
    focus = Focus(np.array([[1, 0]], "f4"), np.array([0.8, 0.1], "f4"))
    stray, lapse = [0.55] * 9 + [0.8] + [0.55] * 9, [0.8] * 3 + [0.65] + [0.8] * 3
    vectors = np.array([[cosine, 0] for cosine in stray + lapse], "f4")
    probabilities = np.exp(focus.relevance(vectors, np.array([len(stray), len(lapse)])))
    assert probabilities[: len(stray)].max() < 0.01 and probabilities[len(stray) :].min() > 0.95


@pytest.mark.parametrize("typed", ["None", "no topic", "-", "[]"])
def test_a_row_can_be_marked_as_having_no_topic(typed, tmp_path):
    write(tmp_path / "a.csv", [{"text": "Hello", "label": typed}])
    reader = Reader(kind=AnswerKind.TONES)
    assert reader.with_labels(reader.texts(tmp_path / "a.csv")).labels == [Answer(())]


def test_praise_is_not_quoted_as_a_complaint(model):
    texts, _ = reviews(60, 2)
    praise = "The staff were really lovely to all of us on every single visit"
    marked = {"labels": ["staff"], "tones": {"staff": "negative"}, "passages": {"staff": praise}}
    answers = [marked, *[None] * len(texts)]
    findings = model.summary([f"{praise}. One was rude.", *texts], answers).findings()
    (complaints,) = (f for f in findings.findings if (f.label, f.tone) == ("staff", "negative"))
    assert complaints.quotes and praise not in [quote.text for quote in complaints.quotes]


def test_a_text_past_the_limit_is_read_that_far_with_a_warning(tiny_encoder, texts_read):
    model = Classifier(encoder=tiny_encoder).fit(["zinc", "oar"], ["metal", "boat"])
    with pytest.warns(HandfulWarning, match="ran past the 100,000 characters"):
        assert model.predict(["iron " * MOST_CHARACTERS + "sail"]) == ["metal"]
    assert sum(map(len, texts_read)) < 2 * MOST_CHARACTERS


def test_discover_finds_what_reviews_speak_of_and_not_where_they_are_from(run, tmp_path):
    draw, towns = random.Random(0), ["Leeds", "Porto", "Gdansk"]
    texts = [
        ". ".join(
            f"{draw.choice(CLAUSES[y, draw.choice(['positive', 'negative'])])} in {town}"
            for y in TOPICS
        )
        for town in draw.choices(towns, k=90)
    ]
    write(tmp_path / "a.csv", [{"text": text} for text in texts])
    assert "-o a-labelled.csv --tones" in run("discover", "a.csv", "-o", "labels.csv").err
    groups = handful.discover(texts, n=3).groups
    topic_of = {clause: topic for (topic, _), clauses in CLAUSES.items() for clause in clauses}
    led = [
        {
            y
            for example in g.examples
            for c, y in topic_of.items()
            if c.endswith(example.rpartition(" in ")[0])
        }
        for g in groups
    ]
    assert sorted(map(sorted, led)) == [[topic] for topic in TOPICS]
