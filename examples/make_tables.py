"""Write the small, made-up tables that the manual's examples use.

python examples/make_tables.py FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd


def cells(random: np.random.Generator, rows: int = 160) -> pd.DataFrame:
    """Malignant cells are larger, and more often dark. A few lack their texture."""
    row = np.arange(rows)
    malignant = row % 5 < 2
    radius = random.normal(12 + 4 * malignant, 2)
    return pd.DataFrame(
        {
            "id": row + 1,
            "radius": radius.round(2),
            "texture": np.where(row % 40 == 1, np.nan, random.normal(18 + 3 * malignant, 4).round(2)),
            "area": (np.pi * radius**2 * random.normal(1, 0.1, rows)).round(1),
            "stain": np.where(random.random(rows) < 0.3 + 0.4 * malignant, "dark", "pale"),
            "class": np.where(malignant, "malignant", "benign"),
        }
    )


def bookings(random: np.random.Generator, rows: int = 240) -> pd.DataFrame:
    """Trips that are booked at night are cancelled more often."""
    booked = pd.date_range("2024-01-01", periods=rows, freq="31h")
    cancelled = random.random(rows) < np.where(booked.hour < 8, 0.8, 0.1)
    return pd.DataFrame({"booked": booked, "km": random.gamma(3, 4, rows).round(1), "cancelled": cancelled})


def reviews(random: np.random.Generator, rows: int = 160) -> pd.DataFrame:
    """One word decides the rating."""
    words = ["late", "kind", "rude", "quick", "driver", "car", "trip", "seat", "very", "the"]
    texts = [" ".join(random.choice(words, 6)) for _ in range(rows)]
    rating = ["bad" if "rude" in text else "good" for text in texts]
    return pd.DataFrame({"review": texts, "km": random.gamma(3, 4, rows).round(1), "rating": rating})


def visits(random: np.random.Generator, patients: int = 60, each: int = 4) -> pd.DataFrame:
    """A patient has one outcome. The marker says something of it, and the height only of who it is."""
    patient = np.repeat(np.arange(patients), each)
    ill = (random.random(patients) < 0.4)[patient]
    return pd.DataFrame(
        {
            "patient": [f"P{number + 1:02}" for number in patient],
            "height": random.normal(170, 9, patients).round(1)[patient],
            "marker": random.normal(5 + 1.5 * ill, 1).round(2),
            "outcome": np.where(ill, "ill", "well"),
        }
    )


def write_tables(folder: Path) -> list[Path]:
    """The files that were written. It replaces none, since a table of the reader's may have such a name."""
    random = np.random.default_rng(0)
    every_cell = cells(random)
    tables = {
        "cells.csv": every_cell[:150],
        "new.csv": every_cell[150:].drop(columns="class"),
        "bookings.csv": bookings(random),
        "reviews.csv": reviews(random),
        "visits.csv": visits(random),
    }
    folder.mkdir(parents=True, exist_ok=True)
    written = [folder / name for name in tables if not (folder / name).exists()]
    for path in written:
        tables[path.name].to_csv(path, index=False)
    return written


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    print(f"Wrote {', '.join(map(str, write_tables(parser.parse_args().folder))) or 'nothing new'}.")
