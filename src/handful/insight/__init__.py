"""Statistics on models and sheets: evaluation, explanations, topics, counts and reports."""
