"""The workbench: a page for labelling, and the local server behind it."""
