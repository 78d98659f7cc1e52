from handful.core.background import chunked_labels, chunks


def test_a_short_last_chunk_is_dropped_unless_it_is_the_only_one():
    assert [len(chunk.split()) for chunk in chunks("word " * 120, 50)] == [50, 50]
    assert chunks("only three words", 50) == ["only three words"]


def test_rows_of_one_label_are_gathered():
    rows = [("a", "1 2 3 4"), ("b", "5"), ("a", "6 7")]
    assert chunked_labels(rows, 2) == [["1 2", "3 4", "6 7"], ["5"]]
