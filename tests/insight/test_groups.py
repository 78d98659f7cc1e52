"""`discover` groups texts by what they say, and not by who sent them."""

import json
import random

import pytest
from tiny import read_csv, write_csv

from handful import discover
from handful.insight.bare_texts import bare_texts


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("RT @ann: my bag is lost https://t.co/x1", "my bag is lost"),
        ("I flew with Acme Air, and #acmeair's seat broke", "I flew with , and seat broke"),
        ("I want a refund now. Best regards, Ann Lee", "I want a refund now."),
        ("The app crashes. Sent from my phone", "The app crashes."),
        ("Mail ann@example.org about the\nlate  parcel", "Mail about the late parcel"),
        ("Thanks, that  worked", "Thanks, that  worked"),
    ],
)
def test_handles_links_signatures_and_a_columns_names_are_left_out(text, bare):
    others = [f"Why is @AcmeAir so slow with refund {at}?" for at in range(5)]
    assert bare_texts([text, *others], ["Acme Air", "Refund"])[0] == bare


def test_a_line_that_ends_many_texts_is_a_signature_unless_it_is_all_they_say():
    signed = [f"My parcel number {at} has not come\nThis mail is confidential." for at in range(5)]
    short = [f"Ticket {at}\nI forgot my password" for at in range(5)]
    assert bare_texts(signed + short) == [text.partition("\n")[0] for text in signed] + short


def test_senders_form_no_group_and_a_group_can_be_split(handful, other_tickets, tmp_path):
    rng, brands = random.Random(0), ["Zorblat", "Quimby", "Vexcor"]
    rows = [(f"@{b}Help Dear {b}: {t}", b) for t in other_tickets[0] for b in [rng.choice(brands)]]
    write_csv(tmp_path / "a.csv", [["text", "brand"], *rows, ["@ZorblatHelp", ""], ["n/a", ""]])
    discovery = json.loads(handful("discover", "a.csv", "--json").out)
    described = " ".join(
        f"{group['label']} {group['description']}" for group in discovery["groups"]
    )
    assert not any(brand.lower() in described for brand in brands)
    assert discovery["assignments"][-2:] == [None, None]
    largest = discovery["groups"][0]
    assert not any(text in described for text in other_tickets[0])
    assert largest["examples"][0] in dict(rows)
    ended = handful("discover", "a.csv", "--split", largest["name"], "-o", "labels.csv")
    assert ended.status == 0, ended.err
    lines = read_csv(tmp_path / "labels.csv")
    parts = [
        int(line["size"]) for line in lines if line["label"].startswith(f"{largest['name']} > ")
    ]
    assert len(parts) > 1
    assert sum(parts) == largest["size"]
    assert "There is no group" in handful("discover", "a.csv", "--split", "typo").err


def test_only_groups_that_keep_using_one_word_get_it_as_their_parent():
    subjects = ["my card was stolen", "my card was declined", "the parcel is late"]
    subjects += ["the soup was cold", "the wifi is slow", "the lift is broken"]
    endings = ["", " again", " today", " yesterday", " sadly", " it seems", " now", " this week"]
    groups = discover([subject + ending for subject in subjects for ending in endings], n=6).groups
    assert {(group.parent, "card" in group.examples[0]) for group in groups} == {
        ("card", True),
        (None, False),
    }
