"""Using a language model as a teacher: what it is asked, and how its replies are read."""
