"""The `handful` command: one thin file for each subcommand."""

import gc
import os

# Imports make many objects and no garbage. Looking for it less often saves a tenth of a start.
gc.set_threshold(50_000)
# NumPy's idle threads would spin for a while after each product, which can take a third of a run.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
