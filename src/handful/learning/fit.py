"""Fitting a model with any method: settle the encoder, embed each text once, and fit the head."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.arrays import Floats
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
from handful.learning.reading import FitTexts, read_for_fit, read_with_states
from handful.methods.method import Method, Prepared, Runtime
from handful.methods.registry import MULTI_LABEL, find_method, plugin_of
from handful.storage.pretrained import load_pretrained
from handful.tables.names import name_key

_CONFIDENCE_SAMPLE = 500  # how many unlabelled texts the estimate of accuracy is checked against


@dataclass(frozen=True)
class FitPlan:
    """A method with its settings and its starting encoder: all that a fit needs but the data."""

    method: Method
    settings: Any
    start: Checkpoint
    recipe: Recipe
    options: FitOptions
    encoder: Encoder | None = None  # the encoder of `start`, if it is open already
    pool: Pool = field(default_factory=Pool)  # that encoder's vectors of earlier unlabelled texts
    pool_facts: PoolFacts = field(default_factory=PoolFacts)
    focus: Focus | None = None  # an earlier fit's, if it is to be kept
    warm_start: WarmStart = None


def fit_model(
    dataset: Dataset,
    options: FitOptions,
    preparation: Preparation | None = None,
    embed: Embed = embed_uncached,
) -> Model:
    """Plan and fit a model, and warn if the dataset's unlabelled texts were not used."""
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
        _require_no_clash(data, options, recipe.method)
        _require_capable(recipe.method, data, options)
        method = find_method(recipe.method)
        return FitPlan(method, pretrained.learner, pretrained.encoder, recipe, options)
    # The settings are checked now, so that a mistake in them is named before any download.
    options.settings()
    _require_capable(options.method, data, options)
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
    """Fit a model by the plan. Every model is made here."""
    capabilities, kind = plan.method.capabilities, given.examples.kind
    preparation = preparation.without_opening_of({*given.examples.texts})
    if capabilities.passages:
        preparation = preparation.with_reading_for(given.texts, kind)
    data = given.prepared(preparation)
    weighs_hints = capabilities.hints and kind.is_single
    if not weighs_hints:
        data = replace(data, examples=data.examples.with_hints_as_examples())
    if not capabilities.names:
        data = replace(data, examples=data.examples.described_by_name())

    prepared, encoder = _prepare_encoder(plan, data, embed)
    overrules = preparation.overrules | data.overrules
    overrules, embed = find_non_answers(data, overrules, encoder, embed)
    preparation = replace(preparation, overrules=overrules)
    texts = _read_texts(plan, prepared, encoder, data, preparation, embed)
    head_input = _head_input(plan, encoder, data, texts, preparation, embed)
    head = replace(
        prepared.fit(head_input),
        non_answers=NonAnswers.of(given.examples, preparation),
        english_only=is_english_only(encoder.checkpoint, data.examples.texts),
    )
    is_full_fit = plan.warm_start is None
    if is_full_fit and not head.english_only and reads_only_english(encoder.checkpoint):
        warn(
            f"Many of the examples are not in English, and {encoder.checkpoint.config.name} reads "
            f"only English. Fit with {option('encoder', 'multilingual')}."
        )
    if data.examples.contexts and not head.context and plan.recipe.method != FitOptions.method:
        warn(
            f"The {plan.recipe.method} method reads the texts alone, and ignores "
            f"{listed(preparation.context_columns)}. To use context columns, choose "
            f"{option('method', 'instant')}."
        )
    if given.examples.hints and not weighs_hints:
        # The teacher's answers became examples, so the estimate would measure agreement with it.
        head = replace(head, estimate=None)

    model = Model(
        encoder,
        head,
        given.examples,
        plan.recipe,
        preparation,
        embedded=replace(texts.embedded, tokens=()),
        pool=texts.pool.embedded,
        pool_facts=head_input.pool_facts,
        pool_passages=texts.pool.cut_passages,
        focus=texts.focus,
    )
    if not model.pool or not data.unlabelled:
        return model
    return drop_unreliable_estimate(model, _unlabelled_confidences(model, given, embed))


def _prepare_encoder(plan: FitPlan, data: TrainingData, embed: Embed) -> tuple[Prepared, Encoder]:
    """Let the method settle its encoder, which may mean training it, and open the result."""
    options = plan.options

    def open_encoder(checkpoint: Checkpoint) -> Encoder:
        if plan.encoder is not None and checkpoint is plan.start:
            return plan.encoder
        return encoder_for_fit(checkpoint, options.precision, options.device, embed)

    def embed_with(checkpoint: Checkpoint, texts: Sequence[str]) -> Embedded:
        return embed(open_encoder(checkpoint), texts)

    runtime = Runtime(options.seed, options.device, embed_with)
    prepared = plan.method.prepare(data, plan.start, plan.settings, runtime)
    return prepared, open_encoder(prepared.checkpoint)


def _read_texts(
    plan: FitPlan,
    prepared: Prepared,
    encoder: Encoder,
    data: TrainingData,
    preparation: Preparation,
    embed: Embed,
) -> FitTexts:
    """Embed the examples and any pool, and report the examples that cannot be read properly."""
    examples, config = data.examples, encoder.checkpoint.config
    if prepared.needs_states:
        texts = read_with_states(encoder, examples)
    else:
        # The plan's pool and focus are vectors of its own encoder, and of no use to another.
        is_same = encoder is plan.encoder
        earlier = plan.pool if is_same and prepared.uses_pool else Pool()
        focus = plan.focus if is_same else None
        unlabelled = []
        if prepared.uses_pool:
            unlabelled = [t for t in data.unlabelled if not preparation.overrules.sets_aside(t)]
        texts = read_for_fit(encoder, preparation, examples, unlabelled, earlier, focus, embed)
    _require_distinct(examples, texts.embedded)
    warn_of_cut_texts(texts.embedded.of(examples.texts).cut, config, preparation, "example")
    if plan.method.capabilities.episodic:
        warn_of_entities(sum(is_marked(t) != config.reads_entities for t in examples.texts), config)
    return texts


def _head_input(
    plan: FitPlan,
    encoder: Encoder,
    data: TrainingData,
    texts: FitTexts,
    preparation: Preparation,
    embed: Embed,
) -> HeadInput:
    capabilities, examples, pool = plan.method.capabilities, data.examples, texts.pool.embedded
    facts = plan.pool_facts.updated(pool, data.unlabelled, data.contexts) if pool else PoolFacts()
    uses_knowledge = capabilities.knowledge and (examples.kind.is_single or examples.kind.has_tones)
    column_names = NO_TEXTS
    if examples.kind.has_tones and len(preparation.text_columns) > 1:
        column_names = embed(encoder, [name_key(name) for name in preparation.text_columns])
    return HeadInput(
        examples,
        texts.embedded,
        pool,
        texts.count_grams,
        other=examples.catch_all(plan.options.other),
        balance=fixed_balance(plan.options.balance, examples),
        warm_start=plan.warm_start,
        pool_facts=facts,
        knowledge=knowledge_for(encoder) if uses_knowledge else None,
        overrules=preparation.overrules,
        passages=texts.passages if capabilities.passages else None,
        passage_texts=texts.passage_texts,
        pool_passages=texts.pool.passages if pool else None,
        column_names=column_names,
    )


def _unlabelled_confidences(model: Model, data: TrainingData, embed: Embed) -> Floats:
    """Return the model's confidence in a sample of the unlabelled texts."""
    sample = pool_texts(sorted(data.unlabelled, key=text_key), _CONFIDENCE_SAMPLE)
    contexts = [data.contexts.get(text, [()])[0] for text in sample]
    probabilities = model.scores(sample, model.reusing(embed), contexts).probabilities
    return model.head.rule.confidences(probabilities)


def _require_distinct(examples: Examples, embedded: Embedded) -> None:
    """Refuse examples of several labels that all have the same vector."""
    texts = [*examples.texts, *examples.untagged, *examples.descriptions.values()]
    views = embedded.of(texts).views
    if len(set(examples.targets)) > 1 and np.ptp(views, axis=0).max() < 1e-5:
        raise HandfulError(
            f"To the encoder, the examples are all alike: {quoted(examples.texts[0])}. Give texts "
            "that differ within the part that it reads, after any cleaning."
        )


def _require_capable(name: str, data: TrainingData, options: FitOptions) -> None:
    """Refuse data or options that the named method cannot use."""
    capabilities = find_method(name).capabilities
    if not data.examples.kind.is_single and not capabilities.several_labels:
        raise HandfulError(
            f"Only {listed(MULTI_LABEL)} can give several labels to a row. Choose one of those."
        )
    if data.examples.kind.has_tones and not capabilities.passages:
        raise HandfulError(
            f"Only instant gives tones. Leave out {option('method')}, or {option('tones', True)}."
        )
    if options.balance != FitOptions.balance and not capabilities.balance:
        raise HandfulError(
            f"The {name} method takes no class balance. Leave out {option('balance')}, or choose "
            f"{option('method', 'instant')}."
        )
    if capabilities.episodic and options.pretrained is None:
        raise HandfulError(
            f"{name} must first be meta-trained on other labels. Run `pretrain` with "
            f"{option('method', name)}, and then fit with {option('pretrained', 'DIR')}."
        )
    over_words = options.encoder in OVER_WORDS or options.word_vectors
    lacks_background = data.background and not capabilities.background
    if lacks_background or (over_words and not capabilities.trains_encoder):
        raise HandfulError(
            f"Background and the encoders over word vectors need training, and the {name} method "
            f"trains nothing. Leave them out, or choose {option('method', 'cat2vec')}."
        )
    if capabilities.trains_encoder:
        require_extra("train", f"The method {name}", "torch", "transformers")


def _require_no_clash(data: TrainingData, options: FitOptions, method: str) -> None:
    """Refuse options that a pretrained folder has settled already."""
    clashes = {
        "method": options.method not in (FitOptions.method, method),
        "encoder": options.encoder != FitOptions.encoder,
        "preset": options.preset != FitOptions.preset,
        "settings": options.changes,
        "word_vectors": options.word_vectors,
        "prefix": options.prefix is not None,
        "background": data.background,
    }
    if clashing := [option(name) for name, clash in clashes.items() if clash]:
        raise HandfulError(
            f"{options.pretrained} was pretrained as {method}, and brings its own encoder and "
            f"settings. Leave out {listed(clashing)}."
        )
