"""All code that reads what earlier releases stored about projects and sheets."""
