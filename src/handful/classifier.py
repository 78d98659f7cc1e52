"""The scikit-learn estimator of Handful."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from handful.actions.summary import Summary, summarise_texts
from handful.actions.teaching import with_teacher
from handful.core.answers import AnswerKind, agree
from handful.core.arrays import Floats
from handful.core.audit import Audit
from handful.core.balance import AskedBalance
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, counted
from handful.core.labels import Label, as_label
from handful.core.machine import limited_to
from handful.core.model import Predictor
from handful.core.non_answers import Overrules
from handful.core.notices import warn
from handful.core.predictions import Prediction, PredictOptions
from handful.core.preparation import Preparation
from handful.deploy.compression import compress
from handful.encoders.cache import embedding
from handful.insight.counting.counts import Counts
from handful.learning.calibrate import Calibrated, calibrate_model
from handful.learning.checkpoints import frozen_encoder
from handful.learning.comparison import Comparison, compare_models
from handful.learning.evaluate import evaluate_model
from handful.learning.fit import fit_model
from handful.learning.load import load_model
from handful.learning.options import FitOptions
from handful.learning.predict import predictions, probabilities
from handful.learning.report import write_report
from handful.learning.suggest import first_rows, next_rows
from handful.learning.update import Change, saved_settings, update_model
from handful.storage.folder import save_model
from handful.storage.withholding import without_examples
from handful.tables.frame_inputs import Frames
from handful.tables.inputs import (
    as_aliases,
    as_answers_of,
    as_columns,
    as_labels,
    as_names,
    as_renames,
    with_audit_of,
)
from handful.tables.names import name_tuple
from handful.teacher.options import TeacherOptions


class Classifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Labels texts, given a few examples of each label.

    Parameters
    ----------
    method : the way of fitting, as in `handful fit --method`.
    encoder : "default", "fast", "best", "multilingual", a hub name, or the folder of an encoder or
        of a model. A tuned method also takes "bilstm".
    prefix : what goes before each text, in the place of the encoder's own prompt.
    multi_label : whether a text may have several labels. `y` then holds a list for each text.
    tones : whether each of several labels has a tone. An entry of `y` is then a mapping such as
        {"staff": "positive"}, or a list such as ["staff (positive)", "noise"].
    clean : "email" drops HTML, quoted replies and signatures before a text is encoded.
    window : read texts in overlapping windows of this many words, for a method that cuts them.
    context_column : one or more columns that the model may use beside the text, such as a rating.
        `X` is then a data frame or a list of dicts.
    text_column : the column or columns of such an `X` that hold the text, if that is not plain.
    non_answer, real_answer : texts that say nothing and get no label, and texts that are answers
        although they seem to be none. Each is one text or a list.
    preset : "default", or "paper" for a tuned method as it was published.
    word_vectors : a word2vec, GloVe or fastText file for the "bilstm" encoder.
    pretrained : a folder that `pretrain` wrote. It brings its own method, encoder and settings.
    other : the catch-all label, which also receives the texts that fit no other.
    balance : how common each label is. "learn" estimates it, "equal" favours no label, and a
        mapping such as {"spam": 0.1} states it.
    device : "auto" trains on CUDA if there is one and predicts on the CPU. "cpu", "cuda", "cuda:1"
        and "mps" do both there.
    precision : "auto" is "int8" where the encoder bears it, and else "float32".
    threads : the most cores to use. None uses all that the process may.
    settings : changes to the method's settings, as in `--set`.
    random_state : the seed. None is the same as 0, so that every fit can be repeated.
    label_names : the names of labels that are codes: a mapping, or a list for 0, 1, 2 and so on.
        Voting, stacking and `cross_val_predict` turn labels into such codes, in sorted order.
    cache : True shares vectors with the command, through its cache. A folder names another cache.

    Attributes
    ----------
    classes_ : the labels, sorted, in the order of the columns of `predict_proba`.
    balance_ : each label's share, as learned or stated, or None if the method has none.
    estimate_ : the `Estimate` of its accuracy, or None if there is too little to go on.
    agreement_ : after `compress`, the share of held-out texts that get the teacher's answer.
    comparison_ : after `partial_fit`, the old model's accuracy and the new one's, where known.
    calibration_ : after `calibrate`, the precision at each share of rows answered.
    """

    agreement_: float
    calibration_: Calibrated
    comparison_: Comparison | None = None

    def __init__(
        self,
        method: str = "instant",
        *,
        encoder: str | PathLike[str] = "default",
        multi_label: bool = False,
        clean: str | None = None,
        window: int | None = None,
        preset: str = "default",
        word_vectors: str | PathLike[str] | None = None,
        pretrained: str | PathLike[str] | None = None,
        other: Label | None = None,
        device: str = "auto",
        precision: str = "auto",
        threads: int | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | None = 0,
        cache: bool | str | PathLike[str] = False,
        label_names: Mapping[Any, str] | Sequence[str] | None = None,
        prefix: str | None = None,
        balance: AskedBalance = "learn",
        context_column: str | Sequence[str] | None = None,
        text_column: str | Sequence[str] | None = None,
        non_answer: str | Sequence[str] | None = None,
        real_answer: str | Sequence[str] | None = None,
        tones: bool = False,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.multi_label = multi_label
        self.clean = clean
        self.window = window
        self.preset = preset
        self.word_vectors = word_vectors
        self.pretrained = pretrained
        self.other = other
        self.device = device
        self.precision = precision
        self.threads = threads
        self.settings = settings
        self.random_state = random_state
        self.cache = cache
        self.label_names = label_names
        self.prefix = prefix
        self.balance = balance
        self.context_column = context_column
        self.text_column = text_column
        self.non_answer = non_answer
        self.real_answer = real_answer
        self.tones = tones

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabelled: Any = None,
        descriptions: Mapping[Any, str] | None = None,
        background: Any = None,
        labels: Any = (),
        teacher: str | None = None,
        teacher_url: str | None = None,
        teacher_options: Mapping[str, Any] | None = None,
        teacher_column: Any = None,
        budget: int | None = None,
    ) -> Self:
        """Learn from texts `X` with labels `y`, or from a mapping `X` of each label to its texts.

        A text whose label is None or NaN joins `unlabelled`, the texts like those to be predicted.
        `descriptions` maps labels to a sentence each; a described label needs no example.
        Nor do those in `labels`: `fit(texts, labels=["billing", "delivery"])` learns from names.
        `background` is labelled data of another task, for a tuned method: a pair (texts, labels),
        or a mapping of each label to its texts. Its labels are never predicted.
        `teacher` names a language model at `teacher_url`, to ask about up to `budget` unlabelled
        texts, with the fields of `teacher_options` in each request. Or `teacher_column` holds
        another model's answer for each text of `X`.
        """
        kind = AnswerKind.of(self.multi_label, self.tones)
        has_only_pool = isinstance(X, list | tuple) and not X and unlabelled is not None
        frames = self._unfitted_frames.fitted_to(unlabelled if has_only_pool else X)
        dataset = frames.training(X, y, kind, unlabelled, descriptions, background, labels)
        overrules = Overrules.asked(name_tuple(self.non_answer), name_tuple(self.real_answer))
        dataset = replace(dataset, aliases=self._aliases(), overrules=overrules)
        preparation = Preparation(
            frames.text_columns,
            self.clean,
            self.window,
            context_columns=frames.context_columns,
            question_column=frames.question_column,
        )
        cells = None if teacher_column is None else as_answers_of(dataset.texts, teacher_column)
        column = "" if cells is None else "teacher_column"
        teaching = TeacherOptions(
            teacher or "", teacher_url or "", column, budget, request=teacher_options or {}
        )
        options, embed = self._options(), self._embed()
        with limited_to(self.threads):
            if teaching:
                dataset = with_teacher(dataset, teaching, cells, options, preparation, embed)
            return self._adopt(fit_model(dataset, options, preparation, embed))

    def partial_fit(
        self,
        X: Any = (),
        y: Any = None,
        classes: Any = None,
        *,
        remove: Any = None,
        rename: Mapping[Any, Any] | None = None,
        unlabelled: Any = None,
        descriptions: Mapping[Any, str] | None = None,
        background: Any = None,
        labels: Any = (),
        test: Any = None,
    ) -> Self:
        """Remove and rename labels, add examples, and fit again. Unfitted, it is `fit`.

        A known text takes its new label. Renaming a label to another one merges them. `classes`
        is accepted for scikit-learn's sake and not used: new labels may come at any time.
        The method and its settings stay the model's own. `test` is a pair (X, y) of other rows,
        on which `comparison_` then compares the old model with the new. `restore` goes back.
        """
        removed = [] if remove is None else as_names(remove, "remove")
        if not hasattr(self, "classes_") and not (removed or rename):
            return self.fit(
                X,
                y,
                unlabelled=unlabelled,
                descriptions=descriptions,
                background=background,
                labels=labels,
            )
        model = self._require_model().last
        if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
            raise HandfulError("test is not a pair. Pass (X, y).")
        added = self._frames.training(
            X, y, self._kind, unlabelled, descriptions, background, labels
        )
        change = Change(
            replace(added, aliases=self._aliases()),
            remove=removed,
            rename=as_renames(rename or {}),
            other=as_label(self.other) if self.other != self._fitted_other else None,
            balance=self.balance if self.balance != self._fitted_balance else None,
        )
        # After `load`, `encoder` is the model's own folder, which is not where its tuning started.
        # So it counts only if the user has changed it.
        moved = model.recipe.tuned and self.encoder != self._fitted_from
        start = str(self.encoder) if moved else None
        with limited_to(self.threads):
            test_rows = None if test is None else self._dataset(*test)
            new = update_model(self._model, change, self.device, start, self._embed())
            comparison = compare_models(model, new, test_rows, new.reusing(self._embed()))
        previous = {name: value for name, value in vars(self).items() if name != "_previous"}
        # These parameters name labels, which may have been renamed or removed.
        self.other, self.balance = new.catch_all, new.asked_balance
        self._adopt(new)
        self.comparison_, self._previous = comparison, previous
        return self

    def restore(self) -> Self:
        """Go back to the model before the last `partial_fit`."""
        if "_previous" not in vars(self):
            raise HandfulError(
                "There is no earlier model, which only `partial_fit` leaves. For one that the "
                "command updated, load its folder that ends in .previous."
            )
        self.__dict__ = dict(self._previous)
        return self

    def predict(self, X: Any) -> Any:
        """Return an array with the most probable label of each text.

        A text that says nothing gets the commonest label and a warning, since scikit-learn expects
        a label. `predict_details` gives it none.

        With several labels a row, return a list of labels for each text, the most probable first.
        """
        if self._kind.is_single:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        scores, labels = self.predict_proba(X), self._model.labels
        orders = np.argsort(-scores, kind="stable")
        rows = zip(orders, self._model.last.head.rule.chosen(scores), strict=True)
        return [[labels[at] for at in order[: chosen.sum()]] for order, chosen in rows]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of labelled texts whose label, or whole set of labels, is right."""
        answers, truth = self.predict(X), as_labels(y, self._kind)
        if len(answers) != len(truth) or all(label is None for label in truth):
            raise HandfulError("y must have an entry for each text, and at least one label.")
        right = [*map(agree, map(self._kind.read, answers), truth)]
        weights = np.array([label is not None for label in truth], dtype=float)
        if sample_weight is not None:
            if len(sample_weight) != len(truth):
                raise HandfulError("sample_weight must have an entry for each text.")
            weights *= np.asarray(sample_weight)
            if not weights.sum():
                raise HandfulError("sample_weight must give some weight to a labelled text.")
        return float(np.average(right, weights=weights))

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities [texts, labels].

        With several labels a row, each label has a probability of its own, and they need not sum to
        1.
        """
        model, rows = self._require_model(), self._dataset(X)
        if self._kind.is_single:
            blank = int((~model.last.answers(rows.texts, rows.contexts)).sum())
            if blank:
                warn(
                    f"{counted(blank, 'text')} said nothing, and got the class balance as "
                    "probabilities. `predict_details` gives such a text no label."
                )
        with limited_to(self.threads):
            return probabilities(model, rows.texts, self._embed(), rows.contexts)

    def transform(self, X: Any) -> Floats:
        """Return the unit vectors [texts, dimensions] that the model compares."""
        with limited_to(self.threads):
            return self._require_model().last.vectors(self._dataset(X).texts, self._embed())

    def predict_details(
        self,
        X: Any,
        top_k: int = 1,
        *,
        abstain: bool = False,
        min_confidence: float = 0.0,
        explain: bool = False,
    ) -> list[Prediction]:
        """Return a `Prediction` for each text, with `top_k - 1` alternatives.

        `abstain` refuses the texts that fit no label, and `min_confidence` the doubtful ones.
        """
        rows, options = self._dataset(X), PredictOptions(top_k, abstain, min_confidence, explain)
        with limited_to(self.threads):
            model, embed = self._model, self._embed()
            return list(
                predictions(model, rows.texts, len(rows.ids), options, embed, rows.contexts)
            )

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """Return the figures of `handful evaluate --json`."""
        model = self._require_model()
        with limited_to(self.threads):
            return asdict(evaluate_model(model, self._dataset(X, y), self._embed()))

    def count(
        self,
        X: Any,
        y: Any = None,
        *,
        audit: Audit | None = None,
        by: Any = None,
        weight: Any = None,
        per: str | None = None,
        day_first: bool | None = None,
    ) -> Counts:
        """Count the texts `X` that have each label. `y` holds a person's label for each, or None.

        With an `audit` whose sample `y` labels, the counts are corrected for the model's mistakes
        and have intervals. `by` gives each text a group, or a date, which is grouped `per` day,
        week, month, quarter or year. `weight` gives each text a survey weight.
        """
        columns = {name: x for name, x in (("group", by), ("weight", weight)) if x is not None}
        return self.summary(X, y, audit=audit, columns=columns).count(
            None if by is None else "group",
            weight=None if weight is None else "weight",
            per=None if by is None else per,
            day_first=day_first,
        )

    def summary(
        self, X: Any, y: Any = None, *, audit: Audit | None = None, columns: Any = None
    ) -> Summary:
        """Score the texts once, for counts and findings by any of `columns`, a data frame."""
        dataset = with_audit_of(self._dataset(X, y), audit, "audit")
        table = as_columns({} if columns is None else columns, len(dataset.ids))
        model = self._require_model()
        return summarise_texts(model, dataset, table, self._embed(), self.device, self.threads)

    def calibrate(
        self, X: Any, y: Any = None, *, target_precision: float, each_label: bool = False
    ) -> Self:
        """Set the confidence and a threshold on a labelled random sample that it has not learned.

        From then on, `predict_details` abstains below the threshold. `predict` still gives the
        likeliest label, as scikit-learn's tools expect. With `each_label`, every label reaches the
        target, by a threshold of its own.
        """
        sample = self._dataset(X, y)
        with limited_to(self.threads):
            model, embed = self._require_model(), self._embed()
            model, calibration = calibrate_model(model, sample, target_precision, embed, each_label)
        self._adopt(model)
        self.calibration_ = calibration
        return self

    def report(
        self, path: str | PathLike[str], X: Any = None, y: Any = None, *, unlabelled: Any = ()
    ) -> None:
        """Write a web page of what to trust and what to fix. `X` and `y` are test rows."""
        model = self._require_model()
        test = None if X is None else self._dataset(X, y)
        with limited_to(self.threads):
            write_report(
                model, Path(path), test, self._frames.texts(unlabelled, "unlabelled"), self._embed()
            )

    def suggest(self, X: Any, n: int = 20) -> list[int]:
        """Return the indices in `X` of the texts most worth labelling next. It needs no fit."""
        options, embed = self._options(), self._embed()
        with limited_to(self.threads):
            if hasattr(self, "classes_"):
                rows = self._dataset(X)
                return next_rows(self._model, rows.texts, n, options.seed, (), embed, rows.contexts)
            texts = self._unfitted_frames.texts(X)
            encoder = frozen_encoder(options, texts, embed)
            return first_rows(encoder, texts, n, options.seed, (), embed)

    def compress(self, X: Any, *, cascade: bool = False) -> Self:
        """Return a far faster classifier, which this one teaches on the unlabelled texts `X`.

        With `cascade`, it keeps this one, and passes it the texts that it doubts.
        """
        with limited_to(self.threads):
            compressed = compress(
                self._require_model(), self._frames.texts(X), cascade, self._embed()
            )
        student = copy(self)._adopt(compressed.model)
        student.agreement_ = compressed.agreement
        return student

    def export(self, path: str | PathLike[str]) -> None:
        """Write a folder with one ONNX graph, the tokenizer and the labels."""
        from handful.deploy.export import export

        export(self._require_model(), Path(path))

    def save(self, path: str | PathLike[str], *, examples: bool = True) -> None:
        """Write a folder that is complete in itself. Only an earlier model is ever replaced.

        Without its `examples` it holds none of your texts, and cannot be updated or reported on.
        """
        model = self._require_model()
        save_model(model if examples else without_examples(model), Path(path))

    @classmethod
    def load(
        cls, path: str | PathLike[str], *, device: str = "auto", threads: int | None = None
    ) -> Self:
        """Open a saved model. `fit` on the result starts from the encoder in that folder."""
        with limited_to(threads):
            saved = load_model(Path(path), device)
        return cls._from_model(saved, str(Path(path).resolve()), device, threads)

    @classmethod
    def _from_model(
        cls, saved: Predictor, encoder: str, device: str = "auto", threads: int | None = None
    ) -> Self:
        """Return a fitted estimator whose parameters are those of a saved model."""
        model = saved.first
        recipe = model.recipe
        loaded = cls(
            recipe.method,
            encoder=encoder,
            settings=saved_settings(recipe),
            random_state=recipe.seed,
            multi_label=not model.examples.kind.is_single,
            tones=model.examples.kind.has_tones,
            clean=model.preparation.clean,
            window=model.preparation.window,
            context_column=[*model.preparation.context_columns] or None,
            other=model.catch_all,
            balance=model.asked_balance,
            label_names=dict(model.examples.aliases) or None,
            precision=model.encoder.checkpoint.config.precision,
            device=device,
            threads=threads,
        )
        return loaded._adopt(saved)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def _options(self) -> FitOptions:
        options = FitOptions.from_python(
            self.method,
            self.encoder,
            self.settings,
            self.random_state,
            self.preset,
            self.word_vectors,
            self.device,
            self.pretrained,
        )
        return replace(
            options,
            precision=self.precision,
            other=as_label(self.other),
            prefix=self.prefix,
            balance=self.balance,
        )

    def _embed(self) -> Embed:
        return embedding(self.cache)

    def _aliases(self) -> dict[Label, str]:
        return {} if self.label_names is None else as_aliases(self.label_names)

    @property
    def _unfitted_frames(self) -> Frames:
        return Frames(name_tuple(self.context_column), name_tuple(self.text_column))

    @property
    def _frames(self) -> Frames:
        """Return the reader of `X`, with the columns that the fitted model uses."""
        preparation = self._require_model().last.preparation
        return Frames(
            preparation.context_columns, name_tuple(self.text_column), preparation.text_columns
        )

    def _dataset(self, X: Any, y: Any = None) -> Dataset:
        return self._frames.dataset(X, y, self._kind)

    @property
    def _kind(self) -> AnswerKind:
        return self._require_model().last.examples.kind

    def _adopt(self, model: Predictor) -> Self:
        """Take a model as this estimator's, and set the fitted attributes from it."""
        self._model = model
        # `partial_fit` compares these with the parameters, to see which the user has changed.
        self._fitted_from, self._fitted_other = self.encoder, self.other
        self._fitted_balance = copy(self.balance)
        self.estimate_ = model.first.head.estimate
        balance = model.last.head.balance
        self.balance_ = dict(zip(model.labels, balance.shares, strict=True)) if balance else None
        for name in ("agreement_", "calibration_", "comparison_", "_previous"):
            self.__dict__.pop(name, None)
        # As objects, strings come back as `str` and keep trailing characters that NumPy would drop.
        textual = isinstance(model.labels[0], str)
        self.classes_: NDArray[Any] = np.array(model.labels, dtype=object if textual else None)
        return self

    def _require_model(self) -> Predictor:
        check_is_fitted(self)
        return self._model
