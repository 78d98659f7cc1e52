"""One timed step, in a new process. The job comes on standard input, and figures go out as JSON.

Fitting is timed from the examples in memory to a model in memory: opening the encoder counts, and
so does importing PyTorch for a tuned method, though a peer's imports do not. A cold start is timed
from outside, and counts everything. Handful's is that of its `predict` command.
"""

import json
import statistics
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from timeit import repeat, timeit
from typing import Any

from handful.bench.contenders import STUDENTS, contender
from handful.bench.peak import share_of_peak
from handful.bench.peers import PEERS
from handful.bench.scale import megabytes
from handful.bench.store import Figures
from handful.bench.suite import score
from handful.bench.tasks import Task, make_trial
from handful.learning.options import FitOptions

_PASSES, _SINGLE_TEXTS = 3, 200


def run(step: str, job: dict[str, Any]) -> Figures:
    entrant, folder = contender(FitOptions(**job["fitting"])), Path(job["model"])
    if step == "answer":
        entrant.load(folder).probabilities([job["text"]])
        return {}
    task = Task(Path(job["task"]))
    trial = make_trial(task, job["shots"], 0, "test")
    if step == "fit":
        for package in PEERS[entrant.name].packages if entrant.name in PEERS else ():
            import_module(package)
        pool = task.pool() if entrant.name in STUDENTS else ()
        start = time.perf_counter()
        model = entrant.fit(trial.examples, pool, 0)
        figures = {"fit_seconds": time.perf_counter() - start, "fit_megabytes": _peak_megabytes()}
        entrant.save(model, folder)
        return figures
    predictor, texts = entrant.load(folder), trial.test.texts
    accuracy = score(predictor, trial)["accuracy"]
    seconds = min(repeat(lambda: predictor.probabilities(texts), number=1, repeat=_PASSES))
    single_times = [
        timeit(partial(predictor.probabilities, [text]), number=1) for text in texts[:_SINGLE_TEXTS]
    ]
    return {
        "accuracy": accuracy,
        "texts_per_second": len(texts) / seconds,
        "one_text_milliseconds": 1000 * statistics.median(single_times),
        "share_of_peak": share_of_peak(predictor, texts, seconds),
    }


def _peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


if __name__ == "__main__":
    print(json.dumps(run(sys.argv[1], json.load(sys.stdin))))
