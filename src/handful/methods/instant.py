"""The default method: a frozen encoder and the instant head."""

from handful.data.examples import TrainingData
from handful.heads.instant import HeadSettings, fit_head
from handful.heads.support import encode_support
from handful.methods.request import Fitted, Request, encode_pool


def fit_instant(data: TrainingData, settings: HeadSettings, request: Request) -> Fitted:
    encoder = request.open_encoder(request.encoder)
    support = encode_support(encoder, data.examples)
    pool = encode_pool(encoder, data, request.seed)
    return Fitted(encoder, fit_head(support, pool, settings), pool)
