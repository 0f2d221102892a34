#!/usr/bin/env python3
"""Runs clang-tidy on the given files, as build/ compiles them, and skips those that have passed before.

A pass is remembered in the user's cache folder, under a hash of the file, the project headers that it includes, its
flags, .clang-tidy and the tool's version. The checkout's own path is left out, so all checkouts share the passes.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warpfit-lint"
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """A translation unit: its source, its flags, and every file of the checkout that it reads."""

    source: Path
    flags: tuple[str, ...]
    inputs: frozenset[Path]


@cache
def direct_includes(file: Path, folders: tuple[Path, ...]) -> list[Path]:
    candidates = [folder / name for name in INCLUDE.findall(file.read_text()) for folder in (file.parent, *folders)]
    return [path.resolve() for path in candidates if path.is_file()]


def unit_of(source: Path, command: str) -> Unit:
    words = shlex.split(command)
    words = words[1 : words.index("-o")]
    if "-include" in words:  # clang cannot read g++'s precompiled header.
        del words[words.index("-include") : words.index("-include") + 2]
    flags = tuple(word for word in words if word != "-Werror" and not word.startswith("--param"))
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith(f"-I{ROOT}"))
    inputs: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        if file not in inputs and file.is_relative_to(ROOT):
            inputs.add(file)
            pending += direct_includes(file, folders)
    return Unit(source, flags, frozenset(inputs))


def all_units() -> list[Unit]:
    """Those that are written by hand and the batches of them, once each."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    return [
        unit_of(source, command)
        for source, command in commands.items()
        if source.suffix in (".c", ".cpp")
        and source.is_file()
        and (source.parent == BUILD / "batches" or not source.is_relative_to(BUILD))
    ]


def units_covering(files: set[Path]) -> list[Unit]:
    """The given sources, and for each other given file that none of them reads, the smallest unit that does."""
    units = sorted(all_units(), key=lambda unit: len(unit.inputs))
    chosen = [unit for unit in units if unit.source in files]
    uncovered = files.difference(*(unit.inputs for unit in chosen))
    for unit in units:
        if uncovered & unit.inputs:
            chosen.append(unit)
            uncovered -= unit.inputs
    for file in sorted(uncovered):
        print(f"clang-tidy: skipped {file.relative_to(ROOT)}, which build/ does not compile", file=sys.stderr)
    return chosen


def pass_marker(unit: Unit, version: str) -> Path:
    texts = [(str(file.relative_to(ROOT)), file.read_text()) for file in sorted(unit.inputs | {ROOT / ".clang-tidy"})]
    flags = [flag.replace(str(ROOT), ".") for flag in unit.flags]
    return PASSES / hashlib.sha256(json.dumps([version, flags, texts]).encode()).hexdigest()


def passes(unit: Unit, version: str) -> bool:
    marker = pass_marker(unit, version)
    if marker.exists():
        return True
    command = [TIDY, "--quiet", f"--header-filter=^{re.escape(str(ROOT))}/", str(unit.source), "--", *unit.flags]
    # The flags are written for g++, and clang lacks a few of them.
    command += ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    # clang blames us for what libstdc++ 12 calls within ranges::stable_sort. The build itself reports real uses.
    command += ["-Wno-deprecated-declarations"]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    marker.touch()
    return True


def main() -> int:
    if not (BUILD / "compile_commands.json").exists():
        sys.exit("clang-tidy needs a configured build: run scripts/test or `cmake --preset default` first")
    PASSES.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    units = units_covering({Path(name).resolve() for name in sys.argv[1:]})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, version), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
