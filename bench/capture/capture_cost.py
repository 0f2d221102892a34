#!/usr/bin/env python3
"""What `warpfit capture` adds to a launch that it does not capture, and to a program's memory when it captures one."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path


def first_number(command: list[str]) -> float:
    return float(subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()[0])


def compare_launches(warpfit: str, program: Path, folder: str, rounds: int) -> None:
    ways = {
        "alone": [],
        "listing": [warpfit, "capture", "--"],
        "waiting for a later launch": [
            warpfit,
            "capture",
            "--kernel",
            "touch",
            "--skip",
            "2000000",
            "-o",
            folder,
            "--",
        ],
    }
    times: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):
        for way, prefix in ways.items():
            times[way].append(first_number([*prefix, str(program)]))
    alone = statistics.median(times["alone"])
    for way, samples in times.items():
        median = statistics.median(samples)
        print(f"{program.name}, {way}: {median:.2f} us a launch ({median - alone:+.2f})")


def compare_memory(warpfit: str, program: Path, folder: str, gigabytes: int) -> None:
    command = [str(program), str(gigabytes)]
    first_number(command)  # So that the driver's compiler is not part of either figure.
    alone = first_number(command)
    capture = [warpfit, "capture", "--kernel", "touch", "-o", folder, "--", *command]
    with subprocess.Popen(capture, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        captured = float(process.stdout.read())
        largest = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6
    saved = sum(file.stat().st_size for file in Path(folder).rglob("*.bin")) / 1e9
    print(f"{saved:.1f} GB saved: the program peaks at {captured:.0f} MB, and at {alone:.0f} MB alone")
    print(f"the largest process that warpfit waited for, or warpfit itself, peaks at {largest:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the benchmarks")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--gigabytes", type=int, default=10, help="needs as much room in TMPDIR; 0 leaves it out")
    options = parser.parse_args()
    warpfit = str(options.build / "warpfit")
    programs = options.build / "bench/capture"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("preload_bench", "capture_bench"):
            compare_launches(warpfit, programs / name, folder, options.rounds)
        if options.gigabytes > 0:
            compare_memory(warpfit, programs / "capture_bench", folder, options.gigabytes)


if __name__ == "__main__":
    main()
