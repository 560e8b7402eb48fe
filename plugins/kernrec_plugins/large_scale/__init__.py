"""Kernel machines whose cost grows in proportion to the rows."""
