"""From examples to a model, whatever the method: settle the encoder, embed once, fit the head."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.balance import fixed_balance
from handful.core.checkpoint import Checkpoint
from handful.core.dataset import Dataset
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder, embed_uncached, text_key
from handful.core.entities import is_marked
from handful.core.errors import HandfulError, listed, option, quoted, require_extra
from handful.core.examples import Examples, TrainingData
from handful.core.language import is_english_only, reads_only_english
from handful.core.model import Model, Recipe
from handful.core.non_answer_labels import NonAnswers
from handful.core.non_answers import says_nothing
from handful.core.notices import warn
from handful.core.passages import Focus
from handful.core.pool_texts import Pool, PoolFacts, pool_texts
from handful.core.preparation import Preparation
from handful.encoders.hub import lasting_name
from handful.encoders.opening import encoder_for_fit
from handful.heads.head_input import HeadInput, WarmStart
from handful.learning.checkpoints import OVER_WORDS, starting_checkpoint
from handful.learning.estimates import drop_unreliable_estimate
from handful.learning.knowledge import knowledge_for
from handful.learning.languages import with_encoder_for, with_second_encoder
from handful.learning.non_answers import find_non_answers
from handful.learning.options import FitOptions
from handful.learning.predict import warn_of_cut_texts, warn_of_entities
from handful.learning.reading import read_for_fit, read_with_states
from handful.methods.method import Method, Runtime
from handful.methods.registry import MULTI_LABEL, find_method, plugin_of
from handful.storage.pretrained import load_pretrained
from handful.tables.names import name_key

_CONFIDENCE_SAMPLE = 500


@dataclass(frozen=True)
class FitPlan:
    """A method, and all that it starts from but the data."""

    method: Method
    settings: Any
    start: Checkpoint
    recipe: Recipe
    options: FitOptions
    encoder: Encoder | None = None  # of `start`, if that is open already
    pool: Pool = field(default_factory=Pool)  # what that encoder made of earlier unlabelled texts
    pool_facts: PoolFacts = field(default_factory=PoolFacts)
    focus: Focus | None = None  # of an earlier fit, which is kept
    warm_start: WarmStart = None


def fit_model(
    dataset: Dataset,
    options: FitOptions,
    preparation: Preparation | None = None,
    embed: Embed = embed_uncached,
) -> Model:
    """Fit with unlabelled texts that were given for the purpose, and say if they are not used."""
    data = dataset.training
    model = fit_planned(plan_fit(data, options), data, preparation or Preparation(), embed)
    warn_of_unused_pool(model, data.unlabelled)
    return model


def warn_of_unused_pool(model: Model, unlabelled: Sequence[str]) -> None:
    if not model.pool and not all(map(says_nothing, unlabelled)):
        warn(
            "The unlabelled texts were not used. Only some methods learn from them, such as "
            "instant."
        )


def plan_fit(
    data: TrainingData, options: FitOptions, opened: Mapping[str, Encoder] | None = None
) -> FitPlan:
    """Choose the method and the encoder, and refuse what they cannot do before any work.

    The default method takes its encoder from those that are `opened` already, by their names.
    """
    data.examples.catch_all(options.other)
    fixed_balance(options.balance, data.examples)
    if options.pretrained is not None:
        pretrained = load_pretrained(Path(options.pretrained))
        recipe = pretrained.recipe
        _require_nothing_else(data, options, recipe.method)
        _require_able(recipe.method, data, options)
        method = find_method(recipe.method)
        return FitPlan(method, pretrained.learner, pretrained.encoder, recipe, options)
    options.settings()  # so that a mistake in them is named before any download
    _require_able(options.method, data, options)
    options = with_encoder_for(data.texts, options)
    method, settings = find_method(options.method), options.settings()
    recipe = Recipe(
        options.method,
        options.seed,
        asdict(settings),
        lasting_name(options.encoder),
        options.word_vectors and lasting_name(options.word_vectors),
        bool(data.background),
        method.capabilities.trains_encoder,
        plugin_of(options.method),
    )
    if options.method == FitOptions.method and (encoder := (opened or {}).get(recipe.encoder)):
        return FitPlan(method, settings, encoder.checkpoint, recipe, options, encoder)
    start = with_second_encoder(starting_checkpoint(options, settings), data.texts, options)
    return FitPlan(method, settings, start, recipe, options)


def plan_instant(encoder: Encoder, options: FitOptions) -> FitPlan:
    """Plan the default method on an encoder that is open already."""
    settings = options.settings()
    recipe = Recipe(options.method, options.seed, asdict(settings), options.encoder)
    method = find_method(options.method)
    return FitPlan(method, settings, encoder.checkpoint, recipe, options, encoder)


def fit_planned(
    plan: FitPlan, given: TrainingData, preparation: Preparation, embed: Embed = embed_uncached
) -> Model:
    can, kind = plan.method.capabilities, given.examples.kind
    preparation = preparation.without_opening_of({*given.examples.texts})
    preparation = preparation.with_reading_for(given.texts, kind) if can.passages else preparation
    options, data = plan.options, given.prepared(preparation)
    weighs_hints = can.hints and kind.is_single
    if not weighs_hints:
        data = replace(data, examples=data.examples.with_hints_as_examples())
    if not can.names:
        data = replace(data, examples=data.examples.described_by_name())
    examples = data.examples

    def open_encoder(checkpoint: Checkpoint) -> Encoder:
        if plan.encoder is not None and checkpoint is plan.start:
            return plan.encoder
        return encoder_for_fit(checkpoint, options.precision, options.device, embed)

    runtime = Runtime(
        options.seed, options.device, lambda own, texts: embed(open_encoder(own), texts)
    )
    prepared = plan.method.prepare(data, plan.start, plan.settings, runtime)
    encoder = open_encoder(prepared.checkpoint)
    overrules, embed = find_non_answers(
        data, preparation.overrules | data.overrules, encoder, embed
    )
    preparation, config = replace(preparation, overrules=overrules), encoder.checkpoint.config
    if prepared.needs_states:
        read = read_with_states(encoder, examples)
    else:
        is_same = encoder is plan.encoder
        earlier = plan.pool if is_same and prepared.uses_pool else Pool()
        unlabelled = [
            t for t in data.unlabelled if prepared.uses_pool and not overrules.sets_aside(t)
        ]
        focus = plan.focus if is_same else None
        read = read_for_fit(encoder, preparation, examples, unlabelled, earlier, focus, embed)
    embedded, pool = read.embedded, read.pool.embedded
    _require_unlike(examples, embedded)
    warn_of_cut_texts(embedded.of(examples.texts).cut, config, preparation, "example")
    if can.episodic:
        warn_of_entities(sum(is_marked(t) != config.reads_entities for t in examples.texts), config)

    facts = plan.pool_facts.updated(pool, data.unlabelled, data.contexts) if pool else PoolFacts()
    uses_knowledge = can.knowledge and (kind.is_single or kind.has_tones)
    columns = preparation.text_columns if kind.has_tones and preparation.text_columns[1:] else ()
    head = prepared.fit(
        HeadInput(
            examples,
            embedded,
            pool,
            read.count_grams,
            other=examples.catch_all(options.other),
            balance=fixed_balance(options.balance, examples),
            warm_start=plan.warm_start,
            pool_facts=facts,
            knowledge=knowledge_for(encoder) if uses_knowledge else None,
            overrules=overrules,
            passages=read.passages if can.passages else None,
            passage_texts=read.passage_texts,
            pool_passages=read.pool.passages if pool else None,
            column_names=embed(encoder, [name_key(n) for n in columns]) if columns else NO_TEXTS,
        )
    )
    english_only = is_english_only(encoder.checkpoint, examples.texts)
    head = replace(
        head, non_answers=NonAnswers.of(given.examples, preparation), english_only=english_only
    )
    if plan.warm_start is None and not english_only and reads_only_english(encoder.checkpoint):
        warn(
            f"Many of the examples are not in English, and {config.name} reads only English. Fit "
            f"with {option('encoder', 'multilingual')}."
        )
    if given.examples.hints and not weighs_hints:  # held out, they would only measure agreement
        head = replace(head, estimate=None)
    embedded = replace(embedded, tokens=())
    model = Model(encoder, head, given.examples, plan.recipe, preparation, embedded, pool)
    model = replace(model, pool_facts=facts, pool_passages=read.pool.cut_passages, focus=read.focus)
    if not pool or not data.unlabelled:
        return model
    sample = pool_texts(sorted(given.unlabelled, key=text_key), _CONFIDENCE_SAMPLE)
    contexts = [given.contexts.get(text, [()])[0] for text in sample]
    probabilities = model.scores(sample, model.reusing(embed), contexts).probabilities
    return drop_unreliable_estimate(model, head.rule.confidences(probabilities))


def _require_unlike(examples: Examples, embedded: Embedded) -> None:
    texts = [*examples.texts, *examples.untagged, *examples.descriptions.values()]
    views = embedded.of(texts).views
    if len(set(examples.targets)) > 1 and np.ptp(views, axis=0).max() < 1e-5:
        raise HandfulError(
            f"To the encoder, the examples are all alike: {quoted(examples.texts[0])}. Give texts "
            "that differ within the part that it reads, after any cleaning."
        )


def _require_able(name: str, data: TrainingData, options: FitOptions) -> None:
    can = find_method(name).capabilities
    if not data.examples.kind.is_single and not can.several_labels:
        raise HandfulError(
            f"Only {listed(MULTI_LABEL)} can give several labels to a row. Choose one of those."
        )
    if data.examples.kind.has_tones and not can.passages:
        raise HandfulError(
            f"Only instant gives tones. Leave out {option('method')}, or {option('tones', True)}."
        )
    if options.balance != FitOptions.balance and not can.balance:
        raise HandfulError(
            f"The {name} method takes no class balance. Leave out {option('balance')}, or choose "
            f"{option('method', 'instant')}."
        )
    if can.episodic and options.pretrained is None:
        raise HandfulError(
            f"{name} must first be meta-trained on other labels. Run `pretrain` with "
            f"{option('method', name)}, and then fit with {option('pretrained', 'DIR')}."
        )
    over_words = options.encoder in OVER_WORDS or options.word_vectors
    if (data.background and not can.background) or (over_words and not can.trains_encoder):
        raise HandfulError(
            f"Background and the encoders over word vectors need training, and the {name} method "
            f"trains nothing. Leave them out, or choose {option('method', 'cat2vec')}."
        )
    if can.trains_encoder:
        require_extra("train", f"The method {name}", "torch", "transformers")


def _require_nothing_else(data: TrainingData, options: FitOptions, method: str) -> None:
    clashes = {
        "method": options.method not in (FitOptions.method, method),
        "encoder": options.encoder != FitOptions.encoder,
        "preset": options.preset != FitOptions.preset,
        "settings": options.changes,
        "word_vectors": options.word_vectors,
        "prefix": options.prefix is not None,
        "background": data.background,
    }
    if given := [option(name) for name, clash in clashes.items() if clash]:
        raise HandfulError(
            f"{options.pretrained} was pretrained as {method}, and brings its own encoder and "
            f"settings. Leave out {listed(given)}."
        )
