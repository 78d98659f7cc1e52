"""The bodies of requests and replies, which also make the OpenAPI page."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from handful.core.labels import Label
from handful.core.predictions import Prediction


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
    top_k: int = Field(1, ge=1, description="How many labels to give, the likeliest first.")
    abstain: bool = Field(False, description="Refuse texts that fit no label.")
    min_confidence: float = Field(0.0, ge=0, le=1, description="Refuse less certain texts.")
    explain: bool = Field(False, description="Add the words that mattered.")

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if (self.texts is None) == (self.text is None):
            raise ValueError('give either "texts", a list, or "text"')
        return self


class Reply(BaseModel):
    model: str
    predictions: list[Prediction]


class Refusal(BaseModel):
    """The reply to a request that fails, which says why."""

    detail: str


class Labels(BaseModel):
    model: str
    labels: list[Label]
    multi_label: bool


class Health(BaseModel):
    status: str
    model: str
