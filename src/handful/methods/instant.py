"""The default method: a frozen encoder and the instant head."""

from collections.abc import Iterable

from handful.data.entities import is_marked
from handful.data.examples import TrainingData
from handful.encoding.markers import with_markers
from handful.errors import HandfulError
from handful.heads.instant import HeadSettings, fit_head
from handful.heads.support import encode_support
from handful.heads.tags import fit_tagger, spare_texts
from handful.methods.request import Fitted, Request, encode_pool
from handful.model import Encoder
from handful.storage.folder import open_checkpoint
from handful.storage.kinds import network_encoder


def fit_instant(data: TrainingData, settings: HeadSettings, request: Request) -> Fitted:
    if data.background or request.encoder in ("bilstm", "words") or request.word_vectors:
        raise HandfulError(
            "Background and the encoders over word vectors need training, and the instant method "
            "trains nothing. Leave them out, or choose --method cat2vec."
        )
    encoder = request.kept(frozen_encoder(request, data.examples.texts))
    if data.examples.multi_label:
        tagger = fit_tagger(encoder, data.examples, settings, spare_texts(data.examples))
        return Fitted(encoder, tagger.scorer, threshold=tagger.threshold)
    support = encode_support(encoder, data.examples)
    pool = encode_pool(encoder, data, request.seed)
    return Fitted(encoder, fit_head(support, pool, settings), pool)


def frozen_encoder(request: Request, texts: Iterable[str]) -> Encoder:
    if any(map(is_marked, texts)):
        return network_encoder(with_markers(open_checkpoint(request.encoder), pool_entities=True))
    return request.open_encoder(request.encoder)
