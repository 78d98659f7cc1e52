"""The roles of a table's columns are inferred. All the texts here are model-written."""

import csv
import json
from collections import Counter

import pytest

from handful import HandfulError, HandfulWarning
from handful.core.codebook import Codebook
from handful.tables.columns import text_columns
from handful.tables.reader import Reader
from handful.tables.roles import profiles_of
from handful.tables.scales import read_scale
from handful.tables.table import Table
from handful.tables.ticked_values import read_ticks

SIZE = 24
BUSES = [f"the number {n} bus was late again" for n in range(SIZE)]
FARES = [f"a ticket to zone {n} costs far too much" for n in range(SIZE)]


def table_of(**columns):
    cells = ([cells[at % len(cells)] for at in range(SIZE)] for cells in columns.values())
    return Table.of("a.csv", [name.replace("_", " ") for name in columns], zip(*cells, strict=True))


def write(path, table):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(table.lines())


def test_each_column_gets_its_role_from_its_cells():
    columns = {
        "id": [f"r{n}" for n in range(SIZE)],
        "date": [f"{n + 1} March 2026" for n in range(SIZE)],
        "score": ["4/5", "5/5", "1/5"],
        "group": ["North", "South"],
        "question": ["What went well?", "What should change?"],
        "ticks": ["Bus; Tram", "Tram", "Tram; Ferry", "Bus"],
        "text": BUSES,
        "ignored": [f"{n} Mill Lane, Little Snoring" for n in range(SIZE)],
    }
    table = table_of(**{f"c{at}": cells for at, cells in enumerate(columns.values())})
    assert [profile.role for profile in profiles_of(table)] == [*columns]


def test_the_name_decides_whether_bare_numbers_are_a_score():
    table = table_of(floor=[1, 2, 3], overall_rating=[1, 2, 3, 3, 99])
    assert [profile.role for profile in profiles_of(table)] == ["group", "score"]


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"verbatim": BUSES, "response": ["", "", "", "", "", "We are sorry to hear that"]}, 0),
        ({"text": [""], "what_happened": BUSES}, 1),
        ({"title": [f"Bus {n}" for n in range(SIZE)], "story": BUSES}, 1),
        ({"review_content": BUSES, "response": FARES}, 0),
        ({"why": BUSES, "owner_reply": FARES}, 0),
        ({"address": [f"{n} Old Mill Lane, Leeds" for n in range(SIZE)], "why": BUSES}, 1),
        (
            {
                "stop": [f"{n} Old Mill Lane, Leeds" for n in range(SIZE)],
                "comment": [t * (n % 3 == 0) for n, t in enumerate(BUSES)],
            },
            1,
        ),
        ({"notes": FARES, "comment": BUSES}, 1),
        ({"question": ["Why did you say that?", "What else should we know?"], "a": BUSES}, 1),
    ],
)
def test_the_text_is_chosen_by_its_cells_and_a_name_breaks_a_tie(columns, chosen):
    table = table_of(**columns)
    assert text_columns(table) == (table.columns[chosen],)


def test_two_open_questions_are_named_however_many_columns_come_first():
    ratings = {f"q{n}": ["Agree", "Disagree"] for n in range(30)}
    with pytest.raises(HandfulError, match='Any of "liked", "disliked" could be the text'):
        text_columns(table_of(**ratings, liked=BUSES, disliked=FARES, response=[""]))


def test_an_empty_text_column_is_named():
    with pytest.warns(HandfulWarning, match='"why" of a.csv is empty in every row'):
        text_columns(table_of(why=[""], other=BUSES), ["why"])


def test_a_guessed_label_column_must_hold_a_label_that_was_asked_for():
    reader = Reader(names_labels=True).with_codes(Codebook().with_new(["buses", "fares"]))
    with pytest.warns(HandfulWarning, match='"tags" of a.csv holds none of your labels'):
        sheet = reader.with_labels(reader.texts_in(table_of(text=BUSES, tags=["vip", ""])), True)
    assert not any(sheet.labels)
    table = table_of(text=BUSES, tags=["vip", ""], topic=["Buses", ""])
    assert reader.with_labels(reader.texts_in(table)).label_columns == ["topic"]


@pytest.mark.parametrize(
    "values",
    [
        {"1/5": 1, "4 / 5": 4, "4.5 out of 5": 4.5},
        {"1 star": 1, "5 Stars": 5, "3 Sterne": 3},
        {"0 - Not at all likely": 0, "7": 7, "10 = Very likely": 10, "Likely (8)": 8},
        {"★☆☆☆☆": 1, "⭐️⭐️⭐️": 3},
        {
            "Strongly disagree": 1,
            "Somewhat disagree": 2,
            "Neither agree nor disagree": 3,
            "Agree": 4,
        },
        {"Not at all likely": 1, "Not very likely": 2, "Likely": 3, "Extremely likely": 4},
        {"Very poor": 1, "Poor": 2, "Fair": 3, "Good": 4, "Very good": 5, "Excellent": 6},
        {"Not at all satisfied": 1, "Not so satisfied": 2, "Somewhat satisfied": 3},
        {"Definitely not": 1, "Might or might not": 2, "Probably yes": 3},
        {"Never": 1, "Monthly": 2, "Once a week": 3, "Daily": 4},
        {"Never": 1, "Rarely": 2, "Sometimes": 3, "Often": 4, "Always": 5},
        {"sehr unzufrieden": 1, "eher unzufrieden": 2, "zufrieden": 3, "sehr zufrieden": 4},
        {"Pas du tout d'accord": 1, "Pas d'accord": 2, "D'accord": 3, "Tout à fait d'accord": 4},
    ],
)
def test_scores_are_read_as_people_write_them(values):
    assert read_scale(dict.fromkeys(values, 5) | {"Don't know": 1}).numbers == values


@pytest.mark.parametrize("values", [["North", "South"], ["3/4", "5/6"], ["18-24", "25-34"]])
def test_other_values_are_no_scale(values):
    assert read_scale(dict.fromkeys(values, 5)) is None


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["Bus", "Tram", "Bus, Tram"], ["Bus", "Tram"]),
        (["Bus", "Tram", "Bus;Ferry", "Tram;Ferry"], ["Tram", "Ferry"]),
        (["Bus|Ferry", "Ferry|Tram", "Tram"], ["Tram"]),
        (['["Bus"]', '["Bus", "Tram"]'], ["Bus", "Tram"]),
        (["Bus", "Bike, or on foot", "Bus, Bike, or on foot"], ["Bus", "Bike, or on foot"]),
        (["Yes, always", "Yes, sometimes", "Yes", "No"], None),
        (["Leeds, England", "York, England", "England"], None),
    ],
)
def test_several_ticked_values_are_told_from_a_value_with_a_comma(cells, last):
    assert read_ticks(Counter(cells * 3)).get(cells[-1]) == last


def test_a_cell_of_deeply_nested_brackets_is_not_a_list_of_ticked_values():
    assert read_ticks({"[" * 5000 + "]" * 5000: 3}) == {}


@pytest.fixture
def survey(tmp_path):
    table = table_of(
        text=[*BUSES[:12], *FARES[:12]],
        label=[*["buses"] * 12, *["fares"] * 12],
        uses=["Bus", "Bus, Tram", "Tram, Ferry", ""],
        happy=["Very happy", "Unhappy", "Happy", "Don't know"],
    )
    write(tmp_path / "a.csv", table)


def counts_of(run, *arguments):
    return json.loads(run("count", *arguments, "--json").out)


@pytest.mark.usefixtures("survey")
def test_a_row_counts_under_each_value_that_it_ticked(run):
    assert counts_of(run, "a.csv", "--where", "uses=tram")["rows"] == 12
    assert counts_of(run, "a.csv", "--where", "uses=Bus, Tram")["rows"] == 6
    counts = counts_of(run, "a.csv", "--by", "uses")
    assert counts["groups"] == {"Bus": 12, "Ferry": 6, "Tram": 12, "(blank)": 6}
    assert [each["estimate"] for each in counts["counts"]] == [6, 6, 3, 3, 6, 6, 3, 3]
    assert counts_of(run, "a.csv", "--by", "happy", "--by", "uses")["groups"]["Happy / Ferry"] == 6


@pytest.mark.usefixtures("survey")
def test_a_scale_is_counted_in_its_own_order(run):
    groups = counts_of(run, "a.csv", "--by", "happy")["groups"]
    assert [*groups] == ["Unhappy", "Happy", "Very happy", "Don't know"]


def test_columns_are_compared_by_the_rows_that_are_counted(run, tmp_path):
    rows = [
        [*((n >> bit) % 4 == 0 for bit in range(5)), n % 3, f"{kind} {n}", kind]
        for n, kind in enumerate(["buses", "fares", "fares"] * 20)
    ]
    rows += [[*((n >> bit) % 2 == 0 for bit in range(5)), n % 3, "", ""] for n in range(60)]
    write(tmp_path / "a.csv", Table.of("a.csv", [*"abcde", "site", "text", "label"], rows))
    assert json.loads(run("findings", "a.csv", "--json").out)["compared"] == ["site"]


def test_two_questions_in_one_row_raise_no_alarm_about_each_other(run, tmp_path):
    write(tmp_path / "a.csv", table_of(liked=BUSES, disliked=FARES))
    for column, labels in (("liked", "buses, trams"), ("disliked", "fares, seats")):
        named = ["--text-column", column, "--label-column", f"{column} code", "--labels", labels]
        run("classify", "a.csv", *named, "-o", "a.csv")
    for column in ("liked code", "disliked code"):
        assert "Warning" not in run("count", "a.csv", "--label-column", column).err


def test_each_question_is_counted_apart_and_gives_nothing_its_own_meaning(run, tmp_path):
    liked, change = "What did you like?", "What should change?"
    rows = [(liked, f"Friendly driver on the {n}", "praise") for n in range(6)]
    rows += [(change, text, "complaint") for text in BUSES[:6]]
    rows += [(liked, "Nothing", "complaint"), (change, "Nothing.", "praise")] * 3
    rows += [(liked, "Not a thing", ""), (change, "Not a thing", ""), (change, "None", "")]
    write(tmp_path / "a.csv", Table.of("a.csv", ["asked", "text", "label"], rows))
    predicted = [*csv.DictReader(run("classify", "a.csv").out.splitlines())][-3:]
    assert [row["prediction"] for row in predicted] == ["complaint", "praise", "praise"]
    assert counts_of(run, "a.csv")["by_question"]["groups"] == {liked: 10, change: 11}
    ended = run("count", "a.csv")
    assert f"{change} (11 rows)" in ended.out
    assert "Warning" not in ended.err
    findings = json.loads(run("findings", "a.csv", "--json").out)
    assert findings["counts"]["where"] == [f"asked is {change}"]


def test_a_survey_tools_own_layout_is_read(run, tmp_path):
    heading = [
        ["Status", "ResponseId", "Q1", "", "Age", "Q2"],
        ["Response Type", "Response ID", "Bus", "Tram", "How old are you?", "What should change?"],
    ]
    ages = ["65+", "Under 18", "18-64"]
    rows = [
        ["Status", f"R_{n}", "Bus" * (n % 2), "Tram" * (n % 3 > 0), ages[n % 3], text]
        for n, text in enumerate(BUSES)
    ]
    write(tmp_path / "a.csv", Table.of("a.csv", heading[0], [heading[1], *rows]))
    asked = ["a.csv", "--labels", "buses, fares", "--by"]
    assert counts_of(run, *asked, "Q1")["groups"] == {"Bus": 12, "Tram": 16, "(blank)": 4}
    assert [*counts_of(run, *asked, "How old are you?")["groups"]] == ["Under 18", "18-64", "65+"]
