"""Stock queue runners, tf1compat and hand-tuned tf.data side by side, on Linux.

Prints a Markdown table of medians over alternating rounds. Run it from the repository's root.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
from pathlib import Path

from rich.progress import track

from benchmarks import data, measure, workloads

SIDES = ("stock", "layer", "tuned")


def in_new_process(function, *arguments):
    """Forked, so that TensorFlow is imported once. This process never starts it."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(function, arguments)


def collect(names, rounds):
    """For each workload and side, the median of each figure."""
    jobs = [(n, s) for n in names for s in SIDES if s != "tuned" or measure.WORKLOADS[n][1]]
    samples = {job: [] for job in jobs}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        in_new_process(data.write_all)
        for job in track(jobs * rounds, "Measuring", auto_refresh=False, transient=True):
            samples[job].append(in_new_process(measure.measure, *job))
    results = {name: {} for name in names}
    for (name, side), runs in samples.items():
        results[name][side] = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
    return results


def gain(sides, side="layer", over="stock"):
    return sides[side]["rate"] / sides[over]["rate"]


def print_table(results):
    print(
        "| Workload | Stock rows/s | tf1compat rows/s | Times stock | Times hand-tuned "
        "| First batch, s (stock) | Peak MiB (stock) |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, sides in results.items():
        stock, layer = sides["stock"], sides["layer"]
        of_tuned = f"{gain(sides, over='tuned'):.2f}" if "tuned" in sides else ""
        print(
            f"| {name} | {stock['rate']:,.0f} | {layer['rate']:,.0f} | {gain(sides):.2f} "
            f"| {of_tuned} | {layer['first']:.2f} ({stock['first']:.2f}) "
            f"| {layer['peak']:.0f} ({stock['peak']:.0f}) |"
        )
    if inputs := [s for name, s in results.items() if name in workloads.TYPICAL]:
        means = [statistics.geometric_mean(gain(s, over=o) for s in inputs) for o in SIDES[::2]]
        print(f"\nGeometric mean: {means[0]:.1f} times stock, {means[1]:.1f} times hand-tuned.")


def draw_chart(results, path):
    from matplotlib import figure, ticker

    chart = figure.Figure(figsize=(7, 8), layout="constrained")
    axes = chart.subplots()
    bars = (
        (-0.2, "layer", "tf1compat, script unchanged", "#1f6fb2"),
        (0.2, "tuned", "hand-tuned tf.data", "#b0b7bf"),
    )
    for offset, side, label, colour in bars:
        shown = {
            row: gain(sides, side) for row, sides in enumerate(results.values()) if side in sides
        }
        widths = [value - 1 for value in shown.values()]
        drawn = axes.barh(
            [row + offset for row in shown], widths, 0.38, 1, label=label, color=colour
        )
        axes.bar_label(drawn, [f"{value:.1f}" for value in shown.values()], padding=3, fontsize=8)
    axes.set(
        xscale="log", xlim=(0.6, 80), xlabel="Rows per second, as a multiple of stock queue runners"
    )
    axes.set_yticks(range(len(results)), list(results))
    axes.xaxis.set_major_formatter(ticker.ScalarFormatter())
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    chart.savefig(path, dpi=110, metadata={"Software": None} if path.suffix == ".png" else None)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(measure.WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=lambda name: Path(name).absolute(), metavar="FILE")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(measure.WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    results = collect(arguments.names or list(measure.WORKLOADS), arguments.rounds)
    print_table(results)
    if arguments.chart:
        draw_chart(results, arguments.chart)


if __name__ == "__main__":
    main()
