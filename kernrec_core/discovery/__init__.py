"""Load plugins: those that are installed, and the .py files that a recipe names."""
