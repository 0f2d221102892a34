"""The built-in problems to tune, and the figures and targets of each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from gpu_check.check import Json


def over_library(result: Json) -> float | None:
    """Each library is held against the winner's time from the same rounds."""
    return min((rival["time_ms"] / rival["winner_ms"] for rival in result["rivals"]), default=None)


def over_copy(result: Json) -> float | None:
    copy = result.get("copy_gb_per_s")
    return result["best"]["metrics"]["GB/s"] / copy if copy else None


def over_default(result: Json) -> float | None:
    speedup: float | None = result["speedup"]
    return speedup


def over_plain(result: Json) -> float | None:
    ratios = {entry["label"]: entry["time_ms"] / entry["winner_ms"] for entry in result["comparisons"]}
    ratio: float | None = ratios.get("the plain configuration")
    return ratio


def packed_over_plain(result: Json) -> float | None:
    times = {entry["label"]: entry["time_ms"] for entry in result["comparisons"]}
    plain, packed = times.get("plain cyclic reduction"), times.get("packed cyclic reduction")
    return plain / packed if plain and packed else None


@dataclass(frozen=True)
class Figure:
    name: str
    read: Callable[[Json], float | None]
    target: float | None = None


@dataclass(frozen=True)
class Case:
    problem: str
    weight: int  # Its share of the time.
    figures: tuple[Figure, ...]
    size: str = ""
    pinned: str = ""

    @property
    def label(self) -> str:
        return f"{self.problem} {self.size}".strip()


BLAS = (Figure("of the vendor's BLAS", over_library, 0.9),)
BLAS_CASES = [
    Case("gemm", 10, BLAS),
    Case("gemm", 10, BLAS, size="precision=f64"),
]
BANDWIDTH_CASES = [
    Case(
        "tridiag",
        5,
        (
            Figure("of copy bandwidth", over_copy, 0.8),
            Figure("times the vendor's best", over_library, 2),
            Figure("packed over plain cyclic reduction", packed_over_plain),
        ),
    ),
    Case("stencil", 3, (Figure("of copy bandwidth", over_copy, 0.75),)),
    Case("reduce", 2, (Figure("of copy bandwidth", over_copy, 0.9),)),
    Case("hydro", 4, (Figure("times one stream with no merging", over_default, 6),), pinned="subgrid=8"),
]
TRIANGULAR_CASES = [Case(problem, 1, BLAS, size=size) for size in ("", "precision=f64") for problem in ("syrk", "trsm")]
# Where a library's fixed tiles fit badly: many small matrices, and a last wave of blocks that is nearly empty.
SHAPE_CASES = [
    Case("gemm", 2, BLAS, size="m=16 n=16 k=16 batch=262144"),
    Case("gemm", 2, BLAS, size="m=16 n=16 k=16 batch=262144 precision=f64"),
    Case("gemm", 3, BLAS, size="m=1536 n=1536 k=1536"),
    Case("gemm", 3, BLAS, size="m=3000 n=3000 k=3000"),
]


def graph_cases(graph: str) -> list[Case]:
    figures = (Figure("times the plain configuration", over_plain),)
    problems = ("bfs", "sssp", "cc", "pagerank", "mis", "mst", "triangles")
    return [Case(problem, 1, figures, size=f"graph={graph}") for problem in problems]
