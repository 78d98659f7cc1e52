"""Commands and Python with a teacher, on a server on loopback."""

import json
import random
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import pytest
from teaching import by_words
from tiny import WORDS, read_csv, tiny_rows, write_csv

import handful as library
from handful import Classifier, HandfulWarning, Project

TEXTS, TRUTH = zip(*dict(zip(*tiny_rows(60), strict=True)).items(), strict=True)
NAMES = "--labels", ", ".join(WORDS)
KEY = "sk-very-secret-key"


@pytest.fixture
def classify(handful, tiny_encoder, tmp_path):
    write_csv(tmp_path / "a.csv", [["text", "other"], *zip(TEXTS, TRUTH, strict=True)])

    def run(*words, sheet="a.csv"):
        return handful("classify", sheet, "-o", "b.csv", "--encoder", tiny_encoder, *words)

    return run


def hinted(path="b.csv"):
    return [row for row in read_csv(Path(path)) if row.get("handful_teacher_label")]


def test_answers_are_marked_kept_and_never_paid_for_twice(classify, teacher):
    ended = classify(*NAMES, *teacher.flags, "--budget", 25)
    assert f"up to 25 texts and the codebook to wise at {teacher.url}" in ended.err
    assert "--teacher" not in ended.err.rpartition("then run:")[2]
    rows = read_csv(Path("b.csv"))
    assert {row["text"] for row in hinted()} == {text for text, *_ in teacher.heard}
    assert [row["source"] for row in rows].count("teacher") == len(teacher.heard) == 25
    assert ({row["label"] for row in rows}, {row["source"] for row in rows}) == (
        {""},
        {"model", "teacher"},
    )
    assert classify(*NAMES, *teacher.flags, "--budget", 25).status == 0
    assert classify(sheet="b.csv").status == 0
    assert (read_csv(Path("b.csv")), len(teacher.heard)) == (rows, 25)
    classify(*teacher.flags, "--budget", 30, sheet="b.csv")
    assert len(hinted()) == len({text for text, *_ in teacher.heard}) == len(teacher.heard) == 30
    classify("--drop-teacher", sheet="b.csv")
    assert not hinted()


def test_a_killed_run_goes_on_where_it_was(classify, teacher, tiny_encoder):
    reached, released = threading.Event(), threading.Event()

    def reply(text):
        if len(teacher.heard) > 10:
            reached.set()
            released.wait(60)
        return by_words(text)

    teacher.reply, words = reply, (*NAMES, *teacher.flags, "--budget", "30")
    command = [sys.executable, "-m", "handful", "classify", "a.csv", "--encoder", tiny_encoder]
    with subprocess.Popen([*command, *words]) as process:
        assert reached.wait(60)
        while len(teacher.heard) < 14:  # Then all four callers wait, and have kept their answers.
            time.sleep(0.01)
        process.kill()
    released.set()
    assert classify(*words).status == 0
    assert (len(hinted()), len(teacher.heard)) == (26, 30)


@pytest.mark.parametrize(
    ("reply", "words", "calls"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY}"}}), "Wrong key [key]", 1),
        ((404, {"error": "no such model"}), "Check the model's name", 1),
        ((429, {"error": {"message": "Slow down"}}), "rate limit", 4),
        ((503, {"error": {"message": "Loading model"}}), "Try again later", 4),
        ((307, {}), "Check --teacher-url", 1),
        (b"<html>", "not in the chat protocol", 1),
        (b'{"a": "\xff"}', "not in the chat protocol", 1),
        ((200, {"choices": []}), "not in the chat protocol", 1),
        ((400, {"error": {"message": "Filtered"}}), 'answered 400: "Filtered"', 11),
        (None, "it refused", 11),
        (f"\x1b[2J{KEY}", "had no label of the codebook", 11),
    ],
)
def test_a_failure_is_explained_and_loses_nothing(
    classify, teacher, monkeypatch, reply, words, calls
):
    monkeypatch.setenv("HANDFUL_TEACHER_KEY", KEY)
    classify(*NAMES, *teacher.flags, "--budget", 5)
    before, teacher.reply = hinted(), lambda text: reply
    ended = classify(*NAMES, *teacher.flags, "--budget", 40)
    assert (ended.status, hinted()) == (2, before)
    assert words in ended.err and KEY not in ended.err and "\x1b" not in ended.err
    assert 5 < len(teacher.heard) <= 5 + calls
    assert teacher.heard[0][2]["Authorization"] == f"Bearer {KEY}"


def test_a_time_out_is_explained(classify, teacher, monkeypatch):
    monkeypatch.setenv("HANDFUL_TEACHER_TIMEOUT", "0.05")
    teacher.reply = lambda text: time.sleep(0.3)
    assert "no answer within 0.05 s" in classify(*NAMES, *teacher.flags).err


def test_retries_count_towards_the_budget(classify, teacher):
    turns = count()
    teacher.reply = lambda text: (429, {}) if next(turns) in (3, 9, 15) else by_words(text)
    assert "Retries used up" in classify(*NAMES, *teacher.flags, "--budget", 20).err
    assert (len(teacher.heard), len(hinted())) == (20, 17)


@pytest.mark.parametrize("second_sheet", ["a.csv", "b.csv"])
def test_a_second_run_knows_of_the_first_ones_retries(classify, teacher, second_sheet):
    turns = count()
    teacher.reply = lambda text: (429, {}) if next(turns) % 2 else by_words(text)
    for sheet in "a.csv", second_sheet:
        assert classify(*NAMES, *teacher.flags, "--budget", 30, sheet=sheet).status == 0
        assert (len(teacher.heard), len(hinted())) == (30, 15)
    teacher.reply = by_words
    classify(*teacher.flags, "--budget", 35, sheet="b.csv")
    assert (len(teacher.heard), len(hinted())) == (35, 20)


def test_a_parameter_that_the_model_refuses_is_replaced_at_no_cost(classify, teacher):
    refusal = 400, {"error": {"message": "Unsupported", "param": "max_tokens"}}
    teacher.respond = lambda asked: refusal if "max_tokens" in asked.body else by_words(asked.text)
    classify(*NAMES, *teacher.flags, "--budget", 10)
    assert len(hinted()) == 10
    assert teacher.heard[-1].body["max_completion_tokens"] == 1024


def test_any_request_option_is_sent_and_none_is_stored(handful, classify, teacher, tmp_path):
    typed = "effort=none", "template.think=False", "template.depth=2", "temperature=null"
    typed += "max_completion_tokens=50", 'stop=["a=b"]', f"user={KEY}"
    flags = [word for each in typed for word in ("--teacher-option", each)]
    handful("add", "p.handful", "a.csv", *NAMES)
    ended = classify(*teacher.flags, *flags, "--budget", 2, sheet="p.handful")
    assert {**teacher.heard[0].body, "messages": []} == {
        "model": "wise",
        "messages": [],
        "effort": "none",
        "template": {"think": False, "depth": 2},
        "max_completion_tokens": 50,
        "stop": ["a=b"],
        "user": KEY,
    }
    assert KEY not in ended.err and KEY.encode() not in (tmp_path / "p.handful").read_bytes()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (KEY, "--teacher-option takes NAME=VALUE"),
        ("stream=true", 'Handful sets "stream" itself'),
        ("thinking={type:off}", "as in thinking.field=value"),
        ("temperature=NaN", "values that JSON can hold"),
    ],
)
def test_a_wrong_request_option_is_refused_before_any_call(classify, teacher, typed, words):
    ended = classify(*NAMES, *teacher.flags, "--teacher-option", typed)
    assert (ended.status, teacher.heard) == (2, [])
    assert words in ended.err and KEY not in ended.err


def test_python_passes_request_options_too(teacher, tiny_encoder, tmp_path):
    def options(seed):
        named = {"teacher": "wise", "teacher_url": teacher.url, "budget": 1}
        return {**named, "teacher_options": {"seed": seed}}

    Classifier(encoder=tiny_encoder).fit(TEXTS, labels=[*WORDS], **options(1))
    project = Project(tmp_path / "p.handful")
    project.add([{"text": text} for text in TEXTS], labels=[*WORDS])
    project.fit(encoder=tiny_encoder, **options(2))
    teacher.reply = lambda text: "Name: Things\nDescription: Texts of one kind."
    library.discover(TEXTS, n=3, encoder=tiny_encoder, **options(3))
    assert [request.body["seed"] for request in teacher.heard] == [1, 2, 3]


def test_a_server_on_this_computer_is_not_said_to_keep_the_texts(classify, teacher):
    ended = classify(*NAMES, "--teacher", "wise:cloud", *teacher.flags[2:], "--budget", 1)
    assert "may pass them on" in ended.err and "on this computer" not in ended.err


def test_nothing_goes_anywhere_but_where_the_user_says(
    handful, classify, teacher, monkeypatch, tmp_path
):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", teacher.url)
    assert "needs both" in classify(*NAMES, "--teacher", "wise").err
    assert (
        KEY
        not in classify(*NAMES, *teacher.flags[:3], teacher.url.replace("//", f"//a:{KEY}@")).err
    )
    assert "There is no label" in classify(*NAMES, *teacher.flags, "--other", "typo").err
    assert not teacher.heard
    handful("add", "p.handful", "a.csv", *NAMES)
    classify(*teacher.flags, "--budget", 5, sheet="p.handful")
    assert not any(KEY in str(request.headers) for request in teacher.heard)
    assert b"127.0.0.1" not in (tmp_path / "p.handful").read_bytes()
    classify(sheet="p.handful")
    assert len(teacher.heard) == len(hinted()) == 5


def test_answers_that_ignore_the_texts_are_not_learned(classify, teacher):
    teacher.reply = lambda text: random.Random(text).choice([*WORDS])
    assert "no better than chance" in classify(*NAMES, *teacher.flags, "--budget", 150).err
    assert (hinted(), len(teacher.heard) < 100) == ([], True)


def test_a_teacher_that_is_worse_than_ones_own_labels_is_not_learned(teacher, tiny_encoder):
    teacher.reply = lambda text: by_words(text).replace("boat", "metal")
    labels = [label if at % 2 else None for at, label in enumerate(TRUTH)]
    with pytest.warns(HandfulWarning, match="The teacher agrees with you on"):
        fitted = Classifier(encoder=tiny_encoder).fit(
            TEXTS, labels, teacher="wise", teacher_url=teacher.url
        )
    assert {row.source for row in fitted.predict_details(TEXTS)} == {"model"}
    for text, body, *_ in teacher.heard:
        shown = [turn["content"] for turn in body["messages"][1:-1]]
        assert f"<text>\n{text}\n</text>" not in shown
        assert shown[1::2] == [*map(by_words, shown[::2])] and len(shown) == 8


def test_a_sheets_audit_hides_the_teachers_answers_and_then_checks_them(handful, classify):
    classify("--teacher-column", "other")
    assert '"other" shows the teacher' in handful("audit", "b.csv", "-n", 40, "-o", "b.csv").err
    rows = read_csv(Path("b.csv"))
    sample = [row for row in rows if row["audit"]]
    assert not any(name in row["handful_teacher_label"] for row in sample for name in WORDS)
    assert json.loads(handful("count", "b.csv", "--json").out)["audited"] == 0
    for at, row in enumerate(sample):
        row["label"] = row["other"] if at > 3 else min({*WORDS} - {row["other"]})
    write_csv(Path("b.csv"), [[*rows[0]], *(row.values() for row in rows)])
    ended = handful("count", "b.csv", "--json")
    assert json.loads(ended.out)["teacher"] == {"answered": len(TEXTS), "audited": 40, "right": 36}
    assert "right on 36 of the 40 audited rows" in ended.err


def test_answers_follow_a_rename_and_lapse_with_a_new_label(classify, tiny_encoder):
    project, options = Project("p.handful"), {"encoder": tiny_encoder}
    project.add("a.csv", labels=[*WORDS])
    project.classify(teacher_column="other", budget=30, **options)
    assert [*project.audit(5)[0]] == ["text", "label", "audit", "batch", "handful_row"]
    project.undo()
    project.rename("boat", "hull")
    said = [row["handful_teacher_label"] for row in project.classify()]
    assert ({*said}, len(said) - said.count(None)) == ({"fruit", "metal", "hull", None}, 30)
    project.describe({"old": "the old"})
    with pytest.warns(HandfulWarning, match="answered 30 rows before a label was added"):
        assert {row["source"] for row in project.classify()} == {"model"}


@pytest.mark.parametrize("several", [False, True])
def test_a_saved_model_keeps_the_answers_apart_from_peoples(tiny_encoder, tmp_path, several):
    Classifier(encoder=tiny_encoder, multi_label=several).fit(
        TEXTS, labels=[*WORDS], teacher_column=TRUTH, budget=40
    ).save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    details = loaded.predict_details(TEXTS, explain=False)
    taught = [text for text, row in zip(TEXTS, details, strict=True) if row.source == "teacher"]
    assert (len(taught), loaded.estimate_) == (40, None)
    assert loaded.predict_details(taught[:1], explain=True)[0].explanation.nearest == ()
    loaded.partial_fit(taught[:1], [by_words(taught[0])])
    assert [row.source for row in loaded.predict_details(taught)] == ["model"] + ["teacher"] * 39


def test_an_erring_teachers_answers_give_a_model_that_errs_less(other_tickets):
    texts, truth = other_tickets
    names, chance = sorted({*truth}), random.Random(0)
    codes = [f"Q{names.index(label)}" for label in truth]
    said = [code if chance.random() < 0.75 else chance.choice(codes) for code in codes]
    with pytest.warns(HandfulWarning, match="say little"):
        fitted = Classifier().fit(texts, labels=sorted({*codes}), teacher_column=said, budget=170)
    assert fitted.score(texts, codes) > 0.04 + sum(map(str.__eq__, said, codes)) / len(codes)


def test_a_teacher_names_groups_and_only_a_name_is_taken(teacher, tiny_encoder):
    def reply(text):
        name = "=cmd|calc" if by_words(text) == "metal" else f"About {by_words(text)}"
        return f"**Name:** {name}\n**Description:** Texts of one kind."

    teacher.reply, options = reply, {"teacher": "wise", "teacher_url": teacher.url}
    for _ in range(2):
        with pytest.warns(HandfulWarning, match="no name") if not teacher.heard else nullcontext():
            groups = library.discover(TEXTS, n=3, encoder=tiny_encoder, **options).groups
        named = {(group.name, group.description) for group in groups if group.named_by == "wise"}
        assert named == {(f"About {label}", "Texts of one kind.") for label in ("boat", "fruit")}
        assert len(teacher.heard) == 3


def test_a_new_batch_has_a_budget_of_its_own_and_python_says_what_goes(
    teacher, tiny_encoder, tmp_path, caplog
):
    project = Project(tmp_path / "p.handful")
    for month, texts in ("may", TEXTS[::2]), ("june", TEXTS[1::2]):
        project.add([{"text": text} for text in texts], name=month, labels=[*WORDS])
        for _ in range(2):
            project.fit(encoder=tiny_encoder, teacher="wise", teacher_url=teacher.url, budget=10)
    assert len({text for text, *_ in teacher.heard}) == len(teacher.heard) == 20
    assert caplog.text.count("Sending up to 10 texts") == 2
