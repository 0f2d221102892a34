"""Kernel Tuner's side of the search benchmark, through its own simulation mode and search space."""

import gzip
import itertools
import json
import random
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from kernel_tuner.searchspace import Searchspace

Run = dict[str, Any]

# Of twelve strategies tried on these recordings, the one that led at 25 and 50 trials, at 100, and at 200.
STRATEGIES = ["dual_annealing", "adaptive_tabu_greywolf", "genetic_algorithm"]
TRIALS = 400
EFFORTS = ["compile_time", "verification_time", "benchmark_time"]


def read_t1_space(path: Path) -> tuple[dict[str, list[Any]], list[str]]:
    """Evaluates the file's values as Python, as Kernel Tuner does."""
    space = json.loads(path.read_text())["ConfigurationSpace"]
    parameters = {parameter["Name"]: eval(parameter["Values"]) for parameter in space["TuningParameters"]}
    return parameters, [condition["Expression"] for condition in space["Conditions"]]


def building_ms(t1_file: Path) -> float:
    parameters, conditions = read_t1_space(t1_file)
    start = time.process_time()
    Searchspace(parameters, conditions, max_threads=2**30)
    return 1000 * (time.process_time() - start)


def cost_of(entry: dict[str, Any]) -> float:
    cost = entry.get("time")
    return cost if isinstance(cost, float) else float("inf")


def search(header: dict[str, Any], cache: Path, conditions: list[str], strategy: str, seed: int) -> list[str]:
    """The cache keys of the distinct configurations tried, in order."""
    random.seed(seed)
    numpy.random.seed(seed)
    with warnings.catch_warnings(action="ignore"):
        results, _ = kernel_tuner.tune_kernel(
            header["kernel_name"],
            f"__global__ void {header['kernel_name']}() {{}}",
            header["problem_size"],
            [],
            header["tune_params"],
            restrictions=list(conditions),
            strategy=strategy,
            strategy_options={"max_fevals": TRIALS},
            cache=str(cache),
            simulation_mode=True,
            quiet=True,
        )
    keys = (",".join(str(result[name]) for name in header["tune_params_keys"]) for result in results if result)
    return [key for key in dict.fromkeys(keys) if key in header["cache"]][:TRIALS]


def runs_on(recording: Path, t1_file: Path, first_seed: int, seeds: int) -> Iterator[Run]:
    data = json.loads(gzip.decompress(recording.read_bytes()))
    entries = data["cache"]
    for entry in entries.values():
        entry.pop("times", None)  # Unused, and slow to load for each run.
    optimum = min(map(cost_of, entries.values()))
    _, conditions = read_t1_space(t1_file)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache.json")
        cache.write_text(json.dumps(data, indent=0))
        for strategy, seed in itertools.product(STRATEGIES, range(first_seed, first_seed + seeds)):
            tried = [entries[key] for key in search(data, cache, conditions, strategy, seed)]
            # A strategy that ends early keeps its best, and spends no more time.
            idle = [0.0] * (TRIALS - len(tried))
            fractions = [optimum / cost_of(entry) for entry in tried] + idle
            seconds = [sum(entry.get(effort, 0) for effort in EFFORTS) / 1000 for entry in tried] + idle
            yield {
                "label": f"Kernel Tuner {strategy}",
                "kernel": recording.parent.name,
                "fractions": list(itertools.accumulate(fractions, max)),
                "seconds": list(itertools.accumulate(seconds)),
            }


def runs(recordings: list[Path], t1_file: Path, seeds: int) -> list[Run]:
    return [run for index, path in enumerate(recordings) for run in runs_on(path, t1_file, index * seeds, seeds)]
