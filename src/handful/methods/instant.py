"""The default method: a frozen encoder and the instant head."""

from collections.abc import Iterable
from dataclasses import replace

from handful.core.entities import is_marked
from handful.core.errors import HandfulError
from handful.core.examples import TrainingData
from handful.core.model import softmax
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.markers import with_markers
from handful.heads.estimate import estimate_from
from handful.heads.instant import HeadSettings, fit_head
from handful.heads.mixing import choose_mix
from handful.heads.multi_label import fit_tagger, spare_texts
from handful.heads.scope import fit_scope, held_out_cosines
from handful.heads.support import encode_support
from handful.methods.pool import encode_pool, pool_vectors
from handful.methods.request import FitOptions, Fitted
from handful.storage.folder import open_checkpoint
from handful.storage.kinds import encoder_for_fit


def fit_instant(data: TrainingData, settings: HeadSettings, request: FitOptions) -> Fitted:
    if data.background or request.encoder in ("bilstm", "words") or request.word_vectors:
        raise HandfulError(
            "Background and the encoders over word vectors need training, and the instant method "
            "trains nothing. Leave them out, or choose --method cat2vec."
        )
    examples = data.examples
    encoder = frozen_encoder(request, examples.texts)
    encoder = encoder.mixing(choose_mix(encoder, examples, settings))
    support = encode_support(encoder, examples)
    scope = fit_scope(support, settings, examples.catch_all(request.other))
    if examples.multi_label:
        tagger = fit_tagger(encoder, examples, settings, spare_texts(examples))
        return Fitted(encoder, tagger.scorer, scope, tagger.estimate, threshold=tagger.threshold)
    pool = encode_pool(encoder, data, request)
    scorer, held_out = fit_head(support, pool_vectors(encoder, pool), settings, request.for_pool)
    if scope.other is not None:
        nearness = held_out_cosines(support, settings, scope.other).scores.max(axis=1)
        held_out = replace(held_out, scores=scope.with_other(softmax(held_out.scores), nearness))
    return Fitted(encoder, scorer, scope, estimate_from(held_out.right), pool)


def frozen_encoder(request: FitOptions, texts: Iterable[str] = ()) -> NetworkEncoder:
    """It reads each text once, however often it is asked."""
    encoder, relations = request.frozen, any(map(is_marked, texts))
    if encoder is None or (relations and not encoder.reads_entities):
        checkpoint = encoder.checkpoint if encoder else open_checkpoint(request.encoder)
        if relations:
            checkpoint = with_markers(checkpoint, pool_entities=True)
        encoder = encoder_for_fit(checkpoint, request.precision, request.device)
    return encoder.growing().mixing(())
