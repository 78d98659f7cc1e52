"""Discovering labels, auditing, counting and calibrating."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tiny import read_csv, tiny_rows, write_csv, write_jsonl

import handful as library
from handful import Classifier, HandfulError, HandfulWarning


def noisy_rows(shots, seed=0):
    """A sixth of the texts are half about another topic."""
    (texts, labels), random = tiny_rows(shots, seed), np.random.default_rng(seed)
    mixed = [
        " ".join([*t.split()[:3], *random.choice(texts).split()[1:]]) if at % 6 == 5 else t
        for at, t in enumerate(texts)
    ]
    rows = list(dict(zip(mixed, labels, strict=True)).items())
    return [*map(list, zip(*(rows[at] for at in random.permutation(len(rows))), strict=True))]


def test_groups_follow_the_topics_and_are_named_by_their_words(other_tickets):
    texts, labels = other_tickets
    discovery = library.discover([*texts, ""])
    assert discovery.assignments[-1] is None
    assert [g.size for g in discovery.groups] == np.bincount(discovery.assignments[:-1]).tolist()
    pairs = Counter(zip(discovery.assignments, labels, strict=False)).most_common()
    assert sum({group: n for (group, _), n in reversed(pairs)}.values()) > 0.7 * len(texts)
    assert any("password" in group.words for group in discovery.groups)
    assert len(library.discover(texts, n=4).groups) == 4


def test_only_the_topic_that_no_label_covers_is_proposed(tickets, other_tickets):
    given = [None if label == "login_problem" else label for label in tickets[1]]
    discovery = library.discover([*tickets[0], *other_tickets[0]], [*given, *[None] * 170])
    inside = [
        y
        for y, at in zip([*tickets[1], *other_tickets[1]], discovery.assignments, strict=True)
        if at is not None
    ]
    assert Counter(inside).most_common(1)[0][0] == "login_problem"
    assert len(discovery.groups) <= 2


@pytest.mark.parametrize("texts", [["same"] * 9, ["a", "b"]])
def test_too_few_texts_cannot_be_grouped(texts, tiny_encoder):
    with pytest.raises(HandfulError, match="6 or more"):
        library.discover(texts, encoder=tiny_encoder)


def test_an_edited_file_of_groups_is_not_replaced(handful, tiny_encoder, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", tiny_rows(20)[0])
    command = "discover", "a.jsonl", "-o", "groups.csv", "--encoder", tiny_encoder
    assert [handful(*command).status, handful(*command).status] == [0, 0]
    write_csv(tmp_path / "groups.csv", [["label", "description"], ["mine", "zinc"]])
    assert "--overwrite" in handful(*command).err
    assert read_csv(tmp_path / "groups.csv")[0]["label"] == "mine"


@pytest.fixture
def audited(handful, tiny_encoder, tmp_path):
    """A classified sheet with an audit of 60, and a way to type its true labels."""
    texts, labels = noisy_rows(100)
    rows = [
        [t, y * (at < 12), "ab"[at % 2]]
        for at, (t, y) in enumerate(zip(texts, labels, strict=True))
    ]
    write_csv(tmp_path / "a.csv", [["text", "label", "team"], *rows])
    handful("classify", "a.csv", "-o", "b.csv", "--encoder", tiny_encoder)
    assert handful("audit", "b.csv", "-n", 60, "-o", "b.csv").status == 0

    def type_in(wanted=lambda at, row: row["audit"]):
        rows = read_csv(tmp_path / "b.csv")
        for at, row in enumerate(rows):
            row["label"] = labels[at] if wanted(at, row) else row["label"]
        write_csv(tmp_path / "b.csv", [[*rows[0]], *(row.values() for row in rows)])
        return rows

    return labels, type_in


def test_an_audit_hides_its_predictions_until_they_are_labelled(audited, handful, tiny_encoder):
    _, type_in = audited
    for _ in range(2):
        rows = read_csv(Path("b.csv"))
        assert [not row["prediction"] for row in rows] == [row["audit"] == "sample" for row in rows]
        assert sum(bool(row["audit"]) for row in rows) == 60
        assert not any(row["audit"] and row["label"] for row in rows)
        type_in(lambda at, row: False)  # The sheet is saved again, with nothing typed.
        handful("classify", "b.csv", "-o", "b.csv", "--encoder", tiny_encoder)
    type_in()
    handful("audit", "b.csv", "-n", 15, "-o", "b.csv")
    rows = read_csv(Path("b.csv"))
    assert Counter(bool(row["label"]) for row in rows if row["audit"]) == {True: 60, False: 15}
    assert sum(bool(row["before_audit"]) for row in rows) == 12


def test_counts_are_raw_then_half_filled_then_corrected(audited, handful, tiny_encoder):
    labels, type_in = audited
    command = "count", "b.csv", "--json", "--encoder", tiny_encoder
    raw = handful(*command)
    assert "raw counts" in raw.err
    assert json.loads(raw.out)["accuracy"] is None
    assert json.loads(raw.out)["counts"][0]["low"] is None
    type_in(lambda at, row: row["audit"] and at < 150)
    from_the_top = handful(*command)
    assert "half-filled" in from_the_top.err
    assert "one part of the sheet" in from_the_top.err
    assert json.loads(from_the_top.out)["counts"][0]["low"] is None
    type_in()
    counts = json.loads(handful(*command).out)
    assert (counts["rows"], counts["audited"]) == (len(labels), 60)
    assert all(c["low"] < c["estimate"] < c["high"] for c in counts["counts"])
    assert sum(c["low"] <= labels.count(c["label"]) <= c["high"] for c in counts["counts"]) >= 2
    assert sum(c["estimate"] for c in counts["counts"]) == pytest.approx(len(labels), abs=0.2)
    split = json.loads(handful(*command, "--by", "Team").out)
    assert [c["group"] for c in split["counts"]] == [*"aaabbb"]
    type_in(lambda at, row: True)
    whole = json.loads(handful(*command).out)["counts"]
    assert all(c["low"] == c["high"] == labels.count(c["label"]) for c in whole)


def test_an_audit_that_was_filled_from_the_top_sets_no_threshold(audited, handful, tiny_encoder):
    handful("fit", "a.csv", "-o", "m", "--encoder", tiny_encoder)
    command = "calibrate", "m", "b.csv", "--target-precision", 0.6
    (_, type_in), unanswered = audited, Path("b.csv").read_bytes()
    type_in(lambda at, row: row["audit"] and at % 4)
    assert handful(*command).status == 0
    Path("b.csv").write_bytes(unanswered)
    type_in(lambda at, row: row["audit"] and at < 150)
    refused = handful(*command)
    assert refused.status != 0
    assert "one part of the sheet" in refused.err


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.filterwarnings("ignore:The unlabelled texts were not used")
@pytest.mark.parametrize("is_saved", [False, True])
def test_no_audited_row_is_scored_by_a_model_that_learned_it(
    several, is_saved, other_tickets, tmp_path
):
    """The labels are random, so only a model that has learned a row can be right about it."""
    texts, random = other_tickets[0][:90], np.random.default_rng(0)
    audit = library.audit(texts, n=60)
    labels = [
        random.choice([*"abcd"], p=(0.35, 0.3, 0.2, 0.15)) if at in audit.sample else None
        for at in range(len(texts))
    ]
    classifier = Classifier(multi_label=several, cache=True).fit(texts, labels)
    if is_saved:
        classifier.save(tmp_path / "model")
        classifier = Classifier.load(tmp_path / "model")
    summary = classifier.summary(texts, labels, audit=audit)
    evidence, learned = summary.scored.evidence, classifier.predict_proba(texts)
    assert summary.count().audited == 60

    def accuracy(probabilities):
        return evidence.truth[np.arange(90), probabilities.argmax(axis=1)][evidence.audited].mean()

    assert accuracy(learned) > 0.55
    assert accuracy(evidence.probabilities) < 0.42


def test_an_extension_may_draw_rows_that_were_labelled_since():
    texts = [*map(str, range(400))]
    first = library.audit(texts, n=20)
    labels = ["a" if at in first.sample or at % 2 else None for at in range(400)]
    second = library.audit(texts, labels, n=50, extend=first)
    assert sum(labels[at] is None for at in second.sample) == 50
    assert len(second.sample) == 70
    assert 20 < len(second.seen) < 80
    assert library.audit(texts, n=20) == first != library.audit(texts, n=20, random_state=1)


def test_no_seed_is_the_seed_zero_and_only_an_audit_is_extended(tiny_encoder):
    texts = tiny_rows(10)[0]
    assert library.audit(texts, n=5, random_state=None) == library.audit(texts, n=5)
    discoveries = [
        library.discover(texts, encoder=tiny_encoder, random_state=seed) for seed in (None, 0)
    ]
    assert discoveries[0] == discoveries[1]
    for other in ([1, 2], library.audit(texts, n=25)):
        with pytest.raises(HandfulError, match="extend is not an audit of these texts"):
            library.audit(texts[:10], n=2, extend=other)


def test_a_users_own_audit_column_is_left_alone(handful, tmp_path):
    write_csv(tmp_path / "a.csv", [["text", "Audit"], *([t, "yes"] for t in tiny_rows(4)[0])])
    handful("audit", "a.csv", "-n", 3, "-o", "b.csv")
    rows = read_csv(tmp_path / "b.csv")
    assert ({r["Audit"] for r in rows}, sum(bool(r["handful_audit"]) for r in rows)) == ({"yes"}, 3)


def test_a_calibrated_model_abstains_until_an_update_makes_it_stale(
    handful, tiny_encoder, tmp_path
):
    texts, labels = noisy_rows(400)
    Classifier(encoder=tiny_encoder).fit(texts[:20], labels[:20]).save("m")
    write_jsonl(tmp_path / "sample.jsonl", texts[20:600], labels[20:600])
    assert "chosen" in handful("calibrate", "m", "sample.jsonl", "--target-precision", 0.95).out
    predictions = Classifier.load("m").predict_details(texts[600:])
    right = [
        p.label == y for p, y in zip(predictions, labels[600:], strict=True) if p.source == "model"
    ]
    assert np.mean(right) >= 0.95
    assert 0.3 < len(right) / len(predictions) < 1
    assert "stale" in handful("update", "m", "--rename", "boat", "ship").err
    assert "stale" in handful("predict", "m", "--text", "oar").err


def test_each_labels_precision_is_shown_and_can_be_the_target(handful, tiny_encoder, tmp_path):
    (texts, labels), examples = tiny_rows(300, seed=1), tiny_rows(7)
    Classifier(encoder=tiny_encoder).fit(*examples).save("m")
    labels = ["fruit" if y == "boat" and at % 5 == 0 else y for at, y in enumerate(labels)]
    rows = {t: y for t, y in zip(texts, labels, strict=True) if t not in examples[0]}
    write_jsonl(tmp_path / "sample.jsonl", rows, rows.values())
    command = "calibrate", "m", "sample.jsonl", "--target-precision", 0.9, "--json"
    overall = handful(*command)
    precisions = {each["label"]: each["precision"] for each in json.loads(overall.out)["labels"]}
    assert precisions["boat"] < 0.85 < 0.95 < precisions["metal"]
    assert "boat (" in overall.err
    assert "--each-label" in overall.err
    assert "cannot assure the target for boat" in handful(*command, "--each-label").err
    given = Classifier.load("m").predict_details([*rows])
    assert {each.label for each in given} == {"fruit", "metal", None}


@pytest.mark.parametrize(
    ("rows", "target", "message"),
    [
        (slice(10, 300), 0.9, "learned from 10 rows"),
        (slice(20, 40), 0.95, "too small"),
        (slice(20, 400), 95, "between 0 and 1"),
    ],
)
def test_a_sample_that_cannot_show_the_target_is_refused(rows, target, message, tiny_encoder):
    texts, labels = noisy_rows(150)
    classifier = Classifier(encoder=tiny_encoder).fit(texts[:20], labels[:20])
    with pytest.raises(HandfulError, match=message):
        classifier.calibrate(texts[rows], labels[rows], target_precision=target)
    with pytest.raises(HandfulError, match="out of reach"):
        classifier.calibrate(texts[20:], labels[:19:-1], target_precision=0.9)


@pytest.mark.parametrize("hardest", [False, True])
def test_the_estimate_is_withheld_when_the_examples_were_picked_for_being_hard(
    hardest, tickets, other_tickets
):
    texts, labels = map(np.array, other_tickets)
    first = Classifier(cache=True).fit(*tickets)
    rows = (
        np.argsort(first.predict_proba(texts).max(axis=1))[:45] if hardest else np.arange(0, 170, 3)
    )
    whole = Classifier(cache=True).fit(texts[rows], labels[rows], unlabelled=texts)
    updated = first.partial_fit(texts[rows], labels[rows])
    assert (whole.estimate_ is None, updated.estimate_ is None) == (hardest, hardest)


def test_texts_on_other_subjects_are_noted_as_drift(ticket_model, other_tickets, recwarn):
    classifier = Classifier.load(ticket_model)
    classifier.predict(other_tickets[0])
    assert not recwarn
    others = [
        f"{who} {what}"
        for who in ("The striker", "Our senator", "The comet", "A violinist", "The chef")
        for what in (
            "won a prize in Rome",
            "was seen over the mountains",
            "made history last night",
            "is famous in Peru",
        )
    ]
    with pytest.warns(HandfulWarning, match="drifted"):
        classifier.predict([*others, *other_tickets[0][:20]])


def test_two_peoples_columns_are_compared(handful, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(4, seed=3)
    write_csv(
        tmp_path / "a.csv",
        [["text", "A", "B"], *zip(texts, labels, ["boat", *labels[1:]], strict=True)],
    )
    Classifier(encoder=tiny_encoder).fit(*tiny_rows(5)).save("m")
    columns = "a.csv", "--label-column", "A", "--label-column", "B", "--json"
    people = json.loads(handful("agree", *columns).out)
    assert (people["same"], people["kappa"]) == pytest.approx((11 / 12, 0.875))
    figures = json.loads(handful("evaluate", "m", *columns).out)
    assert figures["between_columns"] == people
    assert figures["kappa"] == pytest.approx((figures["accuracy"] - 1 / 3) * 1.5)


def test_a_doubtful_example_is_found_by_its_row_and_id(handful, other_tickets, tmp_path):
    rows = [[f"T{at}", *row] for at, row in enumerate(zip(*other_tickets, strict=True))]
    wrong = next(row for row in rows if row[2] == "login_problem")
    wrong[2] = "late_delivery"
    write_csv(tmp_path / "a.csv", [["Ticket ID", "text", "label"], *rows])
    assert [handful("fit", "a.csv", "-o", "m").status, handful("report", "m").status] == [0, 0]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"a.csv, row {rows.index(wrong) + 2}, id {wrong[0]}" in page
    assert page.count("a.csv, row") <= 0.05 * len(rows)


def test_rows_that_lose_their_label_after_the_audit_are_still_counted(tiny_encoder):
    texts, truth = noisy_rows(40)
    audit = library.audit(texts, [y if at < 60 else None for at, y in enumerate(truth)], n=30)
    labels = [y if at < 15 or at in audit.sample else None for at, y in enumerate(truth)]
    with pytest.warns(HandfulWarning, match="45 rows lost a label"):
        counts = (
            Classifier(encoder=tiny_encoder).fit(texts, labels).count(texts, labels, audit=audit)
        )
    assert sum(count.predicted for count in counts.counts) == len(texts)
    assert counts.accuracy.estimate > 0.6


def test_count_names_the_labels_that_it_was_not_given(handful, tiny_encoder, tmp_path):
    texts, labels = tiny_rows(10)
    write_csv(
        tmp_path / "a.csv",
        [["text", "label"], *([t, y * (y != "metal")] for t, y in zip(texts, labels, strict=True))],
    )
    handful("classify", "a.csv", "--labels", "metal", "-o", "b.csv", "--encoder", tiny_encoder)
    assert "metal" in handful("count", "b.csv").out
    assert "lacks: metal" in handful("count", "b.csv", "--encoder", tiny_encoder, "--forget").err
    assert 'no column "lable"' in handful("count", "b.csv", "--label-column", "lable").err


def test_a_missing_value_in_a_series_is_left_out_of_the_agreement():
    agreement = library.agree([1, 2, 2], pd.Series([1, 2, None]))
    assert (agreement.rows, agreement.same) == (2, 1)
