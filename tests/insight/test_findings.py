"""Findings on made-up sheets, where the truth is known."""

import zipfile

import numpy as np
import openpyxl
import pytest
from made_up import made_up_sheet, summary_of

from handful import HandfulError, HandfulWarning
from handful.core.personal import mask_personal

USUAL, RISEN = [0.5, 0.25, 0.14, 0.1, 0.01], [0.44, 0.22, 0.13, 0.2, 0.01]
MONTHS = np.repeat(["2026-01", "2026-02"], 400)


def contrasts(found):
    return [each for each in found.findings if each.kind != "common"]


@pytest.mark.parametrize("audit", [0, 100])
def test_shuffled_groups_seldom_get_a_finding(audit):
    random, columns = np.random.default_rng(0), {}
    for at in range(50):
        columns[f"g{at}"] = random.choice([*"abcde"], 600, p=(0.5, 0.25, 0.15, 0.06, 0.04))
        columns[f"m{at}"] = [f"2026-0{month}" for month in random.integers(1, 6, 600)]
    summary = summary_of(made_up_sheet([USUAL] * 600, 1.8, 2), audit, **columns)
    pages = [summary.findings([f"g{at}", f"m{at}"], quotes=False) for at in range(50)]
    assert np.mean([bool(contrasts(page)) for page in pages]) <= 0.1
    assert not any(page.new_subjects for page in pages)


def test_a_rise_from_a_tenth_to_a_fifth_is_found_four_times_in_five():
    sheets = (made_up_sheet([USUAL] * 400 + [RISEN] * 400, 4, 1, seed) for seed in range(25))
    pages = [contrasts(summary_of(sheet, 100, month=MONTHS).findings()) for sheet in sheets]
    rises = [each for page in pages for each in page if each.label == 3]
    assert len(rises) >= 20
    assert {(each.kind, each.group, each.other_group) for each in rises} == {
        ("trend", "2026-02", "2026-01")
    }
    assert np.mean([each.gap for each in rises]) == pytest.approx(0.1, abs=0.02)
    assert "rose to" in rises[0].text


def test_a_model_that_is_misled_in_one_group_makes_no_finding():
    teams, raw_gaps, found = np.repeat([*"ab"], 2000), [], []
    for seed in range(10):
        sheet = made_up_sheet([USUAL] * 4000, 1.5, 1, seed, misled=0.6 * (teams == "a"))
        summary = summary_of(sheet, 100, team=teams)
        first, second = (c.predicted for c in summary.count("team").counts if c.label == 0)
        raw_gaps.append((first - second) / 2000)
        found.append(bool(contrasts(summary.findings(quotes=False))))
    assert np.mean(raw_gaps) > 0.07
    assert sum(found) <= 1


def test_an_only_child_is_reported_once_under_its_own_name():
    labels = ["delay > late", "bags > lost", "bags > torn", "food", "seats"]
    found = summary_of(made_up_sheet([USUAL] * 400, 4), 100, labels=labels).findings()
    assert [each.label for each in found.findings] == [labels[0], "bags", "food", labels[1]]


def test_without_an_audit_nothing_has_an_interval():
    sheet = made_up_sheet([USUAL] * 400 + [[0.1, 0.1, 0.1, 0.7, 0]] * 400, 3)
    found = summary_of(sheet, month=MONTHS).findings()
    assert contrasts(found)
    assert all(each.low is each.gap_low is None for each in found.findings)
    assert all("uncorrected" in each.text for each in found.findings)
    assert f"check {found.rows_to_check} random rows" in found.to_html()
    assert found.rows_to_check >= 100


def test_a_month_without_an_audit_is_not_set_against_a_corrected_one():
    sheet, is_old = made_up_sheet([USUAL] * 800, 1.2), MONTHS == "2026-01"
    summary = summary_of(sheet, is_old & (np.arange(800) < 150), frames=1 * is_old, month=MONTHS)
    found = summary.findings()
    assert (found.corrected, contrasts(found)) == (False, [])
    assert all(c.estimate == c.predicted for c in found.breakdowns["month"].counts)


def test_the_columns_worth_comparing_are_chosen():
    random, sheet = np.random.default_rng(0), made_up_sheet([USUAL] * 300, 3)
    region = random.choice(["north", "south", "west"], 300)
    columns = {
        "id": range(300),
        "region": region,
        "region code": [name[0] for name in region],
        "country": ["Peru"] * 300,
        "agent": random.choice(["a@example.com", "b@example.com"], 300),
        "last year's label": sheet.truth.argmax(axis=1),
        "day of the export": ["2026-03-09"] * 300,
        "price": random.random(300),
        "received": [f"2026-03-0{day}" for day in random.integers(1, 5, 300)],
    }
    found = summary_of(sheet, 50, **columns).findings()
    assert ([*found.breakdowns], found.in_time) == (["received", "region"], ("received",))
    with pytest.raises(HandfulError, match=r"300 groups .* limit here is 200"):
        summary_of(sheet, 50, **columns).findings("id")


def test_a_column_that_cannot_be_compared_is_not_said_to_be_level():
    days = ["1900-01-01", *["2026-03-02"] * 150, *["2026-03-03"] * 149]
    summary = summary_of(made_up_sheet([USUAL] * 300, 3), 50, day=days, one=["a"] * 300)
    with pytest.warns(HandfulWarning, match="1900-01-01 is far from the others"):
        found = summary.findings(["one", "day"])
    assert found.compared == ("day",)
    assert 'Nothing was compared by "one"' in found.cautions[-1]
    assert "differs by <bdi>one" not in found.to_html()


def test_one_huge_weight_is_named_and_makes_no_difference():
    random = np.random.default_rng(0)
    columns = {"team": random.choice([*"abc"], 600), "weight": [99_999, *[1] * 599]}
    with pytest.warns(HandfulWarning, match="so uneven"):
        found = summary_of(made_up_sheet([USUAL] * 600, 3), 100, **columns).findings(
            weight="weight"
        )
    assert not contrasts(found)


def test_thin_periods_are_joined():
    days = ["2024-05-01", "2025-01-09", *["2026-01-15"] * 99, *["2026-02-15"] * 99]
    found = summary_of(made_up_sheet([USUAL] * 200, 3), 50, day=days).findings()
    assert found.breakdowns["day"].groups == {"2024-05 to 2026-01": 101, "2026-02": 99}


def test_a_subject_of_the_latest_month_alone_is_new():
    sheet = made_up_sheet([USUAL] * 800, 3)
    sheet.vectors[-40:, 1] += 12
    sheet.vectors[[*range(8), *range(400, 470)], 2] += 12  # an old one, which has only grown
    texts = [f"my parcel {at} is {'late' if at < 760 else 'flooded'}" for at in range(800)]
    (subject,) = summary_of(sheet, 100, texts=texts, month=MONTHS).findings().new_subjects
    assert (subject.words, subject.group) == (("flooded",), "2026-02")
    assert 35 <= subject.rows <= 45
    assert all("flooded" in quote.text for quote in subject.quotes)


def test_quotes_are_confirmed_first_never_waiting_and_can_be_left_out():
    sheet = made_up_sheet([[0.97, 0.03]] * 300, 5)
    summary = summary_of(sheet, np.arange(300) < 200, answered=60)
    common, rare = (each.quotes for each in summary.findings().findings)
    assert all(quote.confirmed for quote in common)
    assert [q.confirmed for q in rare] == sorted((q.confirmed for q in rare), reverse=True)
    rows = [int(quote.text.split()[1]) for quote in (*common, *rare)]
    assert [row < 60 for row in rows] == [quote.confirmed for quote in (*common, *rare)]
    assert not any(60 <= row < 200 for row in rows)
    assert "text " not in str(summary.findings(quotes=False).to_json()["findings"])


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to jo.o'neil+x@mail.example.co.uk.", "Write to [email]."),
        ("müller@beispiel.de oder 030 / 123 456-78", "[email] oder [number]"),
        ("Call +1 (415) 555-0134, or 555-0134", "Call [number], or [number]"),
        ("06.12.34.56.78 ou ０３－１２３４－５６７８", "[number] ou [number]"),
        ("@united flight 1234 on 2026-03-15 cost 1,200.50", None),
        ("I owe $125000.00", None),
        ("Since 15/03/2026 10:30, thanks @united.", None),
    ],
)
def test_mail_addresses_and_phone_numbers_are_masked(text, masked):
    assert mask_personal(text) == (masked or text)


@pytest.fixture
def hostile():
    teams = np.repeat(["<img src=x onerror=alert(1)>", "=1+1"], 200)
    sheet = made_up_sheet([[0.8, 0.1, 0.1]] * 200 + [[0.3, 0.6, 0.1]] * 200, 4)
    texts = [f"=cmd|{at} <script>alert(1)</script> {'x' * 150} me@example.com" for at in range(400)]
    labels = ["</title><b>a", "=SUM(A1)", "{{ 7 * 7 }}\ud800"]
    return summary_of(sheet, 80, labels=labels, texts=texts, **{"a/b: [c]?": teams}).findings()


def test_users_text_stays_text_on_the_page(hostile, page, tmp_path):
    hostile.save(tmp_path / "page.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("script, img, b").count() == 0
    assert len(fetched) == 1
    shown = page.inner_text("body")
    assert all(part in shown for part in ("</title><b>a", "<img src=x", "{{ 7 * 7 }}", "[email]"))
    assert "me@" not in shown
    assert page.locator("article svg").count() >= 2


def test_the_workbook_has_native_charts_and_no_formula(hostile, tmp_path):
    hostile.save(path := tmp_path / "findings.xlsx")
    book = openpyxl.load_workbook(path)
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]
    texts = [row[0].value for row in book["Findings"]][1:]
    assert texts[: len(hostile.findings)] == [each.text for each in hostile.findings]
    charts = [name for name in zipfile.ZipFile(path).namelist() if "/charts/chart" in name]
    assert len(charts) == 1 + len(contrasts(hostile))


def test_findings_are_data_frames_too():
    sheet = made_up_sheet([USUAL] * 400 + [[0.1, 0.1, 0.1, 0.7, 0]] * 400, 3)
    found = summary_of(sheet, 100, month=MONTHS).findings()
    frames = found.to_frames()
    assert [*frames] == ["findings", "new_subjects", "shares", "by month"]
    assert [*frames["findings"].text] == [each.text for each in found.findings]
    assert frames["by month"].estimate.sum() == pytest.approx(800, abs=0.1)
    assert found._repr_html_().startswith("<iframe")
