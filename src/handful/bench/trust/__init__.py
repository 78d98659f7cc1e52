"""What Handful says of its own answers, each claim by simulation."""
