"""`count` and `findings` on a project of two months."""

import json
from pathlib import Path

import openpyxl
import pytest
from tiny import read_csv, tiny_rows, write_csv

from handful import Project
from handful.cli.summary import Scoring


@pytest.fixture
def months(handful, tiny_encoder, tmp_path):
    """Examples, and two months that sort out of order. Boats are much commoner in the second."""
    examples, (texts, labels) = tiny_rows(4, seed=1), tiny_rows(120)
    truth = dict(zip(texts, labels, strict=True))
    write_csv(tmp_path / "examples.csv", [["text", "label"], *zip(*examples, strict=True)])
    fruit, metal, boat = texts[:120], texts[120:240], texts[240:]
    for month, rows in (
        ("march", fruit[:60] + metal[:100] + boat[:20]),
        ("april", fruit[60:] + metal[100:] + boat[20:]),
    ):
        day = f"2026-0{3 + (month == 'april')}-"  # the dates only repeat the batches
        cells = (
            [t, "ab"[at % 2], 1 + at % 2, f"{day}{1 + at % 28:02}"]
            for at, t in enumerate([*rows, "n/a"])
        )
        write_csv(tmp_path / f"{month}.csv", [["text", "team", "w", "day"], *cells])
    handful("add", "p.handful", "examples.csv", "march.csv", "april.csv")

    def audit(answered=60):
        handful("audit", "p.handful", "-n", 60, "-o", "audit.csv")
        rows = read_csv(tmp_path / "audit.csv")
        typed = [row | {"label": truth[row["text"]]} for row in rows[:answered]]
        write_csv(tmp_path / "audit.csv", [[*rows[0]], *(row.values() for row in typed)])
        handful("add", "p.handful", "audit.csv")

    assert handful("count", "p.handful", "--encoder", tiny_encoder).status == 0
    return audit


def test_a_page_is_uncorrected_until_the_audit_that_it_asks_for(months, handful, tmp_path):
    first = handful("findings", "p.handful")
    assert "handful audit p.handful -n 100" in first.err
    assert "uncorrected" in (tmp_path / "p-findings.html").read_text("utf-8")
    months()
    second = handful("findings", "p.handful")
    assert "“Boat” rose in April 2026" in second.out
    assert "uncorrected" not in second.out + (tmp_path / "p-findings.html").read_text("utf-8")
    result = json.loads(handful("findings", "p.handful", "--json").out)
    assert result == json.loads(json.dumps(Project("p.handful").findings().to_json()))
    stated = {(f["kind"], f["label"], f["column"], f["group"]) for f in result["findings"]}
    assert {each for each in stated if each[0] != "common"} == {
        ("trend", "boat", "day", "2026-04"),
        ("trend", "metal", "day", "2026-04"),
    }
    (tmp_path / "p-findings.html").write_text("mine")
    assert "--overwrite" in handful("findings", "p.handful").err


def test_counts_state_their_base_and_count_silent_rows_apart(months, handful):
    months()
    where = "--where", "batch=march", "--where", "batch=april"
    ended = handful("count", "p.handful", "--by", "batch", "--by", "team", *where, "--json")
    result = json.loads(ended.out)
    assert [*result["groups"]] == ["march / a", "march / b", "april / a", "april / b"]
    assert all(c["base"] == result["groups"][c["group"]] for c in result["counts"])
    assert result["blank"] == sum(result["blanks"].values()) == 2
    assert "where batch is april or march" in ended.err
    weighted = json.loads(handful("count", "p.handful", *where, "--weight", "w", "--json").out)
    doubled = sum(size for group, size in result["groups"].items() if group.endswith("b"))
    assert weighted["counts"][0]["base"] == result["rows"] + doubled
    assert "people typed" in handful("count", "p.handful", "--where", "label=boat").err
    assert "COLUMN=VALUE" in handful("count", "p.handful", "--where", "march").err


def test_every_file_carries_the_notices(months, handful, tmp_path):
    months(answered=45)
    for command, names in (("count", "c.csv c.json c.svg"), ("findings", "f.html f.json")):
        for name in names.split():
            assert "half-filled" in handful(command, "p.handful", "-o", name).err
            assert "half-filled" in (tmp_path / name).read_text("utf-8")
    for command in ("count", "findings"):
        handful(command, "p.handful", "-o", name := f"{command}.xlsx")
        assert "half-filled" in str([*openpyxl.load_workbook(tmp_path / name).active.values])


def test_a_page_of_several_exports_is_not_titled_as_the_first_alone(months, handful, tmp_path):
    (tmp_path / "p.handful").rename(tmp_path / "examples.csv.handful")
    handful("findings", "examples.csv.handful", "-o", "page.html")
    assert "examples.csv and 2 more" in (tmp_path / "page.html").read_text()


def test_a_column_that_could_not_be_compared_is_named(months, handful):
    ended = handful("findings", "p.handful", "--by", "team", "--where", "team=a")
    assert 'Nothing was compared by "team"' in ended.err


@pytest.mark.parametrize("command", ["count", "findings"])
def test_an_output_that_is_saved_during_the_run_is_left_alone(
    command, months, handful, monkeypatch, tmp_path
):
    output, summarise = tmp_path / "out.json", Scoring.summarise

    def save_meanwhile(*arguments):
        output.write_text("mine")
        return summarise(*arguments)

    monkeypatch.setattr(Scoring, "summarise", save_meanwhile)
    assert (handful(command, "p.handful", "-o", output).status, output.read_text()) == (2, "mine")


def test_count_and_findings_ask_for_the_same_rows_after_a_new_label(months, handful):
    months()
    handful("codebook", "p.handful", "--labels", "tools")
    counts, findings = (
        json.loads(handful(command, "p.handful", "--json").out) for command in ("count", "findings")
    )
    assert counts["rows_to_check"] == findings["rows_to_check"] == 60
    handful("audit", "p.handful", "-o", "again.csv")
    assert len(read_csv(Path("again.csv"))) == 60
