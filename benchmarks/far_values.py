"""How often the warning on far values is a false alarm, and how often it notices another unit.

    python benchmarks/far_values.py

Each real table is split at random. Its unseen rows are checked as they are, and with one column rescaled.
"""
