"""Where the programs are, and the folder that carries them to a machine which has only a vendor's toolkit."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
IN_BUNDLE = (HERE / "bin/warpfit").exists()
# Every machine has these, and an older copy of one would break the vendor's libraries.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so")
PROBLEM_FOLDERS = ("faults", "scale", "one_wrong_element", "whole_program", "cuda_program")
LIBCLANG_ARCHIVE = "libclang.zip"


@dataclass(frozen=True)
class Programs:
    warpfit: Path
    conformance: Path
    problems: Path  # Holds a folder for each of PROBLEM_FOLDERS.


def find_programs(build: Path) -> Programs:
    if IN_BUNDLE:
        return Programs(HERE / "bin/warpfit", HERE / "bin/conformance_tests", HERE / "problems")
    programs = Programs(
        build / "warpfit", build / "tests/conformance/conformance_tests", HERE.parent / "tests/problems"
    )
    for program in (programs.warpfit, programs.conformance):
        if not program.exists():
            sys.exit(f"gpu-check: {program} is missing; build it with `cmake --build {build}`")
    return programs


def pack_libclang(archive: Path) -> None:
    """warpfit opens libclang at run time. The one in .venv needs no other library, and has clang's headers."""
    native = next(HERE.parent.glob(".venv/lib/python3*/site-packages/clang/native"), None)
    if native is None:
        sys.exit("gpu-check: .venv has no libclang for the bundle; run scripts/make-venv")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as packed:
        for file in [native / "libclang.so", *sorted((native / "resource").rglob("*"))]:
            packed.write(file, file.relative_to(native))


def unpack_libclang(folder: Path) -> Path:
    with zipfile.ZipFile(HERE / LIBCLANG_ARCHIVE) as packed:
        packed.extractall(folder)
    return folder / "libclang.so"


def make_bundle(programs: Programs, bundle: Path) -> None:
    """Copies this script, the programs, every library that they use and the test problems into one folder."""
    for folder in ("bin", "lib"):
        (bundle / folder).mkdir(parents=True, exist_ok=True)
    for program in (programs.warpfit, programs.conformance):
        subprocess.run(["strip", "-o", bundle / "bin" / program.name, program], check=True)
        linked = subprocess.run(["ldd", program], check=True, capture_output=True, text=True).stdout
        for name, path in re.findall(r"(\S+) => (/.*) \(0x", linked):
            if not SYSTEM_LIBRARIES.match(name):
                shutil.copyfile(path, bundle / "lib" / name)
    # `warpfit capture` looks for the libraries that it loads into a program beside itself.
    for library in programs.warpfit.parent.glob("warpfit-capture-*.so"):
        subprocess.run(["strip", "-o", bundle / "bin" / library.name, library], check=True)
    for folder in PROBLEM_FOLDERS:
        shutil.copytree(programs.problems / folder, bundle / "problems" / folder, dirs_exist_ok=True)
    pack_libclang(bundle / LIBCLANG_ARCHIVE)
    shutil.copy(HERE / "gpu-check", bundle)
    shutil.copytree(
        HERE / "gpu_check", bundle / "gpu_check", ignore=shutil.ignore_patterns("__*__"), dirs_exist_ok=True
    )
    megabytes = sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file()) / 1e6
    print(f"{bundle} holds {megabytes:.1f} MB; on the GPU's machine, run {bundle.name}/gpu-check")
