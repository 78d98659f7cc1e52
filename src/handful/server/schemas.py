"""The bodies of requests and replies, from which the OpenAPI description is made."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from handful.core.answers import Tone
from handful.core.context import Context
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label
from handful.core.predictions import Prediction
from handful.tables.names import name_key
from handful.tables.table import cell_text

Cells = dict[str, Any]


class Relation(BaseModel):
    text: str
    head: str | Annotated[list[int], Field(fail_fast=True)]
    tail: str | Annotated[list[int], Field(fail_fast=True)]


class Question(BaseModel):
    """Give either `texts` or `text`."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"texts": ["Where is my parcel?"]}]}
    )

    texts: Annotated[list[str | Relation | None], Field(fail_fast=True)] | None = None
    text: str | None = None
    context: Cells | Annotated[list[Cells | None], Field(fail_fast=True)] | None = Field(
        None, description="The model's context columns: one object for all texts, or one for each."
    )
    top_k: int = Field(1, ge=1, description="How many labels to give, the likeliest first.")
    abstain: bool = Field(False, description="Refuse texts that fit no label.")
    min_confidence: float = Field(0.0, ge=0, le=1, description="Refuse less certain texts.")
    explain: bool = Field(False, description="Add the words that mattered.")

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if (self.texts is None) == (self.text is None):
            raise ValueError('give either "texts", a list, or "text"')
        if isinstance(self.context, list) and len(self.context) != len(self.given_texts):
            raise ValueError('"context" must be one object, or have an entry for each text')
        return self

    @property
    def given_texts(self) -> list[str | Relation | None]:
        return [self.text] if self.texts is None else self.texts

    def contexts(self, columns: Sequence[str]) -> list[Context]:
        """Return each text's context. A column that is left out is blank."""
        if not (columns and self.context):
            return []
        given = self.context
        if not isinstance(given, list):
            given = [given] * len(self.given_texts)
        keys = [*map(name_key, columns)]
        rows = [{name_key(name): cell for name, cell in (row or {}).items()} for row in given]
        if any(isinstance(cell, list | dict) for row in rows for cell in row.values()):
            raise HandfulError('Each value in "context" must be a text, a number or null.')
        if any(rows) and not any(key in row for row in rows for key in keys):
            raise HandfulError(f'"context" has none of the model\'s columns: {listed(columns)}.')
        return [tuple(cell_text(row.get(key)) for key in keys) for row in rows]


class Reply(BaseModel):
    model: str
    predictions: list[Prediction]
    warning: str | None = Field(None, description="Present while the thresholds are stale.")


class Refusal(BaseModel):
    """The reply to a request that fails, which says why."""

    detail: str


class Labels(BaseModel):
    model: str
    labels: list[Label]
    multi_label: bool
    tones: list[Tone] | None = Field(None, description="Present if the model gives tones.")
    context_columns: list[str] | None = Field(None, description="Present if the model has any.")


class Health(BaseModel):
    status: str
    model: str
    warning: str | None = Field(None, description="Present while the thresholds are stale.")
