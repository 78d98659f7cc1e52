"""What a face can ask for: fit, update, predict, suggest and report. No face has words here."""
