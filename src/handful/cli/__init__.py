"""The `handful` command: one thin file for each subcommand."""
