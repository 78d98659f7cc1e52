"""Personal details are masked for a teacher, and keep a text out of a report. All are made up."""

import pytest

from handful.core.personal import mask_personal
from handful.insight.findings.quotes import Screen
from handful.teacher.wording import as_material


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to jo.o'neil+x@mail.example.co.uk.", "Write to [email]."),
        ("müller@beispiel.de oder 030 / 123 456-78", "[email] oder [number]"),
        ("Call +1 (415) 555-0134, or 555-0134", "Call [number], or [number]"),
        ("06.12.34.56.78 ou ０３－１２３４－５６７８", "[number] ou [number]"),
        ("card 4111,1111,1111,1111 and ref AB123456C", "card [number] and ref [number]"),
        ("My name is Thandiwe Okafor, born 3 March 2001", "My name is [name], born [date]"),
        ("DOB: 12/03/2015, and 14.07.1961", "DOB: [date], and [date]"),
        ("I live at 14 Larch Close, LS6 2QT", "I live at [address], [address]"),
        ("send it to 221 baker street please", "send it to [address] please"),
        ("Frau Özdemir, Lindenstraße 12a", "Frau [name], [address]"),
        ("j'habite 3 rue des Lilas", "j'habite [address]"),
        ("Dr. Achterberg and nurse Ngozi were kind", "Dr. [name] and nurse [name] were kind"),
        ("thanks to sarah, and to Mark Twigg", "thanks to [name], and to [name]"),
        ("@jo_b99 it broke. Regards, Ffion", "[name] it broke. Regards, [name]"),
        (
            "card ending 4242, exp 09/28, cvv 123",
            "card ending [number], exp [number], cvv [number]",
        ),
        ("I was born on the third of march 1961.", "I was born on [date]."),
        ("born on the twenty first of May nineteen sixty", "born on [date]"),
        ("we live at number 14, the old mill", "we live at [address]"),
        ("The offer ends in 2027, and my baby was born in hospital", None),
        ("王先生很好", "[name]先生很好"),
        ("Flight 1234 on 2026-03-15 cost 1,200.50, or 1,250,000 miles", None),
        ("I owe $125000.00 since 15/03/2026 10:30", None),
        ("Will it take a 10 minute walk down the road? I hope the Dr will mark it.", None),
        ("The manager said that the room in Paris was booked", None),
    ],
)
def test_details_are_masked_and_ordinary_words_are_not(text, masked):
    assert mask_personal(text) == (masked or text)
    assert (masked or text) in as_material(text, 200)


def test_a_quote_may_hold_no_word_that_could_be_a_name():
    screen = Screen(["the room was lovely", "a lovely view from the room"])
    assert screen.passes("Lovely room. The view was poor")
    doubted = ["Oyelaran was lovely", "The room was for Xiulan", "the room on 3 May 2026", "see #x"]
    assert not any(map(screen.passes, doubted))
