"""Findings on made-up sheets, where the truth is known."""

import numpy as np
import pytest
from made_up import made_up_sheet, summary_of
from tiny import tiny_rows

from handful import Classifier, HandfulError, HandfulWarning, Project

USUAL, RISEN = [0.5, 0.25, 0.14, 0.1, 0.01], [0.44, 0.22, 0.13, 0.2, 0.01]
MONTHS = np.repeat(["2026-01", "2026-02"], 400)


def contrasts(findings):
    return findings.of_kind("difference", "trend")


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
    assert rises[0].headline == "“3” rose in February 2026"


def test_a_model_that_is_misled_in_one_group_makes_no_finding():
    teams, raw_gaps, has_contrast = np.repeat([*"ab"], 2000), [], []
    for seed in range(10):
        sheet = made_up_sheet([USUAL] * 4000, 1.5, 1, seed, misled=0.6 * (teams == "a"))
        summary = summary_of(sheet, 100, team=teams)
        first, second = (c.predicted for c in summary.count("team").counts if c.label == 0)
        raw_gaps.append((first - second) / 2000)
        has_contrast.append(bool(contrasts(summary.findings(quotes=False))))
    assert np.mean(raw_gaps) > 0.07
    assert sum(has_contrast) <= 1


def test_an_only_child_is_reported_once_under_its_own_name():
    labels = ["delay > late", "bags > lost", "bags > torn", "food", "seats"]
    findings = summary_of(made_up_sheet([USUAL] * 400, 4), 100, labels=labels).findings()
    assert [each.label for each in findings.findings] == [labels[0], "bags", "food", labels[1]]


def test_without_an_audit_nothing_has_an_interval():
    sheet = made_up_sheet([USUAL] * 400 + [[0.1, 0.1, 0.1, 0.7, 0]] * 400, 3)
    findings = summary_of(sheet, month=MONTHS).findings()
    assert contrasts(findings)
    assert all(each.low is each.gap_low is None for each in findings.findings)
    assert all("uncorrected" in each.text for each in findings.findings)
    assert f"check {findings.rows_to_check} random rows" in findings.to_html()
    assert findings.rows_to_check >= 100


def test_a_month_without_an_audit_is_not_set_against_a_corrected_one():
    sheet, is_old = made_up_sheet([USUAL] * 800, 1.2), MONTHS == "2026-01"
    summary = summary_of(sheet, is_old & (np.arange(800) < 150), frames=1 * is_old, month=MONTHS)
    findings = summary.findings()
    assert (findings.corrected, contrasts(findings)) == (False, [])
    assert all(c.estimate == c.predicted for c in findings.breakdowns["month"].counts)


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
    findings = summary_of(sheet, 50, **columns).findings()
    assert ([*findings.breakdowns], findings.in_time) == (["received", "region"], ("received",))
    with pytest.raises(HandfulError, match=r"300 groups .* limit here is 200"):
        summary_of(sheet, 50, **columns).findings("id")


def test_a_column_that_cannot_be_compared_is_not_said_to_be_level():
    days = ["1900-01-01", *["2026-03-02"] * 150, *["2026-03-03"] * 149]
    summary = summary_of(made_up_sheet([USUAL] * 300, 3), 50, day=days, one=["a"] * 300)
    with pytest.warns(HandfulWarning, match="1900-01-01 is far from the others"):
        findings = summary.findings(["one", "day"])
    assert findings.compared == ("day",)
    assert 'Nothing was compared by "one"' in findings.cautions[-1]
    assert "differs by one" not in findings.to_html()


def test_one_huge_weight_is_named_and_makes_no_difference():
    random = np.random.default_rng(0)
    columns = {"team": random.choice([*"abc"], 600), "weight": [99_999, *[1] * 599]}
    with pytest.warns(HandfulWarning, match="so uneven"):
        findings = summary_of(made_up_sheet([USUAL] * 600, 3), 100, **columns).findings(
            weight="weight"
        )
    assert not contrasts(findings)


def test_thin_periods_are_joined():
    days = ["2024-05-01", "2025-01-09", *["2026-01-15"] * 99, *["2026-02-15"] * 99]
    findings = summary_of(made_up_sheet([USUAL] * 200, 3), 50, day=days).findings()
    assert findings.breakdowns["day"].groups == {"2024-05 to 2026-01": 101, "2026-02": 99}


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


def test_findings_are_data_frames_too():
    sheet = made_up_sheet([USUAL] * 400 + [[0.1, 0.1, 0.1, 0.7, 0]] * 400, 3)
    findings = summary_of(sheet, 100, month=MONTHS).findings()
    frames = findings.to_frames()
    assert [*frames] == ["findings", "new_subjects", "shares", "by month"]
    assert [*frames["findings"].text] == [each.text for each in findings.findings]
    assert frames["by month"].estimate.sum() == pytest.approx(800, abs=0.1)
    assert findings._repr_html_().startswith("<iframe")


@pytest.mark.parametrize("name", ["interview", "source"])
def test_whole_interviews_that_are_dealt_at_random_seldom_get_a_finding(name):
    random = np.random.default_rng(0)
    interviews = np.sort(random.integers(66, size=1300))
    sheet = made_up_sheet(random.dirichlet([1.5] * 4, 66)[interviews], 3)
    arms = {f"arm {at}": random.choice([*"ab"], 66)[interviews] for at in range(40)}
    summary = summary_of(sheet, 100, **{name: [f"talk-{n}" for n in interviews]}, **arms)

    def rate(**cluster):
        return np.mean(
            [bool(contrasts(summary.findings(a, quotes=False, **cluster))) for a in arms]
        )

    assert rate() <= 0.1
    assert rate(cluster="") > 0.4
    assert (summary.findings("arm 0").cluster, summary.findings("arm 0").units) == (name, 66)


def test_a_respondents_score_counts_once_in_the_mean():
    respondents = [0] * 61 + [*range(1, 40)]
    scores = [1 if respondent == 0 else 5 for respondent in respondents]
    findings = summary_of(
        made_up_sheet([USUAL] * 100, 3), respondent=respondents, score=scores
    ).findings()
    assert (findings.score.rows, findings.score.mean) == (40, 4.9)


def test_thin_groups_are_pooled():
    teams = ["north"] * 150 + ["south"] * 147 + [*"xyz"]
    findings = summary_of(made_up_sheet([USUAL] * 300, 3), 50, team=teams).findings("team")
    assert findings.breakdowns["team"].groups == {"north": 150, "south": 147, "(smaller groups)": 3}


def test_a_text_that_may_hold_a_personal_detail_is_passed_over():
    details = ["ask for Oyelaran", "at 14 larch road", "born 3/4/1961", "card 4111,1111,1111,1111"]
    texts = [
        f"it was {at} days late, {details[at % 4] if at % 10 else 'again'}" for at in range(300)
    ]
    findings = summary_of(made_up_sheet([[0.5, 0.5]] * 300, 3), 50, texts=texts).findings()
    quotes = [quote.text for finding in findings.findings for quote in finding.quotes]
    assert len(quotes) == 6
    assert all(quote.endswith("again") for quote in quotes)


def test_a_groups_name_in_its_texts_does_not_sway_its_share():
    """The examples tie one name to each label, but both groups have the same texts."""
    late, lost = ["my flight is late", "we are delayed"], ["my bag is lost", "no suitcase came"]
    examples = {"late": [f"@Zenair {t}" for t in late], "lost": [f"@Orbitjet {t}" for t in lost]}
    unclear = [f"{start} {n}" for n in range(50) for start in ("this is awful", "still waiting")]
    airlines = ["Zenair"] * 100 + ["Orbitjet"] * 100
    texts = [f"@{name} {text}" for name, text in zip(airlines, unclear * 2, strict=True)]
    model = Classifier().fit(examples)
    swayed = model.predict_proba(texts)[:, 0]
    summary = model.summary(texts, columns={"airline": airlines})
    chances = summary.scored.evidence.probabilities[:, 0]
    assert swayed[:100].mean() - swayed[100:].mean() > 0.3
    assert abs(chances[:100].mean() - chances[100:].mean()) < 0.05


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_another_language_is_no_new_subject():
    sheet = made_up_sheet([USUAL] * 800, 3)
    sheet.vectors[-60:, 1] += 12
    texts = [f"the room {at} was noisy and the bed was very hard" for at in range(740)]
    texts += [f"la habitación {at} era muy ruidosa y el desayuno estaba frío" for at in range(60)]
    assert not summary_of(sheet, 100, texts=texts, month=MONTHS).findings().new_subjects


@pytest.mark.parametrize("per", [None, "week"])
def test_monthly_batches_keep_their_trend_over_dates(per, tiny_encoder, tmp_path):
    project = Project(tmp_path / "a.handful")
    rows = [{"text": text, "label": y} for text, y in zip(*tiny_rows(60), strict=True)]
    for month, batch in enumerate((rows[::2], rows[1::2]), 1):
        project.add(
            [row | {"day": f"2026-0{month}-{1 + at % 28:02}"} for at, row in enumerate(batch)]
        )
    assert project.findings(per=per, encoder=tiny_encoder).in_time == ("day",)


def test_a_single_word_is_not_quoted_though_a_person_confirmed_it():
    texts = [f"@shop late{at}" if at < 400 else f"parcel {at} came late" for at in range(500)]
    summary = summary_of(made_up_sheet([[0.5, 0.5]] * 500, 3), np.arange(500) < 400, texts=texts)
    quotes = [quote.text for finding in summary.findings().findings for quote in finding.quotes]
    assert len(quotes) == 6
    assert all(quote.endswith("came late") for quote in quotes)


def test_a_passage_is_marked_in_its_place_after_a_turkish_capital():
    passages = [f"oda {at} kirli" for at in range(40)]
    texts = [f"İzmir {'ve sonra ' * 40}{passage}, sonra" for passage in passages]
    summary = summary_of(made_up_sheet([[1, 0]] * 40, 5), texts=texts)
    summary.scored.passages[:, 0] = passages
    quote = summary.findings().findings[0].quotes[0]
    assert (quote.text, quote.after) == (passages[quote.place], ", sonra")
