import numpy as np
import pandas as pd
import pytest
from tiny import SMALL_EPISODES, read_csv, tiny_meta_rows, write_csv

from handful import Classifier, HandfulError, HandfulWarning, pretrain
from handful.core.entities import marked, readable
from handful.core.tokenizer import TextTokenizer
from handful.encoders.markers import with_markers_for
from handful.learning.checkpoints import open_checkpoint

PEOPLE = ["Anna Berg", "Tom Hill", "Mei Chen", "Luis Ortega", "Sara Noor", "Ivan Petrov"]
TOWNS = ["Oslo", "Leeds", "Lima", "Cairo", "Perth", "Osaka"]
FIRMS = ["Siemens", "Nokia", "Boeing", "Toyota", "Nestle", "Airbus"]


def relations(places):
    """Each sentence holds both relations, so that only the entities tell them apart."""
    rows, labels = [], []
    for person, town, firm in ((PEOPLE[at], TOWNS[at], FIRMS[at]) for at in places):
        text = f"{person}, who was born in {town}, works for {firm}."
        rows += [{"text": text, "head": person, "tail": tail} for tail in (town, firm)]
        labels += [0, 1]
    return rows, labels


@pytest.mark.parametrize(
    ("head", "tail"), [((4, 7), [0, 1]), ("c d", "a"), ("[4, 7]", "A"), (np.array([4, 7]), "a")]
)
def test_entities_are_marked_whichever_comes_first(head, tail):
    assert readable(marked("a b c d", head, tail)) == "[T] a [/T] b [H] c d [/H]"


def test_a_string_prefers_a_whole_word_outside_the_head():
    assert readable(marked("Yorkshire New York York", "New York", "York")).endswith("[T] York [/T]")
    assert readable(marked("ab", (0, 1), (1, 2))) == "[H] a [/H][T] b [/T]"


@pytest.mark.parametrize("head", [(3, 3), (0, 99), (-1, 2), "absent", None, [0.5, 2], [1, 2, 3]])
def test_a_bad_span_names_its_row(head):
    rows = [{"text": "a b c"}, {"text": "a b c", "head": head, "tail": "c"}]
    with pytest.raises(HandfulError, match=r"X\[1\]: the head"):
        Classifier().fit(rows, [0, 1])


def test_entities_survive_truncation(tiny_encoder):
    start = with_markers_for([marked("a b", "a", "b")], open_checkpoint(tiny_encoder), False)
    text = marked("old " * 9000 + "zinc " + "new " * 9000 + "pear " + "a " * 99, "pear", "zinc")
    tokens = TextTokenizer(start)([text, marked("pear zinc", "pear", "zinc")])
    long, short = tokens.ids
    assert (len(long), tokens.cut.tolist()) == (32, [True, False])
    assert set(short) <= set(long)
    assert {start.config.first_marker + kind for kind in range(4)} <= set(short)


@pytest.mark.parametrize("method", ["instant", "cat2vec"])
def test_relations_are_told_apart_by_their_entities(method, tmp_path):
    Classifier(method).fit(*relations(range(3))).save(tmp_path / "model")
    model, (rows, labels) = Classifier.load(tmp_path / "model"), relations(range(3, 6))
    assert model.score(pd.DataFrame(rows), labels) == 1
    with pytest.warns(HandfulWarning, match="1 text had none"):
        model.predict(["No entities here"])


@pytest.mark.parametrize(
    ("method", "encoder", "preset"),
    [("protonet", None, "paper"), ("mlman", None, "default"), ("r2d2", "words", "default")],
)
def test_pretraining_carries_the_entities(method, encoder, preset, tiny_encoder, tmp_path):
    texts, labels = tiny_meta_rows()
    rows = [{"text": text, "head": text.split()[0], "tail": text.split()[-1]} for text in texts]
    how = {"method": method, "encoder": encoder or tiny_encoder, "preset": preset}
    pretrain(rows, labels, output=tmp_path, settings={**SMALL_EPISODES, "steps": 2}, **how)
    model = Classifier(pretrained=tmp_path).fit(rows[:24:12], labels[:24:12])
    swapped = {**rows[1], "head": rows[1]["tail"], "tail": rows[1]["head"]}
    assert not np.array_equal(*model.predict_proba([rows[1], swapped]))


def test_a_sheet_may_have_the_columns_head_and_tail(handful, tmp_path):
    rows, labels = relations(range(6))
    cells = [
        [*row.values(), y if at < 6 else ""]
        for at, (row, y) in enumerate(zip(rows, labels, strict=True))
    ]
    header = ["text", "Head", "Tail", "label"]
    handful("classify", write_csv(tmp_path / "a.csv", [header, *cells]), "-o", "out.csv")
    assert [int(row["prediction"]) for row in read_csv(tmp_path / "out.csv")] == labels
    cells[3][2] = "[5, 500]"
    ended = handful("classify", write_csv(tmp_path / "a.csv", [header, *cells]))
    assert "a.csv, row 5: the tail [5, 500]" in ended.err
