import shutil

import pytest
from tiny import rated_rows, tiny_rows

from handful import Classifier, HandfulError
from handful.bench.deployed import local_spark
from handful.spark import predict


@pytest.fixture(scope="module")
def spark():
    with local_spark(2) as session:
        yield session


def test_answers_equal_those_of_a_single_process(spark, ticket_model, other_tickets):
    texts = [None, "", "  ", "Jupiter has dozens of moons", *other_tickets[0][:60]]
    rows = [
        (at, *text.partition("\n")[::2]) if text else (at, text, None)
        for at, text in enumerate(texts)
    ]
    frame = spark.createDataFrame(rows, "id long, `sub.ject` string, body string").repartition(4)
    labelled = predict(frame, ticket_model, ["sub.ject", "body"], abstain=True)
    assert labelled.columns == [*frame.columns, "prediction", "confidence"]
    expected = Classifier.load(ticket_model).predict_details(texts, abstain=True)
    collected = sorted(labelled.collect())
    assert [row.prediction for row in collected] == [answer.label for answer in expected]
    assert [r.confidence for r in collected] == pytest.approx(
        [a.confidence for a in expected], abs=1e-4
    )
    assert [row.prediction for row in collected[:4]] == [None] * 4


@pytest.mark.parametrize(("several", "answer"), [(False, 2**60 + 1), (True, [2**60 + 1])])
def test_labels_keep_their_type_and_the_users_columns_stay(
    spark, tiny_encoder, tmp_path, several, answer
):
    texts, labels = tiny_rows(5)
    codes = [{"fruit": 1, "metal": 2**60 + 1, "boat": 3}[label] for label in labels]
    Classifier(encoder=tiny_encoder, multi_label=several).fit(texts, codes).save(tmp_path / "m")
    frame = spark.createDataFrame([(texts[6], "a"), (None, "b")], "text string, Prediction string")
    collected = predict(frame.coalesce(1), tmp_path / "m").collect()
    assert [(row.Prediction, row.handful_prediction) for row in collected] == [
        ("a", answer),
        ("b", None),
    ]
    with pytest.raises(HandfulError, match='no column "body"'):
        predict(frame, tmp_path / "m", "body")
    with pytest.raises(HandfulError, match="Unpack"):
        predict(frame, shutil.make_archive(tmp_path / "m", "zip", tmp_path / "m"))


CONNECTED = """
import os, sys
from pyspark.sql import SparkSession
from handful.spark import predict
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
builder = SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
frame = spark.createDataFrame([("zinc iron tin",), (None,), ("oar sail keel",)], "text string")
rows = predict(frame.coalesce(1), "m").collect()
print("connect" in type(spark).__module__, *(row.prediction for row in rows))
spark.stop()
"""


def test_it_works_under_spark_connect(python, tiny_encoder, tmp_path):
    Classifier(encoder=tiny_encoder).fit(*tiny_rows(5)).save(tmp_path / "m")
    ended = python("-c", CONNECTED)
    assert ended.out.split()[-4:] == ["True", "metal", "None", "boat"], ended.err


def test_a_context_column_is_found_by_its_name(spark, tiny_encoder, tmp_path):
    Classifier(encoder=tiny_encoder, context_column="stars").fit(*rated_rows(30)).save(
        tmp_path / "m"
    )
    rows = [(1.0, "pear plum"), (5.0, "pear plum"), (None, "oar keel")]
    frame = spark.createDataFrame(rows, "Stars double, text string").coalesce(1)
    labelled = predict(frame, tmp_path / "m").collect()
    assert [row.prediction for row in labelled] == ["fruit", "metal", "boat"]


def test_tones_and_passages_come_as_maps(spark, review_model):
    frame = spark.createDataFrame([("Kind staff, but a filthy bath",), (None,)], "text string")
    first, blank = predict(frame.coalesce(1), review_model).collect()
    assert first.tones == {"Staff": "positive", "Cleanliness": "negative"}
    assert (first.passages["Staff"], blank.tones) == ("Kind staff", None)
