"""A language model as a teacher: what it is asked, and what is made of its replies."""
