#!/usr/bin/env python3
"""Shows that the loom models can fail.

Weakens each memory ordering, and removes each re-check, in a copy of the source. The copy is built
once, with a switch for each mutant. Every mutant must be caught by a model, or have a reason below.
Arguments, if any, choose the mutants whose names contain them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "target" / "mutants"

# Files with atomic protocols, and the models to try on them.
MODELS = {
    "closed/dense.rs": "table::",
    "closed/directory.rs": "table::",
    "closed/segment.rs": "table::",
    "closed/slots.rs": "table::",
    "memory/ladder.rs": "table::",
    "memory/once_box.rs": "table::",
    "open/port.rs": "::",
    "open/queue.rs": "queue::",
    "search/crew.rs": "search::",
    "search/round.rs": "search::",
    "search/turn.rs": "search::",
}

# A file, a name, some code, and that code with `ON` for "this mutant is on".
RECHECKS = [
    ("closed/dense.rs", "store for compare-and-swap", "if !self.is_shared {", "if ON || !self.is_shared {"),
    ("closed/slots.rs", "store for compare-and-swap", "if is_alone ||", "if ON || is_alone ||"),
    ("closed/slots.rs", "no look after a write", "if place.is_still_live(", "if ON || place.is_still_live("),
    ("closed/slots.rs", "a repeat forgets its win", "return first;", "return if ON { Write::Lost } else { first };"),
    ("closed/directory.rs", "a failed seal goes on", "if seal.is_err_and(", "if !ON && seal.is_err_and("),
    ("closed/directory.rs", "a thread that loses the seal does not help", "current != sealed.0)", "ON || current != sealed.0)"),
    ("closed/directory.rs", "both movers retire", "if has_replaced {", "if has_replaced || ON {"),
    ("closed/directory.rs", "free at once", "let Some(guard) = pin else", "let Some(guard) = pin.filter(|_| !ON) else"),
    ("closed/directory.rs", "install over another copy", "compare_exchange(expected, live,", "compare_exchange(if ON { entry.load(Ordering::Relaxed) } else { expected }, live,"),
    ("closed/directory.rs", "floor rises early", "+ 1 == level.entries.len()", "+ 1 == level.entries.len() || ON"),
    ("open/port.rs", "load before swap", "let parcel = self.parcel.swap(", "let seen = ON.then(|| self.parcel.load(Ordering::Acquire));\nlet parcel = (|null, order| seen.into_iter().chain([self.parcel.swap(null, order)]).next().unwrap())("),
    ("open/queue.rs", "no taking back", "if std::mem::take(&mut peers.is_offering) {", "if !ON && std::mem::take(&mut peers.is_offering) {"),
    ("search/crew.rs", "the end wakes only sleepers", "self.beds.iter().for_each(|bed| bed.alarm", "self.beds.iter().filter(|bed| !ON || self.leave(bed)).for_each(|bed| bed.alarm"),
    ("search/crew.rs", "any idler ends the round", "Ordering::Relaxed) == 1 {", "Ordering::Relaxed) == 1 || ON {"),
    ("search/round.rs", "any goal wins", "is_better.then_some", "(ON || is_better).then_some"),
    ("search/turn.rs", "a thief stays idle", "if !std::mem::replace(&mut self.is_busy, true) {", "if !ON && !std::mem::replace(&mut self.is_busy, true) {"),
    ("search/turn.rs", "idle with an offer out", "lane.queue.reclaim();", "if !ON { lane.queue.reclaim(); }"),
]

# Mutants that no model catches, and why.
NEW_MEMORY = "it orders the allocator's work on a new rung before its use, which loom does not model"
SURVIVORS = {
    "closed/directory.rs: is_still_live, SeqCst": "loom has no SeqCst loads, so a fence stands in for this one",
    "closed/directory.rs: a failed seal goes on": "the check only spares a copy that could not be installed",
    "closed/directory.rs: a thread that loses the seal does not help": "it helps on its next try",
    "memory/ladder.rs: claim, Acquire": NEW_MEMORY,
    "memory/ladder.rs: claim, Release": NEW_MEMORY,
    "memory/ladder.rs: claim, Acquire 2": NEW_MEMORY,
}

SWITCH = """
pub(crate) fn is_mutant(number: usize) -> bool {
    static CHOSEN: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").unwrap().parse().unwrap());
    *CHOSEN == number
}
"""


def mutate(file: str, names: list[str]) -> None:
    """Puts a switch for each mutant of a file into its copy, and appends their names."""
    source = (ROOT / "src" / file).read_text()

    def switch(name: str) -> str:
        name = f"{file}: {name}"
        repeats = sum(known.startswith(name) for known in names)
        names.append(f"{name} {repeats + 1}" if repeats else name)
        return f"crate::sync::is_mutant({len(names)})"

    def weaken(found: re.Match[str]) -> str:
        function = re.findall(r"fn (\w+)", source[: found.start()])[-1]
        if found[0].startswith("fence"):
            return f"if !{switch(f'{function}, fence')} {{ {found[0]} }}"
        return f"(if {switch(f'{function}, {found[1]}')} {{ Ordering::Relaxed }} else {{ {found[0]} }})"

    text = re.sub(r"fence\(Ordering::\w+\)|Ordering::(Acquire|Release|AcqRel|SeqCst)", weaken, source)
    for _, name, code, mutant in (recheck for recheck in RECHECKS if recheck[0] == file):
        if text.count(code) != 1:
            sys.exit(f"{file} no longer has exactly one `{code}`")
        text = text.replace(code, mutant.replace("ON", switch(name)))
    (COPY / "src" / file).write_text(text)


def build() -> tuple[str, list[str]]:
    for part in ["src", "loom-tests", "benches", "examples", "tests/command"]:
        shutil.copytree(ROOT / part, COPY / part, dirs_exist_ok=True)
    for part in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(ROOT / part, COPY / part)
    names: list[str] = []
    for file in MODELS:
        mutate(file, names)
    with open(COPY / "src" / "sync.rs", "a") as sync:
        sync.write(SWITCH)
    library = COPY / "src" / "lib.rs"
    library.write_text("#![allow(warnings)]\n" + library.read_text())
    command = ["cargo", "loom", "--no-run", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=COPY, stdout=subprocess.PIPE, text=True, check=True).stdout
    return next(filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))), names


def first_failure(models: str, mutant: int, chosen: str) -> str | None:
    """Each model has a process of its own, since a mutant may crash it."""
    listed = subprocess.run([models, "--list", chosen], capture_output=True, text=True, check=True).stdout
    environment = {**os.environ, "MUTANT": str(mutant), "RUST_BACKTRACE": "0"}
    for model in re.findall(r"^(\S+): test$", listed, re.MULTILINE):
        if subprocess.run([models, "--exact", model], env=environment, capture_output=True).returncode != 0:
            return model
    return None


def main() -> int:
    models, names = build()
    if len(sys.argv) == 1 and (model := first_failure(models, 0, "::")):
        sys.exit(f"{model} fails with no mutant")
    unexplained = 0
    for number, name in enumerate(names, 1):
        if sys.argv[1:] and not any(part in name for part in sys.argv[1:]):
            continue
        if model := first_failure(models, number, MODELS[name.split(":")[0]]):
            print(f"caught    {name}  ({model})", flush=True)
        else:
            print(f"SURVIVED  {name}  ({SURVIVORS.get(name, 'UNEXPLAINED')})", flush=True)
            unexplained += name not in SURVIVORS
    return int(unexplained > 0)


if __name__ == "__main__":
    sys.exit(main())
