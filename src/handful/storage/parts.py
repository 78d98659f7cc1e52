"""The parts of a saved folder. Each writer returns the part's entry for the manifest.

A kind is looked up in a fixed table, so that no folder can choose code to run.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors.numpy import load_file, save_file

from handful.core.answers import Answer, AnswerKind, Detail
from handful.core.checkpoint import Checkpoint, EncoderConfig
from handful.core.context import ContextScorer, Levels
from handful.core.cutting import ColumnText
from handful.core.decisions import ByPassage, Scorer, ToneReader
from handful.core.embedded import KEY_BYTES, NO_TEXTS, UNKNOWN_KEY, Embedded
from handful.core.errors import HandfulError, require_extra
from handful.core.examples import Examples
from handful.core.labels import label_type
from handful.core.model import MetaLearner
from handful.core.passages import Focus, Passages
from handful.core.pool_texts import PoolFacts
from handful.encoders.hub import CONFIG, TOKENIZER, WEIGHTS
from handful.encoders.published import read_files
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.knowledge import KnowledgeScorer
from handful.heads.linear import LinearScorer
from handful.heads.passages import PassageScorer
from handful.heads.regression import RidgeScorer
from handful.heads.tones import ToneScorer
from handful.storage.fields import read_fields, write_fields
from handful.storage.manifest import MANIFEST

_ARRAYS, _SECOND = "weights.safetensors", "other-languages"
_ENCODER_KINDS = ("transformer", "bilstm", "words", "static")
# The scorers that are nothing but arrays, by kind.
_ARRAY_SCORERS: dict[str, type[Any]] = {
    "cosine": CosineScorer,
    "distance": DistanceScorer,
    "knowledge": KnowledgeScorer,
    "linear": LinearScorer,
    "passages": PassageScorer,
    "ridge": RidgeScorer,
    "tones": ToneScorer,
}

Entry = Mapping[str, Any]


def write_checkpoint(checkpoint: Checkpoint, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    (folder / CONFIG).write_text(json.dumps(checkpoint.architecture, indent=2), encoding="utf-8")
    (folder / TOKENIZER).write_text(checkpoint.tokenizer, encoding="utf-8")
    save_file(dict(checkpoint.weights), folder / WEIGHTS, metadata={"format": "pt"})
    entry = {"kind": checkpoint.kind, "settings": write_fields(checkpoint.config)}
    if checkpoint.second:
        entry["second"] = write_checkpoint(checkpoint.second, folder / _SECOND)
    return entry


def read_checkpoint(folder: Path, entry: Entry) -> Checkpoint:
    _require_known(folder, entry, _ENCODER_KINDS)
    second = read_checkpoint(folder / _SECOND, entry["second"]) if "second" in entry else None
    return replace(read_files(folder, read_fields(EncoderConfig, entry["settings"])), second=second)


def write_scorer(scorer: Scorer | ByPassage | ToneReader, folder: Path) -> dict[str, Any]:
    if scorer.kind not in _ARRAY_SCORERS:
        return write_learner(cast(MetaLearner, scorer), folder)
    folder.mkdir()
    _write_arrays(scorer, folder / _ARRAYS)
    return {"kind": scorer.kind, "settings": {}}


def _write_arrays(part: Any, file: Path) -> None:
    """Write the fields of a dataclass as float32 arrays, except those that are None."""
    fields = write_fields(part).items()
    save_file({k: np.ascontiguousarray(v, "f4") for k, v in fields if v is not None}, file)


def read_scorer(folder: Path, entry: Entry) -> Any:
    _require_known(folder, entry, [*_ARRAY_SCORERS, "episodic"])
    if entry["kind"] in _ARRAY_SCORERS:
        return read_fields(_ARRAY_SCORERS[entry["kind"]], load_file(folder / _ARRAYS))
    require_extra("train", "This model scores with a network, which", "torch")
    from handful.neural.episodic.scoring import EpisodicScorer

    return EpisodicScorer.load(folder, entry["settings"])


def read_scorers(folder: Path, manifest: Entry) -> tuple[Scorer, dict[str, Scorer]]:
    """Read a model's first scorer, and its further blocks. Format 3 kept two in one file."""
    if manifest["scorer"]["kind"] == "regression":
        arrays = load_file(folder / "scorer" / _ARRAYS)
        ridge = read_fields(RidgeScorer, arrays, bias=np.zeros_like(arrays["bias"]))
        return read_fields(CosineScorer, arrays), {"regression": ridge}
    blocks = {
        entry["name"]: read_scorer(folder / f"block-{at}", entry)
        for at, entry in enumerate(manifest.get("blocks", ()))
    }
    return read_scorer(folder / "scorer", manifest["scorer"]), blocks


def write_blocks(blocks: Mapping[str, Scorer], folder: Path) -> list[dict[str, Any]]:
    return [
        {"name": name, **write_scorer(scorer, folder / f"block-{at}")}
        for at, (name, scorer) in enumerate(blocks.items())
    ]


def write_context(context: ContextScorer) -> list[dict[str, Any]]:
    columns = zip(context.levels, context.tables, strict=True)
    return [write_fields(levels) | {"logits": table.tolist()} for levels, table in columns]


def read_context(entries: Sequence[Entry]) -> ContextScorer:
    tables = [np.array(entry["logits"], "f4") for entry in entries]
    return ContextScorer([read_fields(Levels, entry) for entry in entries], tables)


def write_pool_facts(facts: PoolFacts, file: Path) -> None:
    """Write the facts of a pool, unless there are none."""
    if facts.words:
        contexts = {key.hex(): rows for key, rows in facts.contexts.items()}
        file.write_text(json.dumps({"words": facts.words, "contexts": contexts}), "utf-8")


def read_pool_facts(file: Path) -> PoolFacts:
    if not file.exists():
        return PoolFacts()
    saved = json.loads(file.read_bytes())
    contexts = {bytes.fromhex(key): [*map(tuple, rows)] for key, rows in saved["contexts"].items()}
    return PoolFacts(contexts, saved["words"])


def write_learner(learner: MetaLearner, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    return {"kind": learner.kind, "settings": learner.save(folder)}


def write_embedded(embedded: Embedded, file: Path, **more: Any) -> None:
    """Write vectors with their keys, and any `more` arrays. No file is written for no vectors."""
    if embedded:
        digests = np.frombuffer(b"".join(embedded.keys), np.uint8).reshape(-1, KEY_BYTES)
        views, cut = np.ascontiguousarray(embedded.views), np.ascontiguousarray(embedded.cut)
        save_file({"digests": digests, "views": views, "cut": cut, **more}, file)


def read_embedded(file: Path) -> Embedded:
    """Read saved vectors. A pool in format 1 has views alone."""
    arrays = load_file(file) if file.exists() else {}
    if not (count := len(arrays.get("views", ()))):
        return NO_TEXTS
    keys = [*map(bytes, arrays.get("digests", [UNKNOWN_KEY] * count))]
    return Embedded(keys, arrays["views"], arrays.get("cut", np.zeros(count, bool)))


def write_passages(passages: Passages, file: Path) -> None:
    """Write the passages of a pool, whose texts' keys are those of the pool itself."""
    arrays = {name: getattr(passages, name) for name in ("counts", "columns", "relevance")}
    write_embedded(passages.embedded, file, **arrays)


def read_passages(file: Path, pool: Embedded) -> Passages | None:
    if not file.exists():
        return None
    arrays, embedded = load_file(file), read_embedded(file)
    return Passages(pool.keys, arrays["counts"], embedded, arrays["columns"], arrays["relevance"])


def write_focus(focus: Focus, file: Path) -> None:
    _write_arrays(focus, file)


def read_focus(file: Path) -> Focus | None:
    return read_fields(Focus, load_file(file)) if file.exists() else None


def write_examples(examples: Examples, file: Path) -> list[dict[str, Any]]:
    """Write the examples and the hints, and return the manifest's list of labels."""
    rows = [*zip(examples.texts, map(examples.labels.__getitem__, examples.targets), strict=True)]
    facts: dict[str, Mapping[str, object]] = {
        "origin": examples.origins,
        "chosen": examples.selections,
    }
    with file.open("w", encoding="utf-8", newline="\n") as stream:
        for text, label in [*rows, *((text, None) for text in examples.untagged)]:
            extras = {key: by_text[text] for key, by_text in facts.items() if text in by_text}
            if contexts := examples.contexts_of(text, Answer(() if label is None else (label,))):
                extras["contexts"] = contexts
            if label is not None and (detail := examples.details.get((text, label))):
                extras |= {name: value for name, value in detail._asdict().items() if value}
            if isinstance(text, ColumnText):
                extras["columns"] = text.starts
            stream.write(json.dumps({"text": text, "label": label, **extras}) + "\n")
        for text, places in examples.hints.items():
            hint = examples.answer_of(places, text)
            extras = {"tones": [tone for tone, _ in hint.details]} if hint.tones else {}
            stream.write(json.dumps({"text": text, "teacher": hint.labels, **extras}) + "\n")
    return [
        {
            "value": label,
            "type": label_type(label),
            "name": examples.aliases.get(label),
            "description": examples.descriptions.get(label),
        }
        for label in examples.labels
    ]


def read_examples(file: Path, manifest: Entry) -> Examples:
    entries = manifest["labels"]
    index = {entry["value"]: position for position, entry in enumerate(entries)}
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    rows, hinted = ([row for row in lines if key in row] for key in ("label", "teacher"))
    kind = AnswerKind.of(manifest["threshold"] is not None, manifest.get("tones"))
    for row in rows:
        if "columns" in row:
            row["text"] = ColumnText.at(row["text"], row["columns"])
    tagged = [row for row in rows if row["label"] is not None]
    details = {(r["text"], r["label"]): Detail(r.get("tone"), r.get("passage")) for r in tagged}
    for row in hinted:
        pairs = zip(row["teacher"], row.get("tones", ()), strict=False)
        details |= {(row["text"], label): Detail(tone) for label, tone in pairs}
    return Examples(
        labels=tuple(index),
        texts=tuple(row["text"] for row in tagged),
        targets=tuple(index[row["label"]] for row in tagged),
        kind=kind,
        untagged=tuple(row["text"] for row in rows if row["label"] is None),
        descriptions={e["value"]: e["description"] for e in entries if e["description"]},
        aliases={e["value"]: e["name"] for e in entries if e.get("name")},
        origins={row["text"]: row["origin"] for row in rows if "origin" in row},
        selections={row["text"]: row["chosen"] for row in rows if "chosen" in row},
        contexts={
            (row["text"], row["label"] if kind.is_single else None): [*map(tuple, row["contexts"])]
            for row in rows
            if "contexts" in row
        },
        hints={row["text"]: tuple(index[label] for label in row["teacher"]) for row in hinted},
        details={key: detail for key, detail in details.items() if any(detail)},
        withheld=bool(manifest["examples_withheld"]),
    )


def _require_known(folder: Path, entry: Entry, kinds: Collection[str]) -> None:
    if entry["kind"] not in kinds:
        raise HandfulError(
            f'{folder.parent / MANIFEST} names the {folder.name} "{entry["kind"]}", which this '
            "Handful does not have. Upgrade Handful."
        )
