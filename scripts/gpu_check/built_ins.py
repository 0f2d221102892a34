"""Tunes the built-in problems, and holds each against its target."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from gpu_check.cases import Case
from gpu_check.check import Check, first_line

# A search has barely left its starting points before this, so a figure would judge the default and not the kernel.
LEAST_TUNED_TRIALS = 30
# What a case takes beyond its search: its data, its reference, the confirmation, other sizes and the vendor's library.
FIXED_SECONDS = 25
LEAST_SEARCH_SECONDS = 5


def search_seconds_for(cases: list[Case], seconds_left: float) -> float:
    """The first case's share of what is left once every case has had its fixed cost."""
    to_share = seconds_left - FIXED_SECONDS * len(cases)
    return max(LEAST_SEARCH_SECONDS, to_share * cases[0].weight / sum(case.weight for case in cases))


def tune(check: Check, case: Case, options: list[str | Path], search_seconds: float) -> None:
    limit = ["--time-limit", f"{search_seconds:.1f}s"]
    results = check.warpfit(case.label, ["tune", case.problem, *options, *limit], search_seconds + 4 * FIXED_SECONDS)
    if not results or not results[0]["best"]:
        check.verdict(case.label, False, check.last_words(case.label))
        return
    result = results[0]
    statuses = [trial["status"] for trial in result["trials"]]
    broken = [f"{statuses.count(s)} {s}" for s in ("compile_error", "wrong_result", "crash") if s in statuses]
    rates = [f"{value:.4g} {name}" for name, value in result["best"]["metrics"].items() if name.endswith("/s")]
    facts = [f"{result['best']['time_ms']:.4g} ms", *rates, f"{len(statuses)} trials", *broken]
    is_tuned = len(statuses) >= LEAST_TUNED_TRIALS
    if broken or is_tuned:
        check.verdict(case.label, not broken, ", ".join(facts))
    else:
        check.report(case.label, "not tuned", ", ".join(facts))
    for failure in result["failures"]:
        if failure["status"] != "too_large":
            check.detail(f"{failure['status']}: {first_line(failure['message'])}")
    for rival in result["rival_failures"]:
        check.detail(f"{rival['name']}: {rival['status']}: {first_line(rival['message'])}")
    for figure in case.figures:
        value = figure.read(result)
        measured = "not measured" if value is None else f"{value:.2f}"
        if value is not None and not is_tuned:
            measured += " (not tuned)"
        elif value is not None and figure.target is not None:
            measured += " (met)" if value >= figure.target else " (MISSED)"
        target = "none" if figure.target is None else f"{figure.target:g}"
        check.detail(f"{figure.name}: {measured}; target on an H100: {target}")
        check.table.append(f"| `{case.label}` | {figure.name} | {target} | {measured} | {len(statuses)} |")


def sanitize(check: Check, case: Case, options: list[str | Path]) -> None:
    """Runs a few configurations under compute-sanitizer's tools for memory, races and barriers."""
    for tool in ("memcheck", "racecheck", "synccheck"):
        step = f"{case.problem} {tool}"
        sanitizer: list[str | Path] = ["compute-sanitizer", "--tool", tool, "--target-processes", "all"]
        sample = [
            "--strategy",
            "random",
            "--budget",
            "3",
            "--timeout",
            "60s",
            "--db",
            check.environment["WARPFIT_DB"] + tool,
        ]
        passed, output = check.run(
            step, [*sanitizer, check.programs.warpfit, "tune", case.problem, *options, *sample], 90
        )
        summaries = re.findall(r"SUMMARY: (\d+) .*", output)
        found = sum(map(int, summaries))
        check.verdict(
            step,
            passed and bool(summaries) and found == 0,
            f"{found} reports" if summaries else check.last_words(step),
        )


def check_cases(check: Check, cases: list[Case], device: str, arguments: argparse.Namespace) -> None:
    small_sizes = {problem["name"]: problem["cpu_size"] for problem in check.warpfit("problems", ["problems"], 30)}
    for index, case in enumerate(cases):
        size = small_sizes.get(case.problem, {}) if arguments.small or arguments.sanitize else {}
        given = dict(pair.split("=") for pair in case.size.split())
        if size and "m" in given:
            continue  # Its point is its own size.
        size = size | given
        options: list[str | Path] = ["--device", device]
        options += ["--size", ",".join(f"{name}={value}" for name, value in size.items())] if size else []
        options += ["--set", case.pinned] if case.pinned else []
        if arguments.sanitize:
            check.attempt(case.label, sanitize, check, case, options)
        elif check.seconds_left() < FIXED_SECONDS + LEAST_SEARCH_SECONDS:
            check.report(case.label, "not run", "out of time")
        else:
            options += ["--budget", arguments.budget] if arguments.budget else []
            check.attempt(
                case.label, tune, check, case, options, search_seconds_for(cases[index:], check.seconds_left())
            )
