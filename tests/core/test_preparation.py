import pytest

from handful import Classifier
from handful.core.email import without_trimmings
from handful.core.preparation import Preparation

OWN = "My card is late.\nCan you help?"


@pytest.mark.parametrize(
    "message",
    [
        f"{OWN}\n\nOn Mon, 2 Mar 2026 at 10:00, Support <help@example.com>\nwrote:\n> Refund sent",
        f"{OWN}\r\n-----Original Message-----\r\nRefund sent",
        f"{OWN}\nFrom: Support\nSent: Monday\nRefund sent",
        f"{OWN}\n-- \nAccounts, Example Ltd",
        f"{OWN}\n\nKind regards,\nThe office manager\n+44 20 0000 0000",
        f"{OWN}\nSent from my phone",
        f"> Refund sent\n{OWN}",
        OWN.replace("\n", "\nOn 2 May 2026, Support wrote:\n> Refund sent\n\n"),
        OWN.replace("\n", "<div>On 2 May 2026, Support wrote:</div><blockquote>No</blockquote>"),
        f"{OWN}\nFrom: Support [mailto:a@example.com]\nOn Behalf Of Sales\nSent: Monday\nRefund",
        "<style>p {}</style><p>My card&nbsp;is <b>late</b>.</p>Can you help?"
        "<blockquote>Refund</blockquote>",
    ],
)
def test_only_what_the_sender_wrote_is_left(message):
    assert without_trimmings(message) == OWN


@pytest.mark.parametrize(
    "message",
    [
        "Thanks",
        "> only a quote",
        "if a<b and c>d",
        "Hi\nThanks\nBut where is my card?",
        "Help\nThanks!\nparcel lost",
        "My flight\nFrom: London\nTo: Paris\nis late",
        "Hello\nOn Monday your agent wrote:\nit is closed",
        "FYI\n-- Forwarded message --\nFrom: A\nDate: 1 May\nIt broke",
    ],
)
def test_what_only_looks_like_a_trimming_is_kept(message):
    assert without_trimmings(message) == message


def test_entities_and_any_tag_are_read_as_html():
    assert without_trimmings("I can&#39;t &copy") == "I can't &copy"
    assert without_trimmings("<strong>Refund</strong> me <img src='x'>") == "Refund me"


def test_text_after_the_end_of_a_page_is_kept():
    assert (
        without_trimmings("<html><body><p>Hello</p></body></HTML>Refund me") == "Hello\nRefund me"
    )


def test_cells_are_read_apart_even_beside_a_control_character():
    cells = "<table><tr><td>Refund</td><td>my</td>&#11;<td>order</td></tr></table>"
    assert without_trimmings(cells) == "Refund my order"


def test_windows_overlap_and_cover_the_text():
    windows = Preparation(window=10).pieces(" ".join(map(str, range(25))))
    assert [(w.split()[0], w.split()[-1]) for w in windows] == [
        ("0", "9"),
        ("8", "17"),
        ("15", "24"),
    ]
    assert len(Preparation(window=10).pieces("字" * 25)) == 3


def test_a_saved_model_cleans_what_it_is_asked(tickets, tmp_path):
    Classifier(clean="email").fit(*tickets).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    plain, quoting = model.predict_proba([OWN, f"{OWN}\n" + "> I cannot log in\n" * 9])
    assert quoting == pytest.approx(plain, abs=1e-5)


def test_a_request_at_the_end_of_a_long_text_is_found_with_or_without_windows(tickets, tmp_path):
    text = "The hills were green and the river ran slowly past the old mill. " * 230
    text += "I sent the kettle back weeks ago and I am still waiting for my refund. " * 4
    assert Classifier().fit(*tickets).predict([text]) == ["refund_status"]
    Classifier(window=50).fit(*tickets).save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").predict([text]) == ["refund_status"]
