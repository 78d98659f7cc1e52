"""The routes. They serve the workbench's own page, and are no interface for other programs."""
