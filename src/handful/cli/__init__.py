"""The `handful` command. Each subcommand is a thin function in a module of the same name."""

import gc
import os

# Importing modules and loading a large sheet make many objects but no garbage. At the default
# threshold, the collector takes a tenth of the start-up time and a third of the loading time.
gc.set_threshold(100_000)
# NumPy's idle threads would spin after each matrix product, which can take a third of a run.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
