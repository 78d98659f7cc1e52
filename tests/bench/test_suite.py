import json
import sys
from collections import Counter

import pytest
from tiny import tiny_rows, write_jsonl

from handful import Classifier
from handful.actions.classify import classify_rows
from handful.bench.tasks import find_tasks, make_trial


@pytest.fixture
def suite(tmp_path):
    for seed, task in enumerate(["one", "two"]):
        folder = tmp_path / "suite" / task
        for draw in range(2):
            write_jsonl(folder / f"k2-s{draw}.jsonl", *tiny_rows(2, 2 * seed + draw))
        write_jsonl(folder / "test.jsonl", *tiny_rows(5, 9))
        write_jsonl(folder / "unlabelled.jsonl", tiny_rows(12, 20 + seed)[0])
        write_jsonl(tmp_path / "data" / task / "train.jsonl", *tiny_rows(12, 20 + seed))
    return tmp_path / "suite"


def test_a_run_resumes_and_repeats_only_what_changed(handful, suite, tiny_encoder):
    command = ["bench", "suite", suite, "--shots", 2, "--encoder", tiny_encoder]
    first, second = handful(*command), handful(*command)
    assert (first.err.count("Running"), second.err.count("Running")) == (4, 0)
    assert first.out == second.out
    assert "±" in next(line for line in first.out.splitlines() if "Mean" in line)
    write_jsonl(suite / "one" / "k2-s0.jsonl", *tiny_rows(2, 7))
    assert handful(*command).err.count("Running") == 1
    assert handful(*command, "--set", "ridge=9").err.count("Running") == 4


def test_changed_code_is_run_again(handful, suite, tiny_encoder, monkeypatch):
    command = ["bench", "suite", suite / "one", "--shots", 2, "--encoder", tiny_encoder]
    handful(*command)
    monkeypatch.setattr("handful.bench.contenders.code_digest", lambda *_: "edited")
    assert handful(*command).err.count("Running") == 2


def test_both_peers_really_learn(handful, suite, tiny_encoder):
    peers = ["--method", "logistic", "--method", "setfit", "--encoder", tiny_encoder]
    ended = handful("bench", "suite", suite / "one", "--shots", 2, "--draws", 1, *peers, "--json")
    scores = {outcome["method"]: outcome["accuracy"] for outcome in json.loads(ended.out)}
    assert min(scores["logistic"], scores["setfit"]) > 0.6


def test_lopsided_and_off_topic_trials_have_their_stated_shares(suite, tmp_path):
    task = find_tasks(suite)[0]
    label_of = dict(zip(*tiny_rows(12, 20), strict=True))
    trial = make_trial(task, 2, 0, "test", "plain", tmp_path / "data")
    counts, weights = Counter(label_of[text] for text in trial.pool), Counter()
    for label, weight in zip(trial.test.labels, trial.weights, strict=True):
        weights[label] += weight
    assert sorted(counts.values()) == [4, 6, 12]
    assert {label: 12 * weight for label, weight in weights.items()} == pytest.approx(counts)
    pool = make_trial(task, 2, 0, "test", "off-topic").pool
    assert Counter(text in label_of for text in pool) == {True: 24, False: 12}


def test_speed_is_measured_on_a_model_that_was_saved_and_loaded(handful, suite, tiny_encoder):
    options = ["--shots", 2, "--method", "instant", "--encoder", tiny_encoder, "--json"]
    (timing,) = json.loads(handful("bench", "speed", suite / "one", *options).out)
    (outcome, _) = json.loads(handful("bench", "suite", suite / "one", *options).out)
    assert timing["accuracy"] == outcome["accuracy"]


def test_tags_are_scored_beside_logistic_regression(handful, tmp_path, tiny_encoder):
    for seed, split in enumerate(["train", "test"]):
        texts, labels = tiny_rows(12, seed)
        write_jsonl(tmp_path / f"{split}.jsonl", texts, [[label] for label in labels])
    ended = handful("bench", "tags", ".", "--draws", 1, "--encoder", tiny_encoder, "--json")
    scores = {outcome["method"]: outcome["macro_f1"] for outcome in json.loads(ended.out)}
    assert min(scores["logistic"], scores["instant"]) > 0.8


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_a_project_is_measured_as_it_grows_and_opens(handful):
    ended = handful(
        "bench", "project", "--rows", 120, "--batches", 2, "--encoder", "fast", "--json"
    )
    assert ended.status == 0, ended.err
    jobs = [
        cost["job"].partition(",")[0] for cost in json.loads(ended.out) if cost["megabytes"] > 20
    ]
    assert jobs == ["add", "add", "label", "label", "label", "classify", "export"]


@pytest.mark.skipif(sys.platform == "win32", reason="peak memory is not measured there")
def test_scale_measures_each_job(handful):
    ended = handful("bench", "scale", "--rows", 20, "--labels", 3, "--encoder", "fast", "--json")
    assert [cost["megabytes"] > 20 for cost in json.loads(ended.out)] == [True] * 4


def trust_figures(handful, *arguments):
    ended = handful("bench", "trust", *arguments, "--labelled", "data")
    return {outcome["measure"]: outcome["value"] for outcome in json.loads(ended.out)}


def test_the_trust_experiments_and_the_students_run(handful, suite, tiny_encoder, tmp_path):
    options = [suite / "one", "--shots", 2, "--encoder", tiny_encoder, "--json"]
    write_jsonl(suite / "one" / "out_of_scope.jsonl", ["the old topic", "this is new"])
    values = trust_figures(handful, *options)
    assert values["Refused, out-of-scope"] > values["Refused, in-scope"]
    assert min(values["Suggested"], values["in two rounds"]) > 0.8
    values = trust_figures(handful, *options, "--draws", 1, "--only", "discover", "--only", "count")
    assert min(values["`discover`"], values["Intervals hold"]) > 0.8
    named = handful("bench", "suite", *options, "--shots", 0, "--pool", "plain", "--draws", 1)
    assert [outcome["shots"] for outcome in json.loads(named.out)] == [2, 0]
    students = ["--method", "cascade", "--pool", "plain", "--pictures", "."]
    assert json.loads(handful("bench", "suite", *options, *students).out)[0]["accuracy"] > 0.8
    assert (tmp_path / "shots.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "count"], "--labelled"),
        (["--shots", 7], "No task has a draw of 7"),
        (["--shots", 2, "--only", "rounds", "--labelled", "data"], "more unlabelled texts"),
    ],
)
def test_an_experiment_that_lacks_its_data_is_refused(options, message, handful, suite):
    ended = handful("bench", "trust", suite, *options)
    assert (ended.status, message in ended.err) == (2, True)


def test_calibration_is_measured_on_the_rest_of_the_sheet(
    handful, suite, tiny_encoder, monkeypatch
):
    monkeypatch.setattr("handful.bench.trust.counting._CALIBRATIONS", 3)
    options = [suite / "one", "--shots", 2, "--draws", 1, "--encoder", tiny_encoder, "--json"]
    values = trust_figures(handful, *options, "--only", "calibrate")
    assert (values["Threshold found"], values["Precision reached"]) == (1, 1)
    assert values["Answered"] > 0.9


def test_the_load_test_takes_a_text_that_gets_no_label(handful, tiny_encoder, tmp_path):
    Classifier(encoder=tiny_encoder).fit(*tiny_rows(2)).save("model")
    write_jsonl(tmp_path / "texts.jsonl", [*tiny_rows(2, 1)[0], "no comment"])
    ended = handful("bench", "deployed", "model", "texts.jsonl", "--clients", 2, "--json")
    assert [rate["wrong"] for rate in json.loads(ended.out)] == [0, 0]


def test_a_task_with_a_rare_label_is_measured_at_one_shot(handful, tmp_path):
    texts, labels = tiny_rows(30)
    write_jsonl(tmp_path / "all.jsonl", [*texts, *"abcd"], [*labels, *["rare"] * 4])
    advice = handful("bench", "draw", "all.jsonl", "mine").err
    assert ('"rare"' in advice, advice.split()[-3:]) == (True, ["mine", "--shots", "1"])


def test_a_drawn_task_keeps_its_parts_apart(handful, tmp_path):
    texts, labels = tiny_rows(30)
    write_jsonl(tmp_path / "all.jsonl", texts * 2, labels * 2)
    assert handful("bench", "draw", "all.jsonl", "suite/mine").status == 0
    (task,) = find_tasks(tmp_path / "suite")
    trial = make_trial(task, 5, 2, "test", "plain")
    every = [*trial.examples.texts, *trial.pool, *trial.test.texts]
    assert len(every) == len(set(every)) == 15 + 18 + 18
    assert (task.draws(1), task.draws(20)) == ([0, 1, 2], [])
    assert "left alone" in handful("bench", "draw", "all.jsonl", "suite/mine").err


@pytest.mark.parametrize("several", [False, True])
def test_whole_sheets_are_scored_beside_both_baselines(
    several, handful, tmp_path, tiny_encoder, monkeypatch
):
    texts, labels = tiny_rows(20)
    order = [at for first in range(20) for at in range(first, 60, 20) if at < 20 or first < 10]
    key = "labels" if several else "label"
    rows = [{"text": texts[at], key: [labels[at]] if several else labels[at]} for at in order]
    if several:
        rows.append({"text": "zinc tin oar mast", key: ["metal", "boat"]})
    (tmp_path / "sheets" / "one").mkdir(parents=True)
    (tmp_path / "sheets" / "one" / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    learned = []

    def recording(tasks, *arguments):
        learned.extend(row.text for row in tasks[0].dataset.labelled)
        return classify_rows(tasks, *arguments)

    monkeypatch.setattr("handful.bench.sheets.classify_rows", recording)
    command = ["bench", "sheets", "sheets", "--start", 12, "--draws", 1, "--encoder", tiny_encoder]
    scores = {o["method"]: o["overall"] for o in json.loads(handful(*command, "--json").out)}
    assert scores["commonest"] == pytest.approx(32 / 59 if several else 16 / 28)
    assert min(scores["instant"], scores["logistic"]) > scores["commonest"]
    assert learned == [row["text"] for row in rows[:12]]  # No scored row's label is learned.
    assert "Calibration error" in handful(*command).out
    assert "a number of rows" in handful(*command, "--start", "some").err
