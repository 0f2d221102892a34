"""warpfit against Kernel Tuner: wall time from a cold start to a configuration within 5% of the best.

Both get the same kernel, space and device, verify every variant, and start with no cache.
docs/performance.md has the method.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
OURS = ("auto", "exhaustive")
CLOSE_ENOUGH = 1.05
# The judge measures so many of each sweep's best, and each search's leaders unless both sweeps put them far behind.
CONTENDERS = 16
FAR_BEHIND = 1.5

Config = frozenset[tuple[str, int]]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    leaders: list[tuple[float, Config]]  # Each with the moment when it was announced.
    output: Any

    @property
    def winner(self) -> Config:
        return config_of(self.output[0]["best"])

    def slowdowns(self) -> dict[Config, float]:
        times = {config_of(trial): trial["time_ms"] for trial in self.output[0]["trials"] if trial["time_ms"]}
        return {config: ms / min(times.values()) for config, ms in times.items()}

    def seconds_to(self, good: set[Config]) -> float:
        moments = [*self.leaders, (self.seconds, self.winner)]
        return next((seconds for seconds, config in moments if config in good), math.inf)


def config_of(trial: Any) -> Config:
    return frozenset(trial["config"].items())


@contextmanager
def cold_start() -> Iterator[tuple[Path, dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        places = ("WARPFIT_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR")
        switches = {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1", "CUDA_CACHE_DISABLE": "1"}
        # Unpinned, PoCL's threads sometimes share a core, which doubles a time at random.
        switches["POCL_AFFINITY"] = "1"
        yield Path(folder), os.environ | dict.fromkeys(places, folder) | switches


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def run(command: list[str]) -> Run:
    with cold_start() as (folder, environment), (folder / "result.json").open("w+") as output:
        start = time.monotonic()
        cpu_start = children_cpu_seconds()
        log = []
        leaders = []
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        ) as process:
            for line in process.stderr or []:
                log.append(line)
                if "best so far" in line:
                    leader = frozenset((name, int(value)) for name, value in re.findall(r"(\w+)=(\d+)", line))
                    leaders.append((time.monotonic() - start, leader))
        seconds = time.monotonic() - start
        if process.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{''.join(log[-20:])}")
        output.seek(0)
        return Run(seconds, children_cpu_seconds() - cpu_start, leaders, json.loads(output.read() or "null"))


class Race:
    def __init__(self, kernel: str, folder: Path, options: argparse.Namespace) -> None:
        self.options = options
        self.problem = folder / f"{kernel}.toml"
        on_cuda = options.device.startswith("cuda")
        source = f"{kernel}.cu" if on_cuda else f"{kernel}.cl"
        dialect = (HERE / "opencl_on_cuda.h").read_text() if on_cuda else ""
        (folder / source).write_text(dialect + (HERE / f"{kernel}.cl").read_text())
        self.problem.write_text((HERE / f"{kernel}.toml").read_text().replace(f"{kernel}.cl", source))
        run(self.rival("answer"))

    def rival(self, action: str) -> list[str]:
        return [sys.executable, str(HERE / "rival.py"), action, str(self.problem)]

    def tune(self, strategy: str, seed: int | None = None) -> Run:
        """Without a seed, there is no budget either."""
        search = ["--strategy", strategy]
        if seed is not None:
            search += ["--budget", str(self.options.budget), "--seed", str(seed)]
        if strategy not in OURS:
            return run([*self.rival("tune"), *search])
        ours = ["--device", self.options.device, "--format", "json", "--timing", "warm"]
        return run([str(self.options.warpfit.resolve()), "tune", str(self.problem), *ours, *search])

    def judge(self, sweeps: list[Run], searches: list[Run]) -> dict[Config, float]:
        """The re-measured time, over the best one, of whatever could be within 5% or was reported as a winner."""
        contenders = {each.winner for each in sweeps + searches}
        leaders = {config for each in searches for _, config in each.leaders}
        for slowdowns in map(Run.slowdowns, sweeps):
            contenders |= set(sorted(slowdowns, key=slowdowns.__getitem__)[:CONTENDERS])
            contenders |= {config for config in leaders if slowdowns[config] < FAR_BEHIND}
        configs = list(contenders)
        verdict = run([*self.rival("judge"), "--configs", json.dumps([dict(config) for config in configs])]).output
        print(
            f"  the judge measured {len(configs)}; its two halves differ by {verdict['disagreement']:.1%} at the median"
        )
        times = verdict["times"]
        return {config: ms / min(times) for config, ms in zip(configs, times, strict=True)}


def name_of(strategy: str) -> str:
    return f"{'warpfit' if strategy in OURS else 'Kernel Tuner'} {strategy}".ljust(30)


def report_arrivals(searches: dict[str, list[Run]], good: set[Config]) -> None:
    """A run that never arrives counts with its whole time for Kernel Tuner, and as endless for warpfit."""
    medians = {}
    for strategy, runs in searches.items():
        times = [each.seconds_to(good) for each in runs]
        at_least = [min(seconds, each.seconds) for seconds, each in zip(times, runs, strict=True)]
        medians[strategy] = statistics.median(times if strategy in OURS else at_least)
        shown = " ".join(f"{'>' * math.isinf(a)}{b:.1f}" for a, b in zip(times, at_least, strict=True))
        print(f"  to within 5%  {name_of(strategy)} median {medians[strategy]:6.1f} s ({shown})")
    ours = medians.pop("auto")
    print(f"  to within 5%  ratio to the quickest of Kernel Tuner's: {min(medians.values()) / ours:.2f}")


def report_race(race: Race) -> None:
    options = race.options
    print(race.problem.stem, flush=True)
    sweeps = {strategy: race.tune(strategy) for strategy in ("exhaustive", "brute_force")}
    if options.sweeps_only:
        for strategy, sweep in sweeps.items():
            print(f"  sweep         {name_of(strategy)} {sweep.seconds:6.1f} s ({sweep.cpu_seconds:.1f} s of CPU)")
        print(f"  sweep         ratio {sweeps['brute_force'].seconds / sweeps['exhaustive'].seconds:.2f}")
        return
    searches: dict[str, list[Run]] = {strategy: [] for strategy in ("auto", *options.peer_strategies)}
    for seed in range(1, options.seeds + 1):
        for strategy, runs in searches.items():
            runs.append(race.tune(strategy, seed))
    slowdown = race.judge(list(sweeps.values()), [each for runs in searches.values() for each in runs])
    good = {config for config, ratio in slowdown.items() if ratio <= CLOSE_ENOUGH}

    print(
        f"  {len(sweeps['exhaustive'].slowdowns())} configurations, {len(good)} of those judged within 5% of the best"
    )
    for strategy, sweep in sweeps.items():
        cost = f"{sweep.seconds:6.1f} s ({sweep.cpu_seconds:.1f} s of CPU)"
        print(f"  sweep         {name_of(strategy)} {cost}, winner at {slowdown[sweep.winner]:.2f}")
    print(f"  sweep         ratio {sweeps['brute_force'].seconds / sweeps['exhaustive'].seconds:.2f}")
    for strategy, runs in searches.items():
        seconds = statistics.median(each.seconds for each in runs)
        ratios = " ".join(f"{slowdown[each.winner]:.2f}" for each in runs)
        share = f"{sum(each.winner in good for each in runs)} of {len(runs)} winners within 5% ({ratios})"
        print(f"  whole run     {name_of(strategy)} median {seconds:6.1f} s, {share}")
    report_arrivals(searches, good)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=["blur", "product", "nbody"])
    parser.add_argument("--warpfit", type=Path, default=HERE / "../../build/warpfit")
    parser.add_argument("--device", choices=["opencl", "cuda"], default="opencl", help="its first device is used")
    parser.add_argument("--peer-strategies", nargs="+", default=["genetic_algorithm", "dual_annealing"])
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--budget", type=int, default=80, help="the trials of each search")
    parser.add_argument("--sweeps-only", action="store_true", help="time the two exhaustive sweeps, and no searches")
    options = parser.parse_args()
    if options.device == "opencl":
        print("PoCL, for both tuners: POCL_KERNEL_CACHE=0, POCL_AFFINITY=1, and an empty POCL_CACHE_DIR")
    for kernel in options.kernels:
        with tempfile.TemporaryDirectory() as folder:
            report_race(Race(kernel, Path(folder), options))


if __name__ == "__main__":
    main()
