"""The report on a model, opened in a browser."""

import pytest
from tiny import tiny_rows

from handful import Classifier, HandfulError

MARKUP = '</title></svg><img src=x onerror="document.title=1"><script>document.title=1</script>'
BREAD = [f"How do I bake {kind} bread?" for kind in ("rye", "sourdough", "white", "soda")]


def opened(page, path):
    """Open a report that must fetch nothing and fit the window. Return a reader of its sections."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    assert asked == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return lambda section: page.locator(f"#{section}").text_content()


def test_the_report_finds_each_planted_fault(tickets, other_tickets, page, tmp_path):
    rows = list(zip(*tickets, strict=True))
    late = [text for text, label in zip(*other_tickets, strict=True) if label == "late_delivery"]
    rows += [(text, "slow_parcel") for text in late[:4]]
    rows += [("I forgot my password and cannot log in", "damaged_item"), ("Gift cards?", "gifts")]
    rows += [(rows[0][0].upper(), rows[0][1]), (rows[1][0].upper(), "wrong_item")]
    model = Classifier().fit(*zip(*rows, strict=True))
    test = [column[100:] for column in other_tickets]
    model.report(tmp_path / "report.html", *test, unlabelled=[*test[0], *BREAD])
    text_of = opened(page, tmp_path / "report.html")
    assert "I forgot my password" in text_of("suspects")
    assert "slow_parcel" in text_of("overlaps")
    assert "PAYPAL REFUND" in text_of("repeats")
    assert "TERMINATE CONTRACT" in text_of("conflicts")
    assert "gifts" in text_of("needs")
    assert "bread" in text_of("groups")
    assert sum(int(cell or 0) for cell in page.locator("#confusion td").all_text_contents()) == 70
    assert page.locator("#reliability circle").count() > 2


def test_markup_stays_text(tiny_encoder, page, tmp_path):
    texts, labels = tiny_rows(3)
    texts = [*texts, f"zinc {MARKUP} \ud83d", f"zinc {MARKUP} \ud83d"]
    labels = [*labels, f'"{{{{ 7*7 }}}}{MARKUP}', "boat"]
    with pytest.warns():
        model = Classifier(encoder=tiny_encoder).fit(texts, labels)
        model.report(tmp_path / "report.html", texts, labels)
    text_of = opened(page, tmp_path / "report.html")
    assert page.title() == "Handful report"
    assert page.locator("img, script").count() == 0
    assert f"zinc {MARKUP}" in text_of("conflicts")
    assert f"{{{{ 7*7 }}}}{MARKUP}" in text_of("confusion")


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_150_labels_stay_readable(tiny_encoder, page, tmp_path):
    texts, labels = tiny_rows(100)[0], [f"a long label, number {at // 2}" for at in range(300)]
    Classifier(encoder=tiny_encoder).fit(texts, labels).report(tmp_path / "r.html", texts, labels)
    opened(page, tmp_path / "r.html")
    assert page.locator("#confusion tr").count() == 21
    assert page.locator("#needs tr:visible").count() == 6
    assert page.locator(".map circle").count() == 450


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
@pytest.mark.parametrize(
    ("how", "rows", "descriptions"),
    [
        ({}, {"fruit": ["pear"], "metal": ["tin"]}, None),
        ({}, {}, {"fruit": "pear", "metal": "tin"}),
        ({"multi_label": True}, {"fruit": ["pear", "tin plum"], "metal": ["tin plum"]}, None),
    ],
)
def test_the_smallest_models_get_a_report(how, rows, descriptions, tiny_encoder, tmp_path):
    model = Classifier(encoder=tiny_encoder, **how).fit(rows, descriptions=descriptions)
    model.report(tmp_path / "r.html", *tiny_rows(1), unlabelled=tiny_rows(3)[0])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "need more examples (2)" in page
    assert '"nan"' not in page
    with pytest.raises(HandfulError, match=r"\.html"):
        model.report(tmp_path / "tickets.csv")
