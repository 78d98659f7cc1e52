"""The default method: a frozen encoder and the instant head."""

from handful.data.examples import TrainingData
from handful.errors import HandfulError
from handful.heads.instant import HeadSettings, fit_head
from handful.heads.support import encode_support
from handful.methods.request import Fitted, Request, encode_pool


def fit_instant(data: TrainingData, settings: HeadSettings, request: Request) -> Fitted:
    if data.background or request.encoder == "bilstm" or request.word_vectors:
        raise HandfulError(
            "Background, the bilstm encoder and word vectors all need training, and the instant "
            "method trains nothing. Leave them out, or choose --method cat2vec."
        )
    encoder = request.kept(request.open_encoder(request.encoder))
    support = encode_support(encoder, data.examples)
    pool = encode_pool(encoder, data, request.seed)
    return Fitted(encoder, fit_head(support, pool, settings), pool)
