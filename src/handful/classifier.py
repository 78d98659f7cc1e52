"""The scikit-learn face of Handful."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from handful.data.examples import gather
from handful.data.inputs import as_background, as_descriptions, as_labels, as_rows, as_texts
from handful.data.labels import each_label
from handful.data.preparation import Preparation
from handful.errors import HandfulError
from handful.methods.request import Request
from handful.methods.table import fit_model
from handful.model import Floats, Model, Prediction
from handful.storage.folder import load_model, save_model


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Labels texts, given a few examples of each label.

    Parameters
    ----------
    method : the way of fitting, as in `handful fit --method`.
    encoder : "default", "multilingual", a hub name, or the folder of an encoder or of a model.
        A tuned method also takes "bilstm".
    multi_label : whether a text may have several labels. `y` then holds a list for each text.
    clean : "email" drops HTML, quoted replies and signatures before a text is encoded.
    window : read long texts whole, in windows of this many words, instead of cutting them.
    preset : "default", or "paper" for a tuned method as it was published.
    word_vectors : a word2vec, GloVe or fastText file for the "bilstm" encoder.
    pretrained : a folder that `pretrain` wrote. It brings its own method, encoder and settings.
    device : where to train: "auto" (CUDA if there is one), "cpu", "cuda", "cuda:1" or "mps".
    settings : changes to the method's settings, as in `--set`.
    random_state : the seed. None is the same as 0, so that every fit can be repeated.

    Attributes
    ----------
    classes_ : the labels, sorted, in the order of the columns of `predict_proba`.
    """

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
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.multi_label = multi_label
        self.clean = clean
        self.window = window
        self.preset = preset
        self.word_vectors = word_vectors
        self.pretrained = pretrained
        self.device = device
        self.settings = settings
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        unlabelled: Any = None,
        descriptions: Mapping[Any, str] | None = None,
        background: Any = None,
    ) -> Self:
        """Learn from texts `X` with labels `y`, or from a mapping `X` of each label to its texts.

        A text whose label is None or NaN joins `unlabelled`, the texts like those to be predicted.
        `descriptions` maps labels to a sentence each; a described label needs no example.
        `background` is labelled data of another task, for a tuned method: a pair (texts, labels),
        or a mapping of each label to its texts. Its labels are never predicted.
        """
        data = gather(
            *as_rows(X, y, self.multi_label),
            multi_label=bool(self.multi_label),
            unlabelled=() if unlabelled is None else as_texts(unlabelled, "unlabelled"),
            descriptions=None if descriptions is None else as_descriptions(descriptions),
            background=None if background is None else as_background(background),
        )
        request = Request.from_python(
            self.method,
            self.encoder,
            self.settings,
            self.random_state,
            self.preset,
            self.word_vectors,
            self.device,
            self.pretrained,
        )
        return self._adopt(fit_model(data, request, Preparation((), self.clean, self.window)))

    def predict(self, X: Any) -> Any:
        """An array with the most probable label of each text, blank ones included.

        With several labels a row: a list with a list for each text, the most probable label first.
        """
        if self._fitted().threshold is not None:
            return [answer.label or [] for answer in self.predict_details(X)]
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled texts whose label, or whole set of labels, is right."""
        multi_label = self._fitted().examples.multi_label
        answers, truth = self.predict(X), as_labels(y, multi_label)
        if len(answers) != len(truth) or all(label is None for label in truth):
            raise HandfulError("y must have an entry for each text, and at least one label.")
        right = [
            set(answer if multi_label else [answer]) == set(each_label(label))
            for answer, label in zip(answers, truth, strict=True)
        ]
        weights = np.array([label is not None for label in truth], dtype=float)
        weights *= 1 if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(right, weights=weights))

    def predict_proba(self, X: Any) -> Floats:
        """[texts, labels]. With several labels a row, each is a probability of its own."""
        return self._fitted().probabilities(as_texts(X))

    def predict_details(self, X: Any, top_k: int = 1) -> list[Prediction]:
        """A `Prediction` for each text, with `top_k - 1` alternatives."""
        texts = as_texts(X)
        return list(self._fitted().predictions(texts, len(texts), top_k))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a folder that is complete in itself. Only an earlier model is ever replaced."""
        save_model(self._fitted(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a saved model. Fitting the result again starts from the encoder in that folder."""
        model = load_model(Path(path))
        recipe = model.recipe
        loaded = cls(
            recipe.method,
            encoder=str(Path(path).resolve()),
            settings=dict(recipe.settings),
            random_state=recipe.seed,
            multi_label=model.examples.multi_label,
            clean=model.preparation.clean,
            window=model.preparation.window,
        )
        return loaded._adopt(model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def _adopt(self, model: Model) -> Self:
        self._model = model
        # As objects, strings come back as `str` and keep trailing characters that NumPy would drop.
        textual = isinstance(model.labels[0], str)
        self.classes_: NDArray[Any] = np.array(model.labels, dtype=object if textual else None)
        return self

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model
