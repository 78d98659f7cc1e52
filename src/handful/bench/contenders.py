"""Handful's methods and their peers, behind one interface."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from handful.bench import peers
from handful.bench.store import code_digest, digest
from handful.bench.tasks import Rows
from handful.core.errors import HandfulError, listed
from handful.core.examples import TrainingData, gather
from handful.core.labels import Label
from handful.core.model import Floats, Model
from handful.deploy.compression import compress
from handful.methods.instant import frozen_encoder
from handful.methods.registry import METHODS, settings_for
from handful.methods.request import FitOptions
from handful.storage.folder import load_model, save_model
from handful.workflow.fit import fit_model

STUDENTS = ("compressed", "cascade")  # of `instant` with the pool
_METHOD_CODE = ("core", "encoders", "heads", "methods", "neural", "workflow")


class Predictor(Protocol):
    @property
    def labels(self) -> Sequence[Label]: ...

    def probabilities(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True)
class Contender:
    """`identity` is all that decides its results, apart from the data."""

    name: str
    identity: dict[str, Any]
    uses_pool: bool
    fit: Callable[[Rows, Sequence[str], int], Any]  # examples, pool and seed, to a Predictor
    save: Callable[[Any, Path], None]
    load: Callable[[Path], Predictor]


def identity_of(request: FitOptions) -> dict[str, Any]:
    """Not the device: a run begun on one machine may be finished on another."""
    return {
        "method": request.method,
        "encoder": request.encoder,
        "precision": request.precision,
        "word_vectors": request.word_vectors,
        "settings": asdict(settings_for(request)),
        "code": code_digest(*_METHOD_CODE),
    }


def contender(request: FitOptions, background: Rows | None = None) -> Contender:
    name = request.method
    if name in peers.PEERS:
        peer = peers.PEERS[name]
        identity: dict[str, Any] = {"encoder": request.encoder, "code": code_digest("bench/peers")}
        return Contender(
            name,
            {"method": name, "versions": peers.versions(name), **identity},
            uses_pool=False,
            fit=lambda rows, pool, seed: peer.fit(rows, replace(request, seed=seed)),
            save=peer.save,
            load=peer.load,
        )
    if name in STUDENTS:
        teacher = contender(replace(request, method="instant"))

        def teach(rows: Rows, pool: Sequence[str], seed: int) -> Model:
            if not pool:
                raise HandfulError(f"{name} learns from unlabelled texts. Add --pool plain.")
            return compress(teacher.fit(rows, pool, seed), pool, name == "cascade").model

        identity = {**teacher.identity, "student": [name, code_digest("deploy/compression")]}
        return replace(teacher, name=name, identity=identity, fit=teach)
    if name not in METHODS:
        choices = listed([*METHODS, *STUDENTS, *peers.PEERS], 30)
        raise HandfulError(f'There is no method "{name}". Choose one of: {choices}.')

    # A frozen encoder reads each text once, for all of a contender's fits.
    frozen = cache(lambda: frozen_encoder(request) if name == "instant" else None)

    def fit(rows: Rows, pool: Sequence[str], seed: int) -> Model:
        asked = replace(request, seed=seed, frozen=frozen(), remember=True)
        return fit_model(training_data(rows, pool, background), asked)

    identity = {**identity_of(request), "background": background and digest(asdict(background))}
    return Contender(name, identity, True, fit, save_model, load_model)


def training_data(rows: Rows, pool: Sequence[str], background: Rows | None) -> TrainingData:
    known = (background.texts, background.labels) if background and background.texts else None
    return gather(rows.texts, rows.labels, pool, background=known)
