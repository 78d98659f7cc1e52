"""Handful's methods and their peers, behind one interface."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from handful.bench import peers
from handful.bench.store import code_digest, digest
from handful.bench.tasks import Rows
from handful.core.arrays import Floats
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label
from handful.core.model import Predictor
from handful.deploy.compression import compress
from handful.learning.fit import fit_model
from handful.learning.load import load_model
from handful.learning.options import FitOptions
from handful.learning.predict import probabilities
from handful.methods.registry import find_method, method_names
from handful.storage.folder import save_model

STUDENTS = ("compressed", "cascade")  # These are distilled from `instant`, on the pool.
_METHOD_CODE = ("core", "encoders", "heads", "methods", "neural", "learning")


@dataclass(frozen=True)
class Fitted:
    """One of Handful's models, with the same interface as a fitted peer."""

    model: Predictor
    embed: Embed = embed_uncached

    @property
    def labels(self) -> Sequence[Label]:
        return self.model.labels

    def probabilities(self, texts: Sequence[str]) -> Floats:
        return probabilities(self.model, texts, self.embed)


@dataclass(frozen=True)
class Contender:
    """A method that can be fitted, saved and loaded.

    `identity` holds everything but the data that decides its results. `fit` takes the examples,
    the pool and a seed, and returns a `Fitted` or a fitted peer.
    """

    name: str
    identity: dict[str, Any]
    uses_pool: bool
    fit: Callable[[Rows, Sequence[str], int], Any]
    save: Callable[[Any, Path], None]
    load: Callable[[Path], Any]


def identity_of(fitting: FitOptions) -> dict[str, Any]:
    """Return the options and the hash of the code that decide a fit's result.

    The device is left out, so that a run begun on one machine can be finished on another.
    """
    return {
        "method": fitting.method,
        "encoder": fitting.encoder,
        "precision": fitting.precision,
        "word_vectors": fitting.word_vectors,
        "settings": asdict(fitting.settings()),
        "code": code_digest(*_METHOD_CODE),
    }


def contender(
    fitting: FitOptions, background: Rows | None = None, embed: Embed = embed_uncached
) -> Contender:
    """Return the peer, the student or the method of Handful's that `fitting.method` names."""
    name = fitting.method
    if name in peers.PEERS:
        return _peer(fitting)
    if name in STUDENTS:
        return _student(fitting, embed)
    if name not in method_names():
        choices = listed([*method_names(), *STUDENTS, *peers.PEERS], 30)
        raise HandfulError(f'There is no method "{name}". Choose one of: {choices}.')
    return _method(fitting, background, embed)


def _peer(fitting: FitOptions) -> Contender:
    name = fitting.method
    peer = peers.PEERS[name]
    identity = {
        "method": name,
        "versions": peers.versions(name),
        "encoder": fitting.encoder,
        "code": code_digest("bench/peers", "bench/logistic", "bench/runtimes"),
    }
    return Contender(
        name,
        identity,
        uses_pool=False,
        fit=lambda rows, pool, seed: peer.fit(rows, replace(fitting, seed=seed)),
        save=peer.save,
        load=peer.load,
    )


def _student(fitting: FitOptions, embed: Embed) -> Contender:
    name = fitting.method
    teacher = _method(replace(fitting, method="instant"), None, embed)

    def fit(rows: Rows, pool: Sequence[str], seed: int) -> Fitted:
        if not pool:
            raise HandfulError(
                f"{name} learns from unlabelled texts. Add {option('pool', 'plain')}."
            )
        model = teacher.fit(rows, pool, seed).model
        return Fitted(compress(model, pool, name == "cascade", embed).model, embed)

    identity = {**teacher.identity, "student": [name, code_digest("deploy/compression")]}
    return replace(teacher, name=name, identity=identity, fit=fit)


def _method(fitting: FitOptions, background: Rows | None, embed: Embed) -> Contender:
    name = fitting.method
    # A tuned encoder's vectors are of no use to any later fit, so they are not cached.
    embed = embed_uncached if find_method(name).capabilities.trains_encoder else embed

    def fit(rows: Rows, pool: Sequence[str], seed: int) -> Fitted:
        data = training_data(rows, pool, background)
        return Fitted(fit_model(data, replace(fitting, seed=seed), None, embed), embed)

    return Contender(
        name,
        {**identity_of(fitting), "background": background and digest(asdict(background))},
        uses_pool=True,
        fit=fit,
        save=lambda fitted, folder: save_model(fitted.model, folder),
        load=lambda folder: Fitted(load_model(folder)),
    )


def training_data(rows: Rows, pool: Sequence[str], background: Rows | None) -> Dataset:
    """Return the input of a fit. With no shots, `rows` has the labels but no texts."""
    fields: dict[str, Any] = {"unlabelled": pool, "labels": dict.fromkeys(rows.labels, "")}
    if background and background.texts:
        fields["background"] = background.texts, background.as_dataset().answers
    return Dataset.of(rows.texts, rows.labels[: len(rows.texts)], **fields)
