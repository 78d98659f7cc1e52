"""Wiki-n: titles from the Open Wikipedia Ranking, and their texts from Wikipedia's API."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from handful.bench.sources.download import open_source
from handful.core.atomic import make_folder
from handful.core.errors import HandfulError, counted, listed
from handful.core.notices import warn
from handful.core.progress import track

RANKINGS = "http://wikirank-2020.di.unimi.it"
API = "https://en.wikipedia.org/w/api.php"
# The first file has a title on each line. The others have their scores in the same order: PageRank,
# harmonic centrality and page views.
_TITLES = "enwiki-2020.titles"
_SCORES = ("enwiki-2020-pr-3.txt", "enwiki-2020-h.txt", "enwiki-2020-pv.txt")


def build_wiki(n: int, path: Path, rankings: str, api: str) -> int:
    """Write Wiki-n, and return its number of pages. An interrupted run resumes from its draft."""
    with open_source(f"{rankings}/{_TITLES}") as stream:
        titles = [line.decode().strip() for line in stream]
    chosen = wiki_n([_ranking(f"{rankings}/{name}", titles, n) for name in _SCORES], n)
    make_folder(path.parent)
    draft = path.with_suffix(".partial")
    lines = draft.read_text(encoding="utf-8").splitlines(keepends=True) if draft.exists() else []
    lines = [line for line in lines if line.endswith("\n")]
    done, missing = {json.loads(line)["label"] for line in lines}, []
    with (
        draft.open("w", encoding="utf-8") as pages,
        track("Fetching pages", len(chosen)) as advance,
    ):
        pages.writelines(lines)
        for title in chosen:
            if title not in done:
                if text := _page(api, title):
                    print(json.dumps({"text": text, "label": title}), file=pages, flush=True)
                else:
                    missing.append(title)
            advance(1)
    draft.replace(path)
    if missing:
        warn(f"Left out {counted(len(missing), 'page')} that Wikipedia lacks: {listed(missing)}.")
    return len(chosen) - len(missing)


def wiki_n(rankings: Iterable[Sequence[str]], n: int) -> list[str]:
    """Return Mar and Liu's Wiki-n: the union of each ranking's first `n` titles, the best first."""
    ranked = [(rank, title) for titles in rankings for rank, title in enumerate(titles[:n])]
    return list(dict.fromkeys(title for _, title in sorted(ranked, key=lambda pair: pair[0])))


def _ranking(source: str, titles: list[str], n: int) -> list[str]:
    with open_source(source) as stream:
        try:
            scores = np.fromiter(map(float, stream), dtype=float)
        except ValueError:
            scores = np.zeros(0)
    if len(scores) != len(titles):
        raise HandfulError(f"{source} does not hold one score for each title. Download it again.")
    return [titles[at] for at in np.argsort(-scores, kind="stable")[:n]]


def _page(api: str, title: str) -> str:
    query = {"action": "query", "prop": "extracts", "explaintext": 1, "exsectionformat": "plain"}
    query |= {"redirects": 1, "format": "json", "formatversion": 2, "titles": title}
    with open_source(f"{api}?{urlencode(query)}") as stream:
        try:
            return str(json.load(stream)["query"]["pages"][0].get("extract", ""))
        except (ValueError, LookupError) as error:
            raise HandfulError(
                f'{api} gave no page for "{title}". Check the address, or run again to resume.'
            ) from error
