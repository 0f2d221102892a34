"""The parts of the check, the most valuable first. Each fits a job of eight minutes."""

from __future__ import annotations

from dataclasses import dataclass, field

from gpu_check import cases
from gpu_check.cases import Case

MINUTES_FOR_A_PART = 8


@dataclass(frozen=True)
class Part:
    name: str  # Empty for steps that were asked for one by one.
    features: tuple[str, ...] = ()
    cases: list[Case] = field(default_factory=list)


PARTS = [
    Part("first", features=("smoke", "program", "conformance", "faults")),
    Part("features", features=("verification", "nvcc", "capture", "energy")),
    Part("blas", cases=cases.BLAS_CASES),
    Part("bandwidth", cases=cases.BANDWIDTH_CASES),
    Part("triangular", cases=cases.TRIANGULAR_CASES),
    Part("shapes", cases=cases.SHAPE_CASES),
    *(Part(graph, cases=cases.graph_cases(graph)) for graph in ("rmat", "road", "uniform")),
]
ALL_FEATURES = [name for part in PARTS for name in part.features]
ALL_CASES = [case for part in PARTS for case in part.cases]


def known_names() -> list[str]:
    return [*(part.name for part in PARTS), *ALL_FEATURES, *sorted({case.problem for case in ALL_CASES})]


def parts_for(names: list[str]) -> list[Part]:
    """Every part if there are no names. Single steps and built-ins make one more part together."""
    parts = [part for part in PARTS if part.name in names or not names]
    features = tuple(name for name in ALL_FEATURES if name in names)
    chosen_cases = [case for case in ALL_CASES if case.problem in names]
    return [*parts, Part("", features, chosen_cases)] if features or chosen_cases else parts


def part_to_sanitize(names: list[str]) -> Part:
    """Each built-in once, since the sanitizer's tools are slow."""
    chosen = [case for part in parts_for(names) for case in part.cases]
    return Part("", cases=[case for case in chosen if case.size in ("", "graph=rmat")])
