"""Compare multi-label learners on any table."""
