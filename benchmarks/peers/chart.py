"""The benchmark's figures as a chart: python -m benchmarks.peers.chart chart.png "TITLE=figures.json"..."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"vopgen": "#e8590c", "drjit": "#1c7ed6", "taichi": "#37b24d", "numba": "#7048e8", "warp": "#868e96"}
NAMES = {"drjit": "Dr.Jit", "taichi": "Taichi", "numba": "Numba", "warp": "Warp"}
POINTS = {False: 1_000_000, True: 10_000_000}  # by whether there are figures for GPU sizes


def draw(panels, path):
    figure = Figure(figsize=(9, 2.7 * len(panels)), layout="constrained")
    for axes, (title, rows) in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels.items(), strict=True):
        most = POINTS[any(row["points"] > 10_000_000 for row in rows)]
        shown = {row["case"]: row for row in rows if row["points"] <= most}
        names = [name for name in COLOURS if any(name in row for row in rows)]
        for number, name in enumerate(names):
            speeds = [row["vopgen"] / row[name] if name in row else 0 for row in shown.values()]
            places = [at + (number + 0.5 - len(names) / 2) * 0.17 for at in range(len(shown))]
            bars = axes.bar(places, speeds, 0.16, color=COLOURS[name], label=NAMES.get(name, name))
            axes.bar_label(bars, [f"{speed:.2f}" * (name != "vopgen") for speed in speeds], fontsize=6)
        axes.set_xticks(range(len(shown)), [f"{case}\n{row['points']:,}" for case, row in shown.items()], fontsize=8)
        axes.set(title=title, ylabel="speed, with vopgen as 1")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    pairs = (each.rpartition("=") for each in sys.argv[2:])
    draw({title: json.loads(Path(file).read_text()) for title, _, file in pairs}, sys.argv[1])
