"""Runs warpfit's search and Kernel Tuner's on the same recordings, and prints the tables of docs/performance.md.

DATA holds recordings/KERNEL/DEVICE.json.gz, which are whole Kernel Tuner caches, and t1/hub_KERNEL.json.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy
import peer
from matplotlib.figure import Figure
from numpy.typing import NDArray
from peer import Run

CHECKPOINTS = [10, 25, 50, 100, 200]
GOAL = 0.95
CHAIN = Path(__file__).parents[2] / "tests/problems/chain.toml"
Curve = NDArray[numpy.float64]


def run_program(program: Path, *arguments: str | int | Path) -> list[Run]:
    command = [str(program)] + [str(word) for word in arguments]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def print_table(title: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    names = list(header)
    print(f"\n{title}\n")
    lines: list[Iterable[object]] = [names, ["---"] * len(names), *rows]
    for row in lines:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def grouped(runs: list[Run], key: str) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run[key], []).append(run)
    return groups


def mean_curve(runs: list[Run], key: str = "fractions") -> Curve:
    length = min(CHECKPOINTS[-1], *(len(run[key]) for run in runs))
    return numpy.asarray(numpy.mean([run[key][:length] for run in runs], axis=0))


def print_quality(title: str, runs: list[Run]) -> None:
    curves = {label: mean_curve(group) for label, group in grouped(runs, "label").items()}
    rows = ([label, *(f"{c[n - 1]:.3f}" if n <= len(c) else "" for n in CHECKPOINTS)] for label, c in curves.items())
    print_table(f"Fraction of the optimum: {title}", ["Trials", *CHECKPOINTS], rows)


def seconds_to_goal(runs: list[Run]) -> float | None:
    """The first moment at which the runs' mean fraction of the optimum reaches the goal. None if it never does."""
    moments = numpy.concatenate([run["seconds"] for run in runs])
    gains = numpy.concatenate([numpy.diff(run["fractions"], prepend=0) for run in runs]) / len(runs)
    order = numpy.argsort(moments)
    reached = numpy.flatnonzero(numpy.cumsum(gains[order]) >= GOAL)
    return float(moments[order[reached[0]]]) if reached.size else None


def print_tuning_time(runs: list[Run]) -> None:
    rows = []
    for label, group in grouped(runs, "label").items():
        times = map(seconds_to_goal, grouped(group, "kernel").values())
        rows.append([label, *("not reached" if seconds is None else f"{seconds:.0f} s" for seconds in times)])
    print_table(f"Replayed time until the mean reaches {GOAL} of the optimum", ["", *grouped(runs, "kernel")], rows)


def print_stopping(runs: list[Run]) -> None:
    rows = []
    for kernel, group in grouped(grouped(runs, "label")["auto"], "kernel").items():
        stops = [run["stop"] for run in group]
        fraction = numpy.mean([run["fractions"][run["stop"] - 1] for run in group])
        rows.append([kernel, f"{numpy.mean(stops):.0f}", max(stops), f"{fraction:.3f}"])
    print_table("Where auto stops", ["Kernel", "Mean trials", "Most trials", "Fraction of the optimum"], rows)


def print_costs(program: Path, t1_files: list[Path]) -> None:
    rows = []
    for path in [*t1_files, CHAIN]:
        (built,) = run_program(program, "building", path)
        (asked,) = run_program(program, "proposals", path)
        rows.append(
            [
                path.stem,
                f"{built['valid']:,.0f}",
                f"{built['ms']:.1f} ms, {built['mb']:.1f} MB",
                "not run" if path == CHAIN else f"{peer.building_ms(path):.0f} ms",
                f"{asked['mean_ms']:.1f} ms",
                f"{asked['slowest_ms']:.0f} ms",
                f"{asked['stored']:,} trials: {asked['resume_ms']:.0f} ms, {asked['peak_mb']:.0f} MB",
            ]
        )
    header = ["Space", "Valid", "Building", "Kernel Tuner's", "Proposal, mean", "Slowest", "Resuming"]
    print_table("CPU time and memory", header, rows)


def plot(runs: list[Run], path: Path) -> None:
    kernels = grouped(runs, "kernel")
    figure = Figure(figsize=(5 * len(kernels), 3.8), layout="constrained")
    for column, (kernel, kernel_runs) in enumerate(kernels.items(), start=1):
        axes = figure.add_subplot(1, len(kernels), column)
        for label, group in grouped(kernel_runs, "label").items():
            is_ours = label in ("auto", "auto, with history")
            if is_ours or label == "random" or label.startswith("Kernel Tuner"):
                curve = mean_curve(group)
                axes.plot(range(1, len(curve) + 1), curve, "-" if is_ours else "--", label=label, lw=1 + is_ours)
        lowest = mean_curve(grouped(kernel_runs, "label")["random"])[4]
        axes.set(title=kernel, xlabel="trials", ylabel="fraction of the optimum", xscale="log")
        axes.set(xlim=(5, CHECKPOINTS[-1]), ylim=(lowest - 0.02, 1.005))
        axes.set_xticks(CHECKPOINTS, map(str, CHECKPOINTS))
        axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="lower right")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/bench/search/search_bench"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--peer-seeds", type=int, default=20)
    parser.add_argument("--synthetic-seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, help="default: one for each core")
    parser.add_argument("--plot", type=Path, help="where to write the convergence plot")
    parser.add_argument("--costs-only", action="store_true", help="only the table of CPU time and memory")
    options = parser.parse_args()

    print(f"Kernel Tuner {version('kernel_tuner')}")
    print_costs(options.program, sorted(options.data.glob("t1/hub_*.json")))
    if options.costs_only:
        return
    with ProcessPoolExecutor(options.jobs) as pool:
        made_up = pool.submit(run_program, options.program, "synthetic", options.synthetic_seeds)
        ours, timed, theirs = [], [], []
        for kernel in sorted(options.data.glob("recordings/*/")):
            recordings = sorted(kernel.glob("*.json.gz"))
            t1_file = options.data / f"t1/hub_{kernel.name}.json"
            ours.append(pool.submit(run_program, options.program, "recorded", options.seeds, *recordings))
            timed.append(pool.submit(run_program, options.program, "time", options.seeds, *recordings))
            theirs.append(pool.submit(peer.runs, recordings, t1_file, options.peer_seeds))
    runs = [run for job in ours + theirs for run in job.result()]
    print_quality("all recordings", runs)
    for kernel, group in grouped(runs, "kernel").items():
        print_quality(kernel, group)
    print_tuning_time([run for job in timed + theirs for run in job.result()])
    if options.plot:
        plot(runs, options.plot)
    print_quality("made-up kernels", made_up.result())
    print_stopping(runs + made_up.result())


if __name__ == "__main__":
    main()
