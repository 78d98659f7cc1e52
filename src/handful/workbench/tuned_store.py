"""The folder in which a tuned model is kept between runs. It holds none of the user's texts."""

import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_data_path

from handful.core.arrays import Floats
from handful.core.atomic import replacing_file
from handful.core.model import Model
from handful.learning.load import load_model
from handful.storage.folder import save_model
from handful.storage.withholding import without_examples
from handful.workbench.recent import project_key

Codes = frozenset[tuple[int, str]]  # each label's id and name


class TunedFacts(NamedTuple):
    """What a model was tuned on."""

    token: str  # the token of the project's first step, to tell it from a later one at its path
    codes: Codes
    labelled: int  # the number of examples
    held_out: Mapping[bytes, Floats]  # out-of-fold probabilities, by each example's text key


class TunedStore:
    """The tuned model of one question. Its facts are written last, to mark it as complete."""

    def __init__(self, project: Path, question: int) -> None:
        self._folder = user_data_path("handful") / "tuned" / f"{project_key(project)}-{question}"
        self._facts = self._folder / "tuning.json"

    def save(self, model: Model, facts: TunedFacts) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._facts.unlink(missing_ok=True)
        save_model(without_examples(model), self._folder / "model")
        held_out = {key.hex(): row.tolist() for key, row in facts.held_out.items()}
        fields = facts._asdict() | {"codes": sorted(facts.codes), "held_out": held_out}
        with replacing_file(self._facts) as draft:
            draft.write_text(json.dumps(fields), "ascii")

    def facts(self, tokens: Collection[str]) -> TunedFacts | None:
        """Return the kept model's facts, if there is one and its token is among `tokens`."""
        try:
            fields = json.loads(self._facts.read_text("ascii"))
        except (FileNotFoundError, ValueError):  # A damaged file must not keep the project shut.
            return None
        held_out = {bytes.fromhex(key): np.array(row) for key, row in fields["held_out"].items()}
        codes = frozenset((code, name) for code, name in fields["codes"])
        facts = TunedFacts(fields["token"], codes, fields["labelled"], held_out)
        return facts if facts.token in tokens else None

    def load(self) -> Model:
        return load_model(self._folder / "model").last

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
