"""A row keeps its identity in any file, on any machine, and through any later export."""

import json
import os
import shutil
import stat
import sys
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pytest
from tiny import read_csv, tiny_rows, write_csv

from handful import HandfulError, Project

TEXTS, TRUTH = tiny_rows(20)
LONG = [f"Order {at * 7919} reached {'abcdefghij'[at % 10] * 5} {at}th street" for at in range(40)]


def save(path, rows):
    write_csv(Path(path), [[*rows[0]], *(row.values() for row in rows)])


def type_over(path, label, places):
    """Type a label over the predictions of these rows, and return their texts."""
    rows = read_csv(Path(path))
    for at in places:
        rows[at]["prediction"] = label
    save(path, rows)
    return [rows[at]["text"] for at in places]


@pytest.fixture
def be_another_user(monkeypatch, tmp_path):
    """A function that switches to an empty state folder, as on a colleague's computer."""
    variable = "WIN_PD_OVERRIDE_LOCAL_APPDATA" if os.name == "nt" else "XDG_STATE_HOME"
    return lambda: monkeypatch.setenv(variable, str(tmp_path / "theirs"))


@pytest.fixture
def encoder(tiny_encoder):
    return "--encoder", tiny_encoder


@pytest.fixture
def output(run, encoder):
    """The output of `classify` for the sheet a.csv, which has three examples of each label."""
    rows = [
        [text, y if at % 20 < 3 else ""]
        for at, (text, y) in enumerate(zip(TEXTS, TRUTH, strict=True))
    ]
    write_csv(Path("a.csv"), [["text", "label"], *rows])
    run("classify", "a.csv", "-o", "out.csv", *encoder)
    return Path("out.csv")


def counts(run, *arguments):
    labels = json.loads(run("count", *arguments, "--json").out)["counts"]
    return {line["label"]: line["estimate"] for line in labels}


@pytest.mark.parametrize("command", ["classify", "count", "findings", "fit", "add", "suggest"])
def test_typed_over_predictions_are_noticed_from_the_file_alone(
    command, output, handful, encoder, be_another_user
):
    type_over(output, "boat", range(5, 10))
    save("sent.csv", read_csv(output)[::-1])
    before = Path("sent.csv").read_bytes()
    be_another_user()
    arguments = {
        "add": ["p.handful", "sent.csv"],
        "classify": ["sent.csv", "-o", "sent.csv", *encoder],
        "fit": ["sent.csv", "-o", "model", *encoder],
    }
    ended = handful(command, *arguments.get(command, ["sent.csv", *encoder]))
    assert ended.status == 2
    assert "changed in 5 rows" in ended.err and "--keep-corrections" in ended.err
    assert Path("sent.csv").read_bytes() == before


def test_kept_corrections_become_labels_and_count(output, run, encoder, be_another_user):
    typed = type_over(output, "boat", range(5, 10))
    be_another_user()
    counted = counts(run, output, "--keep-corrections", *encoder)
    run("classify", output, "-o", output, "--keep-corrections", *encoder)
    rows = read_csv(output)
    assert [(r["label"], r["source"]) for r in rows if r["text"] in typed] == [
        ("boat", "given")
    ] * 5
    assert counted["boat"] == sum(row["prediction"] == "boat" for row in rows) >= 25


def test_a_sorted_sheet_whose_stamps_stayed_behind_has_no_corrections(output, run, encoder):
    rows = read_csv(output)
    stamps = [{"handful_row": row["handful_row"]} for row in rows]
    save(output, [row | stamp for row, stamp in zip(rows[::-1], stamps, strict=True)])
    assert sum(counts(run, output, *encoder).values()) == 60


def test_a_colleague_gets_the_same_figures_or_is_told_what_is_missing(
    run, handful, encoder, be_another_user
):
    write_csv(Path("jan.csv"), [["text", "label"], *zip(*tiny_rows(4, seed=1), strict=True)])
    write_csv(Path("feb.csv"), [["text"], *([text] for text in TEXTS)])
    run("classify", "jan.csv", "feb.csv", "-o", "out.csv", "--clean", "email", *encoder)
    mine = counts(run, "out.csv")
    be_another_user()
    shutil.copy("out.csv", "sent.csv")
    refused = handful("count", "sent.csv")
    assert refused.status == 2
    assert all(name in refused.err for name in ("--add", "--clean", "--encoder"))
    assert counts(run, "sent.csv", "--add", "jan.csv", "--clean", "email", *encoder) == mine


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        (["--balance", "boat=33.3%, fruit=50%"], None),
        (["--balance", "fruit=0.5, boat=0.333", "--seed", 0, "--device", "cpu"], None),
        (["--balance", "equal", "--forget"], None),
        (["--balance", "boat=10%, fruit=50%"], "give --balance, --encoder as its sender did"),
        (["--balance", "learn"], "give --balance, --encoder as its sender did"),
        (["--balance", "boat=33.3%, fruit=50%", "--window", 20], "leave out --window and give"),
    ],
)
def test_a_colleague_is_warned_of_other_options_but_not_of_other_paths(
    given, fix, output, run, encoder, tiny_encoder, be_another_user
):
    run("classify", "a.csv", "-o", "sent.csv", "--balance", "boat=33.3%, fruit=50%", *encoder)
    be_another_user()
    shutil.copytree(tiny_encoder, "their encoder")
    said = " ".join(run("count", "sent.csv", "--encoder", "their encoder", *given).err.split())
    assert ("other options" in said) == (fix is not None)
    assert fix is None or fix in said


def test_the_owner_may_change_an_option_and_a_colleague_may_not_omit_it(
    output, run, handful, encoder, be_another_user
):
    run("classify", "a.csv", "-o", "sent.csv", "--balance", "equal", *encoder)
    assert "other options" not in run("count", "sent.csv", "--balance", "learn").err
    be_another_user()
    refused = handful("count", "sent.csv", *encoder)
    assert (refused.status, "labelled with --balance" in refused.err) == (2, True)


def test_the_check_of_options_survives_a_colleagues_audit(output, run, encoder, be_another_user):
    def codebook(description):
        rows = [["label", "description"], ["tool", description]]
        return "--descriptions", write_csv(Path(f"{description}.csv"), rows)

    run("classify", "a.csv", "-o", "sent.csv", *codebook("saws and drills"), *encoder)
    be_another_user()
    run("audit", "sent.csv", "-n", 9, "-o", "audited.csv")
    for description, differs in [("saws and drills", False), ("hammers", True)]:
        ended = run("count", "audited.csv", *codebook(description), *encoder)
        assert ("other options" in ended.err) == differs


def test_no_text_of_a_lone_sheet_is_kept_anywhere_else(run, encoder, tmp_path, cache_folder):
    rows = [[f"{text} SECRET", y] for text, y in zip(*tiny_rows(3), strict=True)]
    write_csv(Path("a.csv"), [["text", "label"], *rows, ["zinc tin SECRET", ""]])
    run("classify", "a.csv", "-o", "out.csv", "--clean", "email", *encoder)
    files = [file for folder in (tmp_path, cache_folder.parent) for file in folder.rglob("*")]
    holders = {file.name for file in files if file.is_file() and b"SECRET" in file.read_bytes()}
    assert holders == {"a.csv", "out.csv"}


@pytest.mark.parametrize("id_column", ["id", None])
def test_a_label_stays_with_its_text_when_row_numbers_shift(id_column, tmp_path):
    def export(texts):
        return [{"id": number, "text": text} for number, text in enumerate(texts, 1)]

    project, labels = Project(tmp_path / "p.handful"), ["odd", "even"] * 15
    first = [row | {"label": y} for row, y in zip(export(LONG[:30]), labels, strict=True)]
    project.add(first, id_column=id_column)
    assert project.add(export([*LONG[:12], *LONG[13:]])).new == 10
    rows = project.export()
    assert [(r["text"], r["label"]) for r in rows] == [
        *zip(LONG, labels + [None] * 10, strict=True)
    ]


def test_edited_texts_with_a_distinct_id_are_the_same_rows(tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"id": f"T{at}", "text": text, "label": "a"} for at, text in enumerate(LONG[:30])])
    texts = [text + (" (edited)" if at < 6 else "") for at, text in enumerate(LONG)]
    added = project.add([{"id": f"T{at}", "text": text} for at, text in enumerate(texts)])
    assert (added.new, added.changed) == (10, 6)
    rows = project.export()
    assert [(r["text"], r["label"]) for r in rows] == [
        *zip(texts, ["a"] * 30 + [None] * 10, strict=True)
    ]


def test_it_asks_if_every_known_id_has_an_edited_text(tmp_path):
    project = Project(tmp_path / "p.handful")
    project.add([{"id": f"T{at}", "text": text} for at, text in enumerate(LONG)])
    edited = [{"id": f"T{at}", "text": f"Re: {text}"} for at, text in enumerate(LONG)]
    with pytest.raises(HandfulError, match="id_column"):
        project.add(edited)
    assert project.add(edited, id_column="id").new == 0


def test_cells_follow_the_newest_export(tmp_path):
    older = [{"id": at, "text": text, "phone": f"555 01{at}"} for at, text in enumerate(LONG[:9])]
    newer = [older[0] | {"phone": None}, older[1] | {"text": "[redacted]"}, *older[2:]]
    project = Project(tmp_path / "p.handful")
    project.add(older, id_column="id")
    assert project.add(newer).changed == 2
    assert project.add(older).changed == 0
    assert [{name: row[name] for name in older[0]} for row in project.export()] == newer


def test_a_label_can_go_back_to_an_earlier_one(run):
    for number, label in enumerate("aba"):
        write_csv(path := Path(f"{number}.csv"), [["text", "label"], [LONG[0], label]])
        run("add", "p.handful", path)
    assert [row["label"] for row in Project("p.handful").export()] == ["a"]


def test_two_rows_with_one_text_stay_two_rows(tmp_path, tiny_encoder):
    project = Project(tmp_path / "p.handful")
    rows = [*zip(*tiny_rows(2), strict=True), ("tin oar", "metal"), ("tin oar", "boat")]
    project.add([{"text": text, "label": label} for text, label in [*rows, ("tin oar", None)]])
    with pytest.warns(match="more than one label"):
        twins = project.classify(encoder=tiny_encoder)[-3:]
    assert [row["label"] for row in twins] == ["metal", "boat", None]
    assert [row["source"] for row in twins] == ["given", "given", "model"]
    assert len({row["handful_row"].partition("-")[0] for row in twins}) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize(
    "command",
    [
        "classify a.csv -o made.xlsx",
        "suggest a.csv -o made.csv",
        "audit a.csv -n 9 -o made.csv",
        "findings a.csv -o made.html",
        "count a.csv -o made.csv",
        "add made.handful a.csv",
    ],
)
def test_an_output_is_no_more_readable_than_its_sheet(command, output, run, encoder):
    Path("a.csv").chmod(0o600)
    fits = not command.startswith(("add", "audit"))
    run(*command.split(), *(encoder if fits else ()))
    (made,) = Path().glob("made.*")
    assert stat.S_IMODE(made.stat().st_mode) == 0o600


def test_a_workbook_brings_its_setup_to_another_user(run, output, encoder, be_another_user):
    run("classify", "a.csv", "-o", "out.xlsx", "--labels", "topic", "--window", 20, *encoder)
    mine = counts(run, "out.xlsx")
    openpyxl.load_workbook("out.xlsx").save("saved again.xlsx")
    be_another_user()
    assert counts(run, "saved again.xlsx", *encoder) == mine
    assert "topic" in mine


def test_a_colleagues_refresh_does_not_make_the_owners_labels_theirs(
    run, output, encoder, be_another_user
):
    run("add", "p.handful", "a.csv")
    run("classify", "p.handful", "-o", "sent.csv", *encoder)
    be_another_user()
    type_over("sent.csv", "boat", [5, 6])
    run("classify", "sent.csv", "-o", "sent.csv", "--keep-corrections", *encoder)
    assert Project("p.handful").add("sent.csv", author="ana").labels == 2


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_a_text_that_many_rows_repeat_is_counted_once_for_each(tmp_path):
    """Only its own examples give this text its label, so a model without them would miss it."""
    rows = [*zip(*tiny_rows(100), strict=True), *[("Left on the quay", "fruit")] * 200]
    project, label_of = Project(tmp_path / "p.handful"), dict(rows)
    typed = [
        {"text": text, "label": y if at % 100 < 3 else ""} for at, (text, y) in enumerate(rows)
    ]
    project.add(typed, multi_label=True)
    project.add([row | {"label": label_of[row["text"]]} for row in project.audit(100)])
    fruit = next(count for count in project.count().counts if count.label == "fruit")
    assert (fruit.predicted, fruit.estimate) == (300, pytest.approx(300, abs=10))


@pytest.mark.parametrize("order", [1, -1])
def test_a_cumulative_export_doubles_no_month_that_had_ids_of_its_own(order, tmp_path):
    def export(texts):
        return [{"id": number, "text": text} for number, text in enumerate(texts, 1)]

    distinct = (" ".join(f"{letter}{at}" * 3 for letter in "abcde") for at in range(40))
    texts = [text for each in distinct for text in (each, "Too slow")]
    project = Project(tmp_path / "p.handful")
    for month in (texts[:20], texts[20:40]):
        project.add(export(month))
    assert project.add(export(texts[::order])).new == 40
    assert sorted(row["text"] for row in project.export()) == sorted(texts)


def test_an_older_export_with_an_edit_restores_no_redacted_text(tmp_path):
    older = [{"id": at, "text": text} for at, text in enumerate(LONG[:9])]
    project = Project(tmp_path / "p.handful")
    project.add(older, name="jan")
    project.add([older[0] | {"text": "[removed]"}, *older[1:]], name="feb")
    project.add([row | {"note": "read"} for row in older], name="notes")
    assert [(row["text"], row["note"]) for row in project.export()][:2] == [
        ("[removed]", "read"),
        (LONG[1], "read"),
    ]


def test_a_cell_goes_back_with_a_new_export_but_not_with_an_old_one(tmp_path):
    project = Project(tmp_path / "p.handful")
    for name, status in [
        ("week1", "open"),
        ("week2", "closed"),
        ("week3", "open"),
        ("week2", "closed"),
    ]:
        project.add([{"id": 1, "text": LONG[0], "status": status}], name=name)
    assert [row["status"] for row in project.export()] == ["open"]


def test_an_export_is_new_though_its_name_is_part_of_an_earlier_one(tmp_path):
    project = Project(tmp_path / "p.handful")
    for name, status in [("11.csv", "open"), ("12.csv", "closed"), ("1.csv", "open")]:
        project.add([{"id": 1, "text": LONG[0], "status": status}], name=name)
    assert [row["status"] for row in project.export()] == ["open"]


def test_each_of_many_exports_that_were_added_together_is_known_again(run):
    header = ["id", "text", "status"]
    files = [
        write_csv(Path(f"{at}.csv"), [header, [1, LONG[0], f"stage {at}"]]) for at in range(10)
    ]
    run("add", "p.handful", *files)
    run("add", "p.handful", files[8])
    assert [row["status"] for row in Project("p.handful").export()] == ["stage 9"]


def test_an_earlier_output_brings_no_removed_row_back(tmp_path):
    project = Project(tmp_path / "p.handful")
    for name, text in (("jan", LONG[0]), ("feb", LONG[1])):
        project.add([{"text": text}], name=name)
    rows = project.export()
    project.remove_batch("jan")
    with pytest.warns(match="Left out 1 row"):
        project.add([row | {"label": "late"} for row in rows])
    assert [(row["text"], row["label"]) for row in project.export()] == [(LONG[1], "late")]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_colleague_with_only_some_of_the_examples_is_refused(
    name, output, run, handful, encoder, be_another_user
):
    examples = [["text", "label"], *zip(*tiny_rows(4, seed=1), strict=True)]
    run("classify", "a.csv", "--add", write_csv(Path("all.csv"), examples), "-o", name, *encoder)
    be_another_user()
    refused = handful("count", name, "--add", write_csv(Path("some.csv"), examples[:-3]), *encoder)
    assert (refused.status, "would differ" in refused.err) == (2, True)
    run("count", name, "--add", "all.csv", *encoder)


def test_twins_on_days_that_a_spreadsheet_could_confuse_keep_their_own_labels(tmp_path):
    rows = [{"text": LONG[0], "day": day} for day in ("2026-04-08", "2026-08-04")]
    project = Project(tmp_path / "p.handful")
    project.add([rows[0] | {"label": "late"}, rows[1]])
    assert project.add([rows[1] | {"label": "lost"}]).new == 0
    assert [row["label"] for row in project.export()] == ["late", "lost"]


def test_it_asks_before_a_row_number_takes_a_label_to_another_text(tmp_path):
    rows = [{"id": number, "text": text} for number, text in enumerate(LONG, 1)]
    project = Project(tmp_path / "p.handful")
    project.add([row | {"label": "late"} for row in rows])
    rows[3]["text"] = "Nobody answers the phone"
    with pytest.raises(HandfulError, match='such as the id "4"'):
        project.add(rows)
    project.add(rows, id_column="")
    assert [row["label"] for row in project.export()] == ["late"] * 40 + [None]


REDACTIONS = [
    "[redacted]",
    "[Personal data removed]",
    "<deleted by its author>",
    "(withheld on request)",
    "*** REDACTED ***",
    "**** ****",
    "████ ██",
]


@pytest.mark.parametrize(
    ("cell", "is_redaction"),
    [
        *((mark, True) for mark in [*REDACTIONS, "Call me on [removed] after six"]),
        *((cell, False) for cell in ["deleted", "(none)", "[1, 2]", "<p>Too slow</p>", "***"]),
        ("It crashed (I removed the app)", False),
    ],
)
def test_a_later_export_replaces_any_cell_but_a_redaction(cell, is_redaction, tmp_path):
    project = Project(tmp_path / "p.handful")
    for name, note in [("jan", cell), ("feb", "Ring 555 0100")]:
        project.add([{"id": 1, "text": LONG[0], "note": note}], name=name)
    assert project.export()[0]["note"] == (cell if is_redaction else "Ring 555 0100")


@pytest.mark.parametrize(
    ("text", "is_same_row"),
    [
        *((mark, True) for mark in [*REDACTIONS, "XXX"]),
        ("<p>Nobody answers the phone</p>", False),
        ("Nobody answers the **** phone", False),
    ],
)
def test_a_row_number_keeps_its_label_unasked_only_through_a_redaction(text, is_same_row, tmp_path):
    rows = [{"id": number, "text": each} for number, each in enumerate(LONG, 1)]
    project = Project(tmp_path / "p.handful")
    project.add([row | {"label": "late"} for row in rows])
    rows[3]["text"] = text
    with nullcontext() if is_same_row else pytest.raises(HandfulError, match="If they are new"):
        project.add(rows)
    row = project.export()[3]
    assert (row["text"], row["label"]) == (text if is_same_row else LONG[3], "late")
