"""Draw the README's chart from the results that `boosting.py` keeps for one folder of tables.

python benchmarks/chart.py FOLDER [--out DIR] [-o docs/boosting.png]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from corpus import entries, geometric_mean
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

SIZES = {".1000": "1,000 rows", ".4000": "4,000 rows", "": "9,000 to 26,000 rows"}
COLOURS = {
    "LightGBM": "#009e73",
    "tuned LightGBM": "#d55e00",
    "CatBoost": "#cc79a7",
    "grid search": "#777777",
    "kernrec with the tuning's time": "#56b4e9",
}
TICKS = [-0.1, -0.03, -0.01, -0.005, 0, 0.005, 0.01, 0.03]
OURS = "#0b4f8a"


def draw(axes: Axes, results: Path, names: list[str]) -> None:
    """Each method's time and AUC, measured from kernrec's on the same table."""

    def read(name: str, method: str) -> tuple[float, float]:
        found = json.loads((results / f"{name}.{method}.json").read_text())
        return found["fit"], found["auc"]

    for method, colour in COLOURS.items():
        if ran := [name for name in names if (results / f"{name}.{method}.json").exists()]:
            own, other = (np.array([read(name, each) for name in ran]) for each in ("kernrec", method))
            times, gains = other[:, 0] / own[:, 0], other[:, 1] - own[:, 1]
            axes.scatter(times, gains, s=14, color=colour, alpha=0.55, linewidths=0)
            axes.scatter(
                geometric_mean(times), gains.mean(), s=110, c=colour, ec="white", label=method, zorder=3
            )
    axes.scatter(1, 0, s=200, marker="*", color=OURS, label="kernrec", zorder=4)
    axes.axhline(0, color=OURS, linewidth=0.7, zorder=0)
    axes.set(xscale="log", xlabel="fitting time, in multiples of kernrec's")
    axes.set_yscale("symlog", linthresh=0.01)  # a few large wins would hide the losses
    axes.set_yticks(TICKS, [f"{tick:+g}" if tick else "0" for tick in TICKS])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "boosting")
    parser.add_argument("-o", type=Path, default=Path(__file__).parents[1] / "docs" / "boosting.png")
    args = parser.parse_args()
    figure, names = Figure(figsize=(11, 4.4), layout="constrained"), list(entries(args.folder))
    for axes, (suffix, title) in zip(figure.subplots(1, len(SIZES), sharey=True), SIZES.items(), strict=True):
        draw(axes, args.out, [name + suffix for name in names])
        axes.set_title(title)
    figure.axes[0].set_ylabel("test AUC minus kernrec's (log scale beyond 0.01)")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
    )
    figure.suptitle("A small dot is one table, and a large one the mean. Above the line, kernrec lost.")
    figure.savefig(args.o, dpi=110)


if __name__ == "__main__":
    main()
