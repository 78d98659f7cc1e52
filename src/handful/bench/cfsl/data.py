"""The data folder of the experiments. docs/benchmarks.md describes it."""

from dataclasses import dataclass
from pathlib import Path

from handful.bench.cfsl.profiles import Background
from handful.bench.cfsl.published import DATASETS
from handful.bench.tasks import Rows, labelled_rows
from handful.core.errors import HandfulError, listed

_PAGE_FILES = ("wikipedia_pages/all.jsonl", "wikipedia_vital_leads/all.jsonl")


@dataclass(frozen=True)
class DataFolder:
    path: Path

    def datasets(self) -> list[str]:
        present = [name for name in DATASETS if (self.path / name / "train.jsonl").is_file()]
        if not present:
            raise HandfulError(
                f"{self.path} holds none of {listed(DATASETS)}. Get one with: "
                f"handful bench fetch ag_news {self.path}"
            )
        return present

    def rows(self, dataset: str, split: str) -> Rows:
        return labelled_rows(self.path / dataset / f"{split}.jsonl")

    def background(self, size: Background) -> Rows:
        """Return Wiki-n if the folder has it, or else the first pages of a large enough file."""
        if not size.pages:
            return Rows((), ())
        if (wiki := self.path / f"wiki{size.wiki}.jsonl").is_file():
            return labelled_rows(wiki)
        others = sorted(self.path.glob("wiki*.jsonl"))
        for path in (*(self.path / name for name in _PAGE_FILES), *others):
            if path.is_file() and len((pages := labelled_rows(path)).texts) >= size.pages:
                return pages.select(range(size.pages))
        raise HandfulError(
            f"{self.path} has no file of {size.pages:,} background pages. Build one with "
            f"`handful bench wiki`, or put pages in {_PAGE_FILES[0]}, the most important first."
        )
