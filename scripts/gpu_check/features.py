"""The steps that try warpfit's features on a GPU. Each takes the check, the device, and whether to use small sizes."""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

from gpu_check.check import Check, Json

SMOKE_SECONDS = 55
# What a passing trial may cost the host, beyond compiling.
TRIAL_TARGET_MS = 20
FAULT_VERDICTS = [
    {"ok"},
    {"compile_error"},
    {"crash"},
    {"timeout"},
    {"wrong_result"},
    {"wrong_result"},
    {"wrong_result", "crash"},
    {"wrong_result"},
    {"wrong_result"},
    {"ok"},
]


def skips_without_nvcc(check: Check, gpu: Json, step: str) -> bool:
    skips = gpu["backend"] != "cuda" or not shutil.which("nvcc")
    if skips:
        check.report(step, "skipped", "it needs an NVIDIA GPU, and nvcc on PATH")
    return skips


def nvcc_line(gpu: Json, source: Path, program: Path) -> list[str | Path]:
    """Links the shared runtime by its path: nvcc writes no run path, and NVIDIA's wheels have no libcudart.so."""
    toolkit = Path(shutil.which("nvcc") or "").resolve().parent.parent
    runtime = min(toolkit.glob("lib*/libcudart.so.*"), default=None)
    linking = ["-cudart", "shared"]
    if runtime:
        linking = ["-cudart", "none", "-Xlinker", str(runtime), "-Xlinker", f"-rpath={runtime.parent}"]
    return ["nvcc", "--no-device-link", f"-arch={gpu['arch']}", source, *linking, "-o", program]


def whole_program(check: Check, gpu: Json, small: bool) -> None:
    """Tunes an unedited CUDA program, which must then print the same results with its winners as without."""
    if skips_without_nvcc(check, gpu, "program"):
        return
    source, program = check.programs.problems / "cuda_program/waves.cu", check.scratch / "waves"
    command: list[str | Path] = [program, *(["64", "4"] if small else [])]
    places: list[str | Path] = ["--dir", check.scratch / "waves.warpfit", "--db", check.scratch / "program.db"]
    limit = ["--budget", "2", "--top", "1"] if small else ["--time-limit", "90s"]
    commands: dict[str, list[str | Path]] = {
        "program, build": nvcc_line(gpu, source, program),
        "program, plain": command,
        "program, tune": [
            check.programs.warpfit,
            "tune",
            *places,
            *limit,
            "--source",
            source,
            "--format",
            "json",
            "--",
            *command,
        ],
        "program, run": [check.programs.warpfit, "run", *places, "--", *command],
    }
    output = {}
    for step, words in commands.items():
        passed, output[step] = check.run(step, words, 180)
        if not passed:
            check.verdict("program", False, f"{step}: {check.last_words(step)}")
            return
    summary = json.loads(output["program, tune"])
    # At its own size the program's blocks are so small that any GPU has a winner. At a small one, none may gain.
    has_worked = any(kernel["config"] if small else kernel["substituted"] for kernel in summary["kernels"])
    is_unchanged = output["program, run"] == output["program, plain"]
    results = "the same results" if is_unchanged else "OTHER RESULTS"
    check.verdict("program", has_worked and is_unchanged, f"{summary['speedup']:.2f} times as fast, with {results}")
    for kernel in summary["kernels"]:
        check.detail(f"{kernel['kernel']}: {kernel['reason'] or kernel['config']}")


def smoke(check: Check, gpu: Json, small: bool) -> None:
    """Compiles, verifies, times and stores a few variants of the simplest problem."""
    problem = check.programs.problems / "scale/scale.toml"
    check.verdict_on_trials(
        "smoke", check.tune_file("smoke", problem, ["--device", gpu["device"], "--budget", "4"], SMOKE_SECONDS)
    )


def verification(check: Check, gpu: Json, small: bool) -> None:
    """One wrong element of a large buffer must be found. The variants share a binary, so trials show their cost."""
    problem = check.programs.problems / "one_wrong_element/copy.toml"
    options: list[str | Path] = ["--device", gpu["device"], "--strategy", "exhaustive", "--samples", "1"]
    options += ["--size", "n=4096"] if small else []
    result = check.tune_file("verification", problem, options, 90)
    if not result:
        return
    wrong = [trial["config"]["variant"] for trial in result["trials"] if trial["status"] != "ok"]
    check.verdict("verification", wrong == [1], f"variant 1 has a wrong element; refused: {wrong}")
    with closing(sqlite3.connect(check.scratch / "verification.db")) as store:
        ended_us = [row[0] for row in store.execute("SELECT tried_us FROM trials ORDER BY tried_us")]
    trial_ms = statistics.median(ended_us[i] - ended_us[i - 1] for i in range(1, len(ended_us))) / 1000
    check.detail(f"{trial_ms:.1f} ms from one trial to the next (target {TRIAL_TARGET_MS})")


def nvcc_route(check: Check, gpu: Json, small: bool) -> None:
    """A file with main() and Thrust must be taken to nvcc without being asked."""
    if skips_without_nvcc(check, gpu, "nvcc route"):
        return
    problem = check.programs.problems / "whole_program/solver.toml"
    check.verdict_on_trials("nvcc route", check.tune_file("nvcc route", problem, ["--device", gpu["device"]], 120))


def capture(check: Check, gpu: Json, small: bool) -> None:
    """Builds a program, lists its kernels, captures one launch and tunes that."""
    if skips_without_nvcc(check, gpu, "capture"):
        return
    source = check.programs.problems / "whole_program/solver.cu"
    program, folder, macro = check.scratch / "solver", check.scratch / "captured", "-DDAMPING=0.5f"
    capture: list[str | Path] = [check.programs.warpfit, "capture"]
    commands: dict[str, list[str | Path]] = {
        "capture, build": [*nvcc_line(gpu, source, program), macro],
        "capture, list": [*capture, "--", program],
        "capture, write": [*capture, "--kernel", "damp", "--source", source, macro, "-o", folder, "--", program],
    }
    for step, command in commands.items():
        if not check.run(step, command, 90)[0]:
            check.verdict("capture", False, f"{step}: {check.last_words(step)}")
            return
    options: list[str | Path] = ["--device", gpu["device"], "--budget", "3"]
    check.verdict_on_trials("capture", check.tune_file("capture", folder / "damp.toml", options, 120))


def energy(check: Check, gpu: Json, small: bool) -> None:
    problem = check.programs.problems / "scale/scale.toml"
    options: list[str | Path] = ["--device", gpu["device"], "--objective", "min:energy_j", "--budget", "3"]
    options += [] if small else ["--size", "n=67108864"]
    results = check.warpfit("energy", ["tune", problem, "--db", check.scratch / "energy.db", *options], 120)
    if results and results[0]["best"]:
        metrics = results[0]["best"]["metrics"]
        check.verdict("energy", metrics["energy_j"] > 0, f"{metrics['energy_j']:.3g} J at {metrics['power_w']:.0f} W")
    elif "energy cannot be measured" in check.last_words("energy"):
        check.report("energy", "skipped", check.last_words("energy"))
    else:
        check.verdict("energy", False, check.last_words("energy"))


def conformance(check: Check, gpu: Json, small: bool) -> None:
    passed, output = check.run("conformance", [check.programs.conformance, f"--gtest_filter=*/{gpu['backend']}"], 150)
    counts = {word: len(re.findall(rf"^\[ +{word} +\].* ms\)$", output, re.M)) for word in ("OK", "FAILED", "SKIPPED")}
    detail = f"{counts['OK']} passed, {counts['FAILED']} failed, {counts['SKIPPED']} skipped"
    check.verdict("conformance", passed and counts["OK"] > 0, detail)


def faults(check: Check, gpu: Json, small: bool) -> None:
    problem = check.programs.problems / "faults/faults.toml"
    results = check.warpfit("faults", ["tune", problem, "--device", gpu["device"], "--strategy", "exhaustive"], 120)
    got = {trial["config"]["FAULT"]: trial["status"] for result in results for trial in result["trials"]}
    wrong = [f"FAULT={n} gave {got.get(n)}" for n, allowed in enumerate(FAULT_VERDICTS) if got.get(n) not in allowed]
    check.verdict("faults", not wrong, ", ".join(wrong) if got else check.last_words("faults"))


FEATURES = {
    "smoke": smoke,
    "program": whole_program,
    "conformance": conformance,
    "faults": faults,
    "verification": verification,
    "nvcc": nvcc_route,
    "capture": capture,
    "energy": energy,
}
