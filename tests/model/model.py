"""What a store knows, as sets of events. Merging two stores is the union of their events."""

from dataclasses import dataclass, field

Config = frozenset[tuple[str, int]]
HOST = "cpu"


def config_of(values: dict[str, int]) -> Config:
    return frozenset(values.items())


@dataclass(frozen=True)
class Definition:
    """The problem file and its script at one moment. The version only ever rises."""

    version: int = 0
    parameters: tuple[str, ...] = ("V",)
    values: tuple[int, ...] = (0, 1, 2, 3)
    forbidden: int | None = None  # A constraint rules out this value of V from n = 200 up.
    default_size: int = 100

    def allows(self, config: Config, n: int) -> bool:
        return n < 200 or dict(config).get("V") != self.forbidden


@dataclass(frozen=True)
class Run:
    device: str
    n: int
    version: int | None  # A recording has none.
    config: Config
    ok: bool


@dataclass(frozen=True)
class Confirmation:
    tuning: int  # Tunings are numbered as they happen, across all stores.
    n: int
    version: int
    objective: str
    config: Config
    known: frozenset[Config]  # All that had been tried in its store.


@dataclass
class Knowledge:
    runs: set[Run] = field(default_factory=set)
    confirmations: set[Confirmation] = field(default_factory=set)
    tunings: dict[int, Definition] = field(default_factory=dict)  # By their numbers.

    def merge(self, other: "Knowledge") -> None:
        self.runs |= other.runs
        self.confirmations |= other.confirmations
        self.tunings |= other.tunings

    def last_tuned(self) -> Definition | None:
        return self.tunings[max(self.tunings)] if self.tunings else None

    def failed(self, device: str, n: int, version: int | None, config: Config) -> bool:
        return any(Run(device, n, source, config, False) in self.runs for source in (version, None))

    def is_wrong_on_host(self, version: int | None, config: Config) -> bool:
        """At any size."""
        return any((run.device, run.version, run.config, run.ok) == (HOST, version, config, False) for run in self.runs)

    def versions_that_ran(self, config: Config, n: int | None) -> set[int | None]:
        """At that size, or without one at any."""
        return {run.version for run in self.runs if run.ok and run.config == config and n in (run.n, None)}

    def standing_confirmations(self) -> list[Confirmation]:
        """Those of the last source that knew every rival's winner, came after them all, and have not failed since."""
        tuned = self.last_tuned()
        current = [one for one in self.confirmations if tuned and one.version == tuned.version]
        return [
            one
            for one in current
            if not self.failed(HOST, one.n, one.version, one.config)
            and all(
                other is one or (other.tuning < one.tuning and other.config in one.known)
                for other in current
                if (other.n, other.objective) == (one.n, one.objective)
            )
        ]
