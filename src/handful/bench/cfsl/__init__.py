"""The experiments of Mar and Liu (2022) on constrained few-shot learning."""
