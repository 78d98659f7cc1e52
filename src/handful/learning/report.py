"""Gathering what a model's report shows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from handful.core.answers import Answer
from handful.core.atomic import replacing_file, require_writable
from handful.core.balance import fixed_balance
from handful.core.dataset import Dataset
from handful.core.embedded import NO_TEXTS, Embed, Encoder, embed_uncached
from handful.core.errors import HandfulError
from handful.core.examples import TrainingData
from handful.core.grams import count_grams
from handful.core.model import Model, Predictor
from handful.core.non_answers import says_nothing
from handful.core.notices import warn
from handful.heads.head_input import HeadInput
from handful.heads.learner import Learner
from handful.heads.settings import HeadSettings
from handful.heads.silent_labels import select_labels, topics_of, with_topics_only
from handful.insight.diagnostics import Diagnostics
from handful.insight.model_report import report_page
from handful.insight.proposals import FEWEST_TEXTS
from handful.insight.topics import Group
from handful.learning.checkpoints import OVER_WORDS, frozen_encoder
from handful.learning.discover import discover_groups
from handful.learning.evaluate import evaluate_model
from handful.learning.options import FitOptions
from handful.learning.update import saved_settings


def write_report(
    saved: Predictor,
    path: Path,
    test: Dataset | None = None,
    unlabelled: Sequence[str] = (),
    embed: Embed = embed_uncached,
) -> None:
    """Write the web page of a model's faults, with figures on `test` and any uncovered groups."""
    require_writable(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise HandfulError(f"A report is a web page, so {path} will not do. End its name in .html.")
    model, embed = saved.last, saved.last.reusing(embed)
    diagnostics = diagnostics_of(model, embed)
    figures = evaluate_model(saved, test, embed) if test else None
    examples, first_pieces = model.examples, model.preparation.first_pieces
    texts = sorted({text for text in unlabelled if not says_nothing(text)} - {*examples.texts})
    answers = (examples.answer_of([at]) for at in examples.targets)
    known = [*zip(first_pieces(examples.texts), answers, strict=True)]
    descriptions = examples.described_by_name().descriptions
    known += [(text, Answer((label,))) for label, text in descriptions.items()]
    groups: Sequence[Group] = ()
    if len(texts) >= FEWEST_TEXTS:
        groups = discover_groups(
            diagnostics.encoder, first_pieces(texts), known, embed=embed
        ).groups
    page = report_page(saved.first, diagnostics, figures, len(texts), groups)
    with replacing_file(path) as draft:
        draft.write_text(page, encoding="utf-8")


def is_report(path: Path) -> bool:
    with path.open("rb") as page:
        return b"<title>Handful report</title>" in page.read(2000)


def diagnostics_of(model: Model, embed: Embed = embed_uncached) -> Diagnostics:
    """Return the model's examples as an encoder sees them that was not trained on them."""
    model.examples.require_texts("A report")
    hints = TrainingData(model.examples).prepared(model.preparation).examples.hints
    firsts = tuple(model.preparation.first_pieces(model.examples.texts))
    examples = replace(model.examples, texts=firsts, hints=hints)
    encoder = _encoder_before_tuning(model, embed)
    embedded = model.reusing(embed)(encoder, examples.all_texts())
    head, settings, pool = model.head, HeadSettings(), NO_TEXTS
    if encoder is model.encoder and model.recipe.method == "instant":
        settings, pool = HeadSettings(**saved_settings(model.recipe)), model.pool
    balance = fixed_balance(model.asked_balance, examples)
    grams = partial(count_grams, encoder)
    given = HeadInput(examples, embedded, pool, grams, head.scope.other, balance)
    written = select_labels(model.examples, topics_of(given))
    return Diagnostics(written, with_topics_only(given), Learner(settings), encoder)


def _encoder_before_tuning(model: Model, embed: Embed) -> Encoder:
    """Return the frozen encoder that a tuned or compressed model started from, or else its own.

    A tuned encoder has learned even the wrong labels, so it would find nothing to correct.
    """
    recipe, is_compressed = model.recipe, model.encoder.checkpoint.is_compressed
    if not is_compressed and not recipe.tuned:
        return model.encoder
    start = "default" if recipe.encoder in OVER_WORDS else recipe.encoder
    try:
        return frozen_encoder(FitOptions(encoder=start), model.examples.texts, embed)
    except HandfulError as error:
        if is_compressed:
            raise
        warn(f"{error.message} The tuned encoder is used instead, and will overlook some faults.")
        return model.encoder
