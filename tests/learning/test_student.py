import numpy as np
import pytest
from tiny import read_csv, tiny_rows, write_csv

from handful.deploy.compression import _least_margin
from handful.encoders.encoder import NetworkEncoder
from handful.learning import student


@pytest.fixture
def classify(handful, tiny_encoder, tmp_path, monkeypatch):
    """Label a sheet that counts as large. Return the labels, the texts read and the messages."""
    monkeypatch.setattr(student, "FEWEST_TEXTS", 1000)
    monkeypatch.setattr(student, "_TAUGHT_ON", 400)
    monkeypatch.setattr("handful.learning.reading.LARGEST_POOL", 200)
    read, embed = [], NetworkEncoder.embed
    monkeypatch.setattr(NetworkEncoder, "embed", lambda s, t: read.extend(t) or embed(s, t))
    rows = [*zip(*tiny_rows(4), strict=True), *((t, "") for t in tiny_rows(500, seed=3)[0])]
    write_csv(tmp_path / "sheet.csv", [("text", "label"), *rows, ("n/a", "")])

    def run(*options):
        read.clear()
        output = f"out{len([*tmp_path.glob('out*')])}.csv"
        messages = handful(
            "classify", "sheet.csv", "--encoder", tiny_encoder, "-o", output, *options
        )
        return [row["prediction"] for row in read_csv(tmp_path / output)], len(read), messages.err

    return run


def test_a_large_sheet_is_mostly_labelled_without_the_encoder_and_the_same_each_time(classify):
    quick, read, messages = classify()
    assert read < 750
    assert "--full-model" in messages
    full, rest, messages = classify("--full-model")
    assert read + rest > 1400
    assert "quicker model" not in messages
    assert np.mean(np.array(quick) == full) > 0.98
    assert quick[-1] == ""
    assert classify()[0] == quick


def test_a_threshold_of_confidence_is_applied_to_the_full_model(classify):
    assert classify("--min-confidence", "0.5")[1] > 1400


def test_the_student_answers_only_as_far_as_its_mistakes_are_affordable():
    margins = np.array([0.9, 0.1, 0.5, 0.7])
    ours = np.array([[1.0, 0.0]] * 4)
    theirs = np.array([[0.9, 0.1], [0.1, 0.9], [0.3, 0.7], [0.45, 0.55]])  # losses: 0, .8, .4, .1
    thresholds = [_least_margin(margins, ours, theirs, loss) for loss in (0, 0.03, 0.13, 0.4)]
    assert thresholds == [0.9, 0.7, 0.5, 0.1]
    assert _least_margin(margins, 1 - ours, theirs, 0.1) == np.inf
