"""The Python counterparts of `discover`, `audit` and `agree`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from handful.core.answers import AnswerKind
from handful.core.audit import Audit
from handful.core.sampling import Sampler
from handful.encoders.cache import embedding
from handful.insight.agreement import Agreement, agreement_of
from handful.insight.topics import Discovery
from handful.learning.checkpoints import frozen_encoder
from handful.learning.discover import GroupOptions, discover_groups
from handful.learning.options import FitOptions, as_seed
from handful.tables.inputs import as_columns, as_dataset, as_labels, with_audit_of
from handful.teacher.naming import GroupNamer
from handful.teacher.options import TeacherOptions


def discover(
    X: Any,
    y: Any = None,
    *,
    n: int | None = None,
    encoder: str | PathLike[str] = "default",
    random_state: int = 0,
    cache: bool | str | PathLike[str] = False,
    columns: Any = None,
    split: str | Sequence[str] = (),
    teacher: str | None = None,
    teacher_url: str | None = None,
    teacher_options: Mapping[str, Any] | None = None,
    budget: int | None = None,
) -> Discovery:
    """Propose labels for the texts `X`, as `n` groups or a number that it chooses.

    Where `y` labels some texts, only the groups that no label covers are returned. `columns` is a
    data frame of the rows' other cells, and the names in it form no group. `split` names groups to
    divide. A `teacher`, which is a language model at `teacher_url`, names and describes the groups.
    `teacher_options` are fields to send with each request to it.
    """
    dataset = as_dataset(X, y, AnswerKind.SEVERAL)
    texts = dataset.texts
    embed, options = embedding(cache), FitOptions(encoder=str(encoder), seed=as_seed(random_state))
    known = [(row.text, row.answer) for row in dataset.labelled if row.answer.labels]
    rows = () if columns is None else as_columns(columns, len(texts)).rows
    cells = {cell for row in rows for cell in row.cells if isinstance(cell, str)} - {*texts}
    teaching = TeacherOptions(
        teacher or "", teacher_url or "", budget=budget, request=teacher_options or {}
    )
    names = [split] if isinstance(split, str) else split
    grouping = GroupOptions(n, names, options.seed, GroupNamer(teaching) if teaching else None)
    return discover_groups(
        frozen_encoder(options, texts, embed), texts, known, cells, grouping, embed
    )


def audit(
    X: Any, y: Any = None, *, n: int = 200, random_state: int = 0, extend: Audit | None = None
) -> Audit:
    """Draw `n` texts at random from those that `y` does not label, or `extend` an earlier audit.

    Have a person label its `sample`, and then pass it to `Classifier.count`.
    """
    dataset = with_audit_of(as_dataset(X, y, AnswerKind.SEVERAL), extend, "extend")
    return Sampler(dataset, seed=as_seed(random_state)).extend(dataset, n)


def agree(first: Any, second: Any) -> Agreement:
    """Measure how far two people's labels for the same rows agree. None stands for no label."""
    return agreement_of(*(as_labels(side, AnswerKind.SEVERAL) for side in (first, second)))
