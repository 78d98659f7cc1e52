import gzip

import numpy as np
import pytest
from tokenizers import Tokenizer

from handful import HandfulError
from handful.encoders.word_vectors import read_word_vectors

GLOVE = "Zinc 1 2\nété 3 0.5\nzinc 9 9\n".encode()
BINARY = b"2 2\nZinc %s\n%s %s\n" % (
    np.float32([1, 2]).tobytes(),
    "été".encode(),
    np.float32([3, 0.5]).tobytes(),
)
FILES = {
    "glove.txt": GLOVE,
    "fasttext.vec": b"3 2\n" + GLOVE.replace(b"\n", b" \n"),
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    words = read_word_vectors(tmp_path / name)
    ids = Tokenizer.from_str(words.tokenizer).encode("ÉTÉ, zinc").ids
    assert words.table[ids].tolist() == [[3, 0.5], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Cannot read"),
        (b"a 1 2\nb 1\n", "line 2 has 1 numbers"),
        (b"a 1 nan\n", "not finite"),
        (BINARY[:-5], "Cannot read"),
        ((793712314).to_bytes(4, "little"), r"Give the \.vec file"),
    ],
)
def test_a_bad_file_is_refused(content, message, tmp_path):
    (tmp_path / "words.bin").write_bytes(content)
    with pytest.raises(HandfulError, match=message):
        read_word_vectors(tmp_path / "words.bin")
