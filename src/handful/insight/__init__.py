"""What to trust and what to do next: explanations, suggestions and the report."""
