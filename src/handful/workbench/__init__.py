"""The workbench's open projects, each with its queue of rows to label and its live model."""
