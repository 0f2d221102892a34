#!/usr/bin/env python3
"""Runs the first `console` block of the manual's pages, and checks that each command prints what its page shows.

The words must be the same. Numbers, device names and line breaks may differ, and `...` stands for any text.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each page, and what its example needs: a back end that has a device, or a compiler.
PAGES = {
    "built-ins.md": ["cpu"],
    "capture.md": ["opencl"],
    "cpu-device.md": ["cpu"],
    "energy.md": ["cpu"],
    "export.md": ["cpu"],
    "init.md": ["cpu"],
    "inspect.md": ["nvrtc"],
    "more-to-tune.md": ["nvrtc"],
    "other-tuners.md": ["cpu"],
    "problem-files.md": ["cpu"],
    "scaling.md": ["cpu"],
    "spaces.md": [],
    "store.md": ["cpu"],
    "tuning.md": ["cpu"],
    "verification.md": ["cpu"],
}

# The devices on which the manual's output was made.
SHOWN_DEVICE = r"(pthread-\S+-)?AMD\s+EPYC"
HASH = r"\b(?=[a-f]*\d)[0-9a-f]{8,}\b"
NUMBER = r"(?<![\w])-?\d+(\.\d+)?(e[-+]?\d+)?"

# What is printed or left out as the clock decides, once its numbers have become #.
DECIDED_BY_TIMING = [
    r" ?\(#% interval # to #\)",
    r", #% interval # to #",
    r"#x over the default \(# ms\)",
    r"none: nothing beat the default beyond noise, so it is kept",
    r"; it does not beat the default beyond noise",
    r"over #% is possible where .* the kernel avoids",
    r", # cut short",
    r", # while the device was throttled",
    r"; the device was throttled",
    r"^warpfit: trial #/#: best so far.*",
]


@dataclass
class Step:
    command: str
    shown: str = ""


def opening_example(page: Path) -> list[Step]:
    block = re.search(r"^```console\n(\$ .*?)^```", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    if block is None:
        raise ValueError(f"{page} has no console block that begins with a command")
    steps: list[Step] = []
    for line in block[1].replace("\\\n", " ").splitlines():
        if line.startswith("$ "):
            steps.append(Step(line.removeprefix("$ ")))
        else:
            steps[-1].shown += line + "\n"
    return steps


def with_kernels_by_name(text: str) -> str:
    """`capture` lists a program's kernels in the order of their times, which a busy machine can change."""
    before, heading, rows = text.partition("launches  time_ms\n")
    return before + heading + "\n".join(sorted(rows.splitlines()))


def shape(text: str) -> str:
    """The text without what differs from run to run."""
    text = " ".join(with_kernels_by_name(text).split())
    text = re.sub(NUMBER, "#", re.sub(HASH, "#", text))
    text = re.sub(r"# min( # s)?\b", "# s", text)
    for phrase in DECIDED_BY_TIMING:
        text = re.sub(phrase, "", text)
    return " ".join(text.split())


def fits(shown: str, printed: str) -> bool:
    pieces = shape(re.sub(SHOWN_DEVICE, "...", shown)).split("...")
    pattern = ".*".join(re.escape(piece.strip()) for piece in pieces)
    return re.fullmatch(pattern, shape(printed)) is not None


def split_notices(text: str) -> tuple[list[str], str]:
    """warpfit's notices, each with its indented further lines, and the rest of the text."""
    notice = re.compile(r"^warpfit: .*\n(?:  .*\n)*", flags=re.MULTILINE)
    return notice.findall(text), notice.sub("", text)


def prints_as_shown(shown: str, printed: str) -> bool:
    shown_notices, shown_rest = split_notices(shown)
    printed_notices, printed_rest = split_notices(printed)
    # A machine adds notices of its own, such as that it has no GPU, so only those that the page shows are compared.
    for notice in filter(shape, shown_notices):
        if not any(fits(notice, candidate) for candidate in printed_notices):
            return False
    return fits(shown_rest, printed_rest)


def first_fault(steps: list[Step], folder: Path, environment: dict[str, str]) -> str | None:
    for step in steps:
        if step.command.startswith("cd "):
            folder /= step.command.removeprefix("cd ")
            continue
        result = subprocess.run(
            ["bash", "-c", step.command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        expected_status = 1 if "wrong_result" in step.shown else 0
        if result.returncode not in (0, expected_status):
            return f"`{step.command}` had the exit status {result.returncode}:\n{result.stdout}"
        if not prints_as_shown(step.shown, result.stdout):
            return f"for `{step.command}`, the page shows\n{step.shown}but it printed\n{result.stdout}"
    return None


def available_here(warpfit: Path, environment: dict[str, str]) -> set[str]:
    listing = subprocess.run([warpfit, "devices", "--format", "json"], env=environment, capture_output=True, check=True)
    rows = json.loads(listing.stdout)
    back_ends = {row["backend"] for row in rows if row["available"]}
    compilers = {row["compiler"].split()[0] for row in rows if row.get("compiler")}
    return back_ends | compilers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpfit", type=Path, help="the built command")
    parser.add_argument("pages", type=Path, nargs="*", default=[ROOT / "docs" / name for name in PAGES])
    arguments = parser.parse_args()
    warpfit = arguments.warpfit.resolve()

    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "WARPFIT_DB")}
        environment["PATH"] = f"{warpfit.parent}{os.pathsep}{environment['PATH']}"
        environment["WARPFIT_CACHE"] = f"{scratch}/cache"
        environment["WARPFIT_LOCKS"] = scratch
        available = available_here(warpfit, environment)
        for page in arguments.pages:
            if missing := set(PAGES.get(page.name, [])) - available:
                print(f"{page.name}: skipped, for lack of {', '.join(sorted(missing))}")
                continue
            folder = Path(scratch, page.stem)
            shutil.copytree(ROOT / "examples", folder / "examples")
            start = time.monotonic()
            fault = first_fault(opening_example(page), folder, environment)
            print(f"{page.name}, in {time.monotonic() - start:.1f} s: {fault or 'ok'}", flush=True)
            failures += fault is not None
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
