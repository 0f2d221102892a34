"""Takes random steps on real stores, and after each holds their answers against the model.

The rules are that
  failed:    a configuration that failed on a device at a size never answers there;
  measured:  only a configuration that was run is offered as fresh, or with a time;
  reach:     one that was wrong at any size answers only at sizes where it was right;
  file:      the problem's file is held against the store, and nothing stale answers;
  agreement: query, every export, the header's lookup(), the runtime and the SQL view give one answer;
  merge:     merging depends on neither order nor repetition, and undoes no later confirmation.
"""

import argparse
import contextlib
import json
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model import HOST, Config, Definition, config_of
from world import GPUS, SIZES, STORES, World

# Each word means at most one stored device, so that it has one answer.
WORDS = {
    HOST: HOST,
    "A30": "NVIDIA A30",
    "nvidia a100": "NVIDIA A100-SXM4-40GB",
    "sm_90a": "NVIDIA H100",
    "AMD MI250X": "AMD MI250X",
    "gfx90a:sramecc+:xnack-": "AMD MI250X",
    "sm_70": "a GPU that nobody has tuned",
}
TEXT_FORMATS = {
    "ini": r"^([VW])=(\d+)$",
    "env": r"^export ([VW])=(\d+)$",
    "cmake": r'^set\(warpfit_p_([VW]) "(\d+)"\)$',
    "fortran": r":: ([VW]) = (\d+)$",
    "header": r"^inline constexpr int ([VW]) = (\d+);$",
    "json": r'^ {6}"([VW])": (\d+),?$',
}


@dataclass(frozen=True)
class Question:
    word: str
    n: int | None
    objective: str

    def options(self) -> list[str]:
        size = ["--size", f"n={self.n}"] if self.n else []
        return ["--device", self.word, *size, *(["--objective", self.objective] if self.objective else [])]


def config_in(text: str, pattern: str) -> Config:
    return config_of({name: int(value) for name, value in re.findall(pattern, text, re.MULTILINE)})


class Checker:
    def __init__(self, world: World, ask_runtime: Path, compiler: str) -> None:
        self.world = world
        self.ask_runtime = ask_runtime
        self.compiler = compiler
        self.broken: Counter[str] = Counter()
        self.answers: Counter[str] = Counter()

    def expect(self, holds: bool, rule: str, detail: object) -> None:
        if not holds:
            self.broken[rule] += 1
            print(f"    BROKEN {rule}: {detail}")

    def query(self, store: str, problem: str, question: Question) -> dict[str, Any] | None:
        rows = self.world.rows("query", problem, "--db", store, *question.options())
        return rows[0] if rows else None

    def check_answer(self, store: str, question: Question, row: dict[str, Any], judge: Definition | None) -> None:
        knowledge, config, n = self.world.stores[store], config_of(row["config"]), question.n or 0
        version = judge.version if judge else None
        context = (question, row["match"], row["config"])
        self.answers[row["match"] + (" stale" if row["stale"] else "")] += 1
        self.expect(not knowledge.failed(WORDS[question.word], n, version, config), "failed: it answers", context)
        ran = knowledge.versions_that_ran(config, None if row["match"] == "portable" else row["size"]["n"])
        if row["time_ms"] is not None:
            self.expect(bool(ran), "measured: it has a time, and never ran", context)
        if row["match"] == "default":
            return
        if not row["stale"]:
            self.expect(bool(ran & {version, None}), "measured: it is fresh, and never ran on this source", context)
        if knowledge.is_wrong_on_host(version, config) and not row["stale"]:
            self.expect(bool(knowledge.versions_that_ran(config, n)), "reach: it is wrong elsewhere", context)

    def check_exports(self, store: str, problem: str, question: Question, row: dict[str, Any] | None) -> None:
        world = self.world
        for name in world.random.sample(sorted(TEXT_FORMATS), 2):
            arguments = ["export", problem, "--db", store, "--as", name, *question.options()]
            result = world.warpfit(*arguments)
            context = (arguments, row and row["config"], result.stderr)
            self.expect((result.returncode == 0) == (row is not None), "agreement: only one answers", context)
            if row is None or result.returncode != 0:
                continue
            exported = config_in(result.stdout, TEXT_FORMATS[name])
            self.expect(exported == config_of(row["config"]), f"agreement: --as {name}", context)
            withheld = any(refusal["reason"] == "stale" for refusal in row.get("passed_over", []))
            self.expect(not withheld or "stale" in result.stderr, "file: no notice of staleness", context)
            if name != "header":  # That holds other profiles too.
                refused = world.warpfit(*arguments, "--strict").returncode
                self.expect(refused == (withheld or row["match"] == "default"), "file: --strict", context)

    def check_runtime(self, store: str, question: Question, row: dict[str, Any] | None) -> None:
        output = self.world.run(self.ask_runtime, store, "p", question.word, str(question.n), question.objective).stdout
        found = (output.startswith("stale"), config_in(output, r"^([VW])=(\d+)$")) if output else None
        expected = (row["stale"], config_of(row["config"])) if row and row["match"] != "default" else None
        self.expect(found == expected, "agreement: the runtime", (store, question, output, expected))

    def check_header(self, store: str, problem: str, rows: dict[Question, dict[str, Any] | None]) -> None:
        world = self.world
        if world.warpfit("export", problem, "--db", store, "-o", "tuned.hpp").returncode != 0:
            return
        names = dict(config_in((world.folder / "tuned.hpp").read_text(), TEXT_FORMATS["header"]))
        lines = ['#include "tuned.hpp"', "using warpfit::tuned::p::lookup;", "int main() {", "int wrong = 0;"]
        asked = [(question, row) for question, row in rows.items() if not question.objective]
        for bit, (question, row) in enumerate(asked):
            tests = [f"c.{name} != {row['config'].get(name, -1)}" for name in names] if row else ["int(c.match) != 5"]
            call = f'lookup("{question.word}", {question.n})'
            lines.append(f"if (auto c = {call}; {' || '.join(tests)}) wrong |= {1 << bit};")
        (world.folder / "use.cpp").write_text("\n".join([*lines, "return wrong;", "}"]))
        built = world.run(self.compiler, "-std=c++17", "use.cpp", "-o", "use")
        self.expect(built.returncode == 0, "agreement: the header does not compile", built.stderr[:500])
        wrong = world.run("./use").returncode if built.returncode == 0 else 0
        self.expect(wrong == 0, "agreement: lookup()", [one for bit, one in enumerate(asked) if wrong >> bit & 1])

    def questions(self, store: str) -> list[Question]:
        """Half of them are at places where something failed."""
        random, knowledge = self.world.random, self.world.stores[store]
        known = {HOST} | {run.device for run in knowledge.runs}
        words = [word for word, device in WORDS.items() if device in known or device not in GPUS or "_" in word]
        failures = sorted({(run.device, run.n) for run in knowledge.runs if not run.ok})
        places = [(random.choice([HOST, *words]), random.choice((*SIZES, 200, 900))) for _ in range(2)]
        for device, n in random.sample(failures, min(2, len(failures))):
            places.append((random.choice([word for word in words if WORDS[word] == device]), n))
        rate = any(one.objective != "time" for one in knowledge.standing_confirmations())
        return [Question(word, n, "max:rate" if rate and random.random() < 0.25 else "") for word, n in places]

    def check_answers(self, store: str) -> None:
        world = self.world
        problem = world.random.choice(("p", "p.toml"))
        # A name leads to the file too, once the store has seen it tuned. The runtime knows only what was tuned.
        last_tuned = world.stores[store].last_tuned()
        judge = world.definition if problem == "p.toml" or last_tuned else None
        snapshot = world.warpfit("export", problem, "--db", store, "-o", "snapshot.db").returncode == 0
        rows = {question: self.query(store, problem, question) for question in self.questions(store)}
        for question, row in rows.items():
            if row:
                self.check_answer(store, question, row, judge)
                self.expect(not row["stale"], "file: a stale profile answers", (question, row))
            if row and judge and row["match"] != "default":
                self.expect(
                    judge.allows(config_of(row["config"]), question.n or 0),
                    "file: it breaks a constraint",
                    (question, row),
                )
            if judge == last_tuned:
                self.check_runtime(store, question, row)
            if snapshot:
                self.check_runtime("snapshot.db", question, row)
            if row and judge and row["match"] != "default":
                self.expect(row["config"]["V"] in world.definition.values, "file: a removed value", (question, row))
        question = world.random.choice(list(rows))
        self.check_exports(store, problem, question, rows[question])
        self.check_header(store, problem, rows)
        if judge:
            # Without --size, the answer is for the default size of whichever problem judges.
            explicit = self.query(store, problem, Question(HOST, judge.default_size, ""))
            result = world.warpfit("export", problem, "--db", store, "--as", "ini", "--device", HOST)
            same = config_in(result.stdout, TEXT_FORMATS["ini"]) == config_of(explicit["config"] if explicit else {})
            self.expect(same, "file: the default size", (problem, result.stdout))

    def check_confirmations(self, store: str) -> None:
        listed = self.world.rows("query", "p", "--db", store, "--origin", "measured")
        for row in listed:
            if row["match"] == "exact":
                self.check_answer(store, Question(HOST, row["size"]["n"], ""), row, self.world.definition)
        for one in self.world.stores[store].standing_confirmations():
            there = [row for row in listed if (row["size"]["n"], row["objective"]) == (one.n, one.objective)]
            stands = any(one.config <= config_of(row["config"]) for row in there)
            # With a parameter added, its default may be known to fail.
            outdated = self.world.stores[store].tunings[one.tuning].parameters != self.world.definition.parameters
            self.expect(stands or outdated, "merge: a later confirmation is undone", (one, there))

    def check_view(self, store: str) -> None:
        if self.world.stores[store].last_tuned() not in (None, self.world.definition):
            return  # The view cannot see an edit that no tuning has followed.
        listed = {
            (row["device"], row["size"]["n"], row["objective"], row["origin"], config_of(row["config"]), row["stale"])
            for row in self.world.rows("query", "p", "--db", store)
            if row["match"] == "exact" and not row["stale"]
        }
        with contextlib.closing(sqlite3.connect(self.world.folder / store)) as database:
            viewed = {
                (device, json.loads(size)["n"], objective, origin, config_of(json.loads(config)), False)
                for device, size, objective, origin, config in database.execute(
                    "SELECT device, size, objective, origin, config FROM profiles WHERE NOT stale"
                )
            }
        self.expect(listed == viewed, "agreement: the view", listed ^ viewed)

    def check_merge_orders(self) -> None:
        world = self.world
        files = [store for store in STORES if world.exists(store)]
        contents = []
        for target in ("x.db", "y.db", "z.db"):
            (world.folder / target).unlink(missing_ok=True)
            order = world.random.sample(files, len(files))
            # All at once; one by one with a repeat; and through another merged store.
            batches = {"x.db": [order], "y.db": [[file] for file in order + order[:1]], "z.db": [order[:1], ["y.db"]]}
            for batch in batches[target]:
                world.warpfit("db", "merge", "--db", target, *batch)
            asked = (["query"], ["query", "--trials"], ["query", "--device", "sm_70"])
            contents.append([world.rows(*arguments, "--db", target) for arguments in asked])
        self.expect(contents[0] == contents[1] == contents[2], "merge: the order matters", files)
        again = world.rows("db", "merge", "--db", "x.db", *files)
        self.expect(not any(row["new_trials"] or row["new_profiles"] for row in again), "merge: a repeat adds", again)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("warpfit", type=Path)
    parser.add_argument("ask_runtime", type=Path)
    parser.add_argument("--compiler", default="c++")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=29)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        world = World(options.warpfit.resolve(), Path(folder), options.seed)
        checker = Checker(world, options.ask_runtime.resolve(), options.compiler)
        for step in range(1, options.steps + 1):
            store, description = world.take_step()
            print(f"{step}. {description}", flush=True)
            if not world.exists(store):
                continue
            checker.check_answers(store)
            checker.check_confirmations(store)
            checker.check_view(store)
            if "merge" in description:
                checker.check_merge_orders()
    print(f"Answers checked: {dict(checker.answers)}")
    if checker.broken or not checker.answers["exact"]:
        sys.exit(f"Broken: {dict(checker.broken)}")


if __name__ == "__main__":
    main()
