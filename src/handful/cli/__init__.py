"""The `handful` command: one thin file for each subcommand."""

import gc

# Imports make many objects and no garbage. Looking for it less often saves a tenth of a start.
gc.set_threshold(50_000)
