"""Reading and writing tables, and working out what their columns hold."""
