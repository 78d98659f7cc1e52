"""The Python counterparts of `discover`, `audit` and `agree`."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from handful.core.audit import Audit, extend_audit
from handful.encoders.cache import embedding
from handful.insight.agreement import Agreement, agreement_of
from handful.insight.topics import Discovery
from handful.tables.inputs import as_columns, as_labels, as_paired_rows
from handful.teacher.naming import GroupNamer
from handful.teacher.options import TeacherOptions
from handful.workflow.asking import require_audit_of
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.discover import GroupOptions, discover_groups
from handful.workflow.options import FitOptions, as_seed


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
    budget: int | None = None,
) -> Discovery:
    """Propose labels for the texts `X`: `n` groups, or a number that it chooses.

    Where `y` labels some texts, only the groups that no label covers are given. Names that
    `columns` hold, a data frame of the rows' other cells, form no group. `split` names groups to
    divide. A `teacher`, a language model at `teacher_url`, names and describes the groups.
    """
    texts, answers = as_paired_rows(X, y, multi_label=True)
    embed, options = embedding(cache), FitOptions(encoder=str(encoder), seed=as_seed(random_state))
    known = [pair for pair in zip(texts, answers, strict=True) if pair[1]]
    rows = () if columns is None else as_columns(columns, len(texts)).rows
    cells = {cell for row in rows for cell in row.cells if isinstance(cell, str)} - {*texts}
    asked = TeacherOptions(teacher or "", teacher_url or "", budget=budget)
    names = [split] if isinstance(split, str) else split
    how = GroupOptions(n, names, options.seed, GroupNamer(asked) if asked else None)
    return discover_groups(frozen_encoder(options, texts, embed), texts, known, cells, how, embed)


def audit(
    X: Any, y: Any = None, *, n: int = 200, random_state: int = 0, extend: Audit | None = None
) -> Audit:
    """Draw `n` texts at random from those that `y` does not label, or `extend` an earlier audit.

    Have a person label its `sample`, and then pass it to `Classifier.count`.
    """
    texts, answers = as_paired_rows(X, y, multi_label=True)
    earlier = require_audit_of(texts, extend, "extend")
    return extend_audit(earlier, texts, answers, n, as_seed(random_state))


def agree(first: Any, second: Any) -> Agreement:
    """How far two people's labels for the same rows agree. None is a row without a label."""
    return agreement_of(as_labels(first, multi_label=True), as_labels(second, multi_label=True))
