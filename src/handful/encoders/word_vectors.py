"""A vector for each word, from a word2vec, GloVe or fastText file or from a transformer."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError

MAX_TOKENS = 256  # An encoder over word vectors has no limit of its own, so it gets this one.

# The files list the commonest words first, and every saved model holds the table.
_MOST_WORDS = 200_000
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_UNKNOWN = "[UNK]"
# The usual spread of a coordinate in GloVe. A transformer's own is ten times smaller.
_SPREAD = 0.4


@dataclass(frozen=True)
class WordVectors:
    name: str
    tokenizer: str  # The text of a tokenizer.json.
    table: Floats  # [vocabulary, d]


def word_pieces_of(checkpoint: Checkpoint) -> WordVectors:
    """Return a transformer's input vectors as word vectors, centred and scaled like GloVe's."""
    table = checkpoint.word_table
    assert table is not None, "only MiniLM's pieces are asked for"
    tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
    tokenizer.post_processor = None
    table = table - table.mean(axis=0)
    return WordVectors(checkpoint.config.name, tokenizer.to_str(), table * (_SPREAD / table.std()))


def read_word_vectors(path: Path) -> WordVectors:
    """Read a file of word vectors. Words are matched in lower case, and unknown ones get zeros."""
    vectors: dict[str, Floats] = {}
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            for word, vector in _entries(stream, path):  # type: ignore[arg-type]
                vectors.setdefault(word.decode(errors="replace").lower(), vector)
                if len(vectors) == _MOST_WORDS:
                    break
        table = np.stack(list(vectors.values()))
        if not table.size or not np.isfinite(table).all():
            raise ValueError("it holds no numbers, or some that are not finite")
    except HandfulError:
        raise
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise HandfulError(
            f"Cannot read word vectors from {path} ({getattr(error, 'strerror', None) or error}). "
            "Give a text file with a word and its numbers on each line, or a word2vec .bin file."
        ) from error
    ids = {word: number for number, word in enumerate([_UNKNOWN, *vectors])}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token=_UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return WordVectors(path.name, tokenizer.to_str(), np.vstack([0 * table[:1], table]))


def _entries(stream: IO[bytes], path: Path) -> Iterator[tuple[bytes, Floats]]:
    """Yield each word with its vector, from a text file or a binary word2vec file."""
    first = stream.readline(1_000_000)
    if first.startswith(_FASTTEXT_MODEL):
        raise HandfulError(f"{path} is a whole fastText model. Give the .vec file made with it.")
    fields = first.split()
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    width = int(fields[1]) if has_header else len(fields) - 1
    if has_header and ".bin" in path.suffixes:
        for _ in range(int(fields[0])):
            word = b"".join(iter(lambda: stream.read(1) or b" ", b" ")).strip()
            yield word, np.frombuffer(stream.read(4 * width), "<f4", count=width)
        return
    for number, line in enumerate(chain([b"" if has_header else first], stream), start=1):
        if line.strip():
            word, *numbers = line.rsplit(maxsplit=width)  # A few of GloVe's words hold spaces.
            if len(numbers) != width:
                raise ValueError(f"line {number} has {len(numbers)} numbers, not {width}")
            yield word, np.array(numbers, dtype=np.float32)
