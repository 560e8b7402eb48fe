"""The parts of reading a table that do not depend on its file format."""
