"""tune() and lookup(). Every rule is the command's: these write a problem file, and pass options on."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
import tomli_w

from warpfit._arguments import Declared, save_arguments
from warpfit._command import InputError, WarpfitError, run_json
from warpfit._results import Configuration, Result

StrPath = str | os.PathLike[str]
PROBLEM_SUFFIXES = (".toml", ".json")


def plain(value: Any) -> Any:
    """NumPy's numbers, ranges and tuples as the values that TOML has."""
    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    return [plain(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else value


def options_of(**given: Any) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]


def size_text(size: Mapping[str, Any] | None) -> str | None:
    return ",".join(f"{name}={value}" for name, value in size.items()) if size else None


def store_path(db: StrPath | None) -> Path:
    return Path(db or os.environ.get("WARPFIT_DB") or "warpfit.db").absolute()


def place_source(source: StrPath, name: str, folder: Path) -> str:
    if not isinstance(source, str):
        return os.path.abspath(source)
    # Every CUDA or HIP kernel is declared with this word, and OpenCL does not have it.
    file = folder / (name + (".cu" if "__global__" in source else ".cl"))
    file.write_text(source, encoding="utf-8")
    return file.name


def read_signature(problem: dict[str, Any], file: Path, device: str | None) -> list[Declared]:
    """Asks with a problem that has the source, the parameters and the kernel, and a stand-in for the data."""
    launch = {**problem["launch"][0], "args": ["data"]}
    question = {**problem, "buffers": {"data": {"type": "u8", "count": 1, "role": "output"}}, "launch": [launch]}
    asked = file.with_name("signature.toml")
    asked.write_text(tomli_w.dumps(question), encoding="utf-8")
    try:
        kernels: dict[str, list[Declared]] = run_json(["signature", str(asked), *options_of(device=device)])
    finally:
        asked.unlink()
    return next(iter(kernels.values()))


def tune(
    source: StrPath,
    kernel: str | None = None,
    args: Sequence[Any] = (),
    *,
    size: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    grid: Sequence[int | str] = (),
    block: Sequence[int | str] = (),
    shared: int | str = 0,
    constraints: Sequence[str] = (),
    defines: Mapping[str, int | str] | None = None,
    options: Sequence[str] = (),
    include_dirs: Sequence[StrPath] = (),
    verify: Mapping[str, float] | None = None,
    device: str | None = None,
    budget: int | None = None,
    time_limit: float | str | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    db: StrPath | None = None,
    progress: bool = True,
) -> Result:
    """Searches for a kernel's best configuration, and stores it.

    `source` is CUDA, HIP or OpenCL text, or a Path to such a file or to a problem file. Each of `args` is an array, a
    number, None for a null pointer, or an argument as a problem file writes it, such as "local(4 * BLOCK)". An array
    behind a pointer to const is an input, and any other is checked against the default configuration's result.

    The other keywords are a problem file's keys and the command's options. `time_limit` is in seconds, or like "5m".
    Ctrl-C keeps the trials so far, and the same call resumes.
    """
    sizes = plain(size or {})
    if not isinstance(source, str) and Path(source).suffix in PROBLEM_SUFFIXES:
        if kernel or len(args) or parameters or grid or block or constraints or defines or options or verify:
            raise InputError(f"{os.fspath(source)} is a problem file, so it describes the kernel itself")
        file = Path(source).absolute()
    elif kernel is None:
        raise InputError("give kernel=, the name of the kernel to tune")
    else:
        name = kernel.partition("<")[0].rpartition("::")[2].strip()
        if not name.isidentifier():
            raise InputError(f"'{kernel}' is not the name of a kernel")
        # The store knows a problem by its file, so each kernel's stays in one place, beside the store.
        folder = store_path(db).with_suffix(".problems") / name
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"{name}.toml"
        launch = {"kernel": kernel, "grid": plain(grid), "block": plain(block), "shared": plain(shared)}
        problem = {
            "name": name,
            "source": place_source(source, name, folder),
            "constraints": plain(constraints),
            "options": plain(options),
            "include_dirs": [os.path.abspath(path) for path in include_dirs],
            "size": sizes,
            "parameters": plain(parameters or {}),
            "defines": plain(defines or {}),
            "verify": plain(verify or {}),
            "launch": [launch],
        }
        arguments = save_arguments(args, read_signature(problem, file, device), sizes, folder)
        launch["args"] = arguments.args
        file.write_text(tomli_w.dumps({**problem, "buffers": arguments.buffers}), encoding="utf-8")

    settings = options_of(
        db=store_path(db),
        size=size_text(sizes),
        device=device,
        budget=budget,
        time_limit=time_limit,
        strategy=strategy,
        seed=seed,
    )
    reports = run_json(["tune", str(file), *settings], show_progress=progress)
    return Result.from_json(reports[0], file)


def lookup(
    problem: StrPath, *, size: Mapping[str, Any] | None = None, device: str | None = None, db: StrPath | None = None
) -> Configuration | None:
    """The stored winner that may be used at this size on this device, or None. `problem` is a name or a file."""
    options = options_of(db=store_path(db), size=size_text(size), device=device)
    try:
        rows = run_json(["query", os.fspath(problem), *options])
    except InputError:
        raise
    except WarpfitError:
        return None  # There is no store, or it has nothing to say of this problem or device.
    winners: list[Configuration] = [row["config"] for row in rows if row["match"] != "default"]
    if len(winners) > 1:
        raise InputError(f"{len(winners)} profiles of {os.fspath(problem)} fit; choose with device= and size=")
    return winners[0] if winners else None
