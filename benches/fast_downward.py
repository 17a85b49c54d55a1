#!/usr/bin/env python3
"""Times `manystar plan` beside Fast Downward, on the same .sas files.

    benches/fast_downward.py MANYSTAR DOWNWARD blind|lmcut TASK.sas...

DOWNWARD is the search binary, which PyPI's up-fast-downward has prebuilt. Times are those of the
whole process. The means leave out tasks that take Fast Downward less than a second.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from statistics import geometric_mean


def measure(command: list[str], task: str) -> tuple[float, int, str]:
    """The seconds, the peak KiB and the output."""
    with open(task) as given, tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, cwd=folder, text=True)
        output = process.stdout.read() if process.stdout else ""
        usage = os.wait4(process.pid, 0)[2]
        return time.perf_counter() - began, usage.ru_maxrss, output


def main(manystar: str, downward: str, heuristic: str, *tasks: str) -> None:
    print(f"{'':44}{'theirs':>9}{'1 thread':>10}{'2 threads':>10}{'memory':>8}")
    counted = []
    for task in map(os.path.abspath, tasks):
        seconds, memory, output = measure([os.path.abspath(downward), "--search", f"astar({heuristic}())"], task)
        cost = re.search(r"Plan cost: (\d+)", output)
        ours = [os.path.abspath(manystar), "plan", task, "--json", "--heuristic", heuristic, "--threads"]
        runs = [measure([*ours, threads], task) for threads in "12"]
        assert all(json.loads(run[2])["cost"] == (cost and int(cost[1])) for run in runs), task
        ratios = [seconds / runs[0][0], seconds / runs[1][0], max(run[1] for run in runs) / memory]
        print(f"{'/'.join(task.split('/')[-2:]):44}{seconds:8.2f}s{ratios[0]:9.2f}×{ratios[1]:9.2f}×{ratios[2]:7.2f}×", flush=True)
        if seconds > 1:
            counted.append(ratios)
    means = "".join(f"{geometric_mean(column):9.2f}×" for column in zip(*counted))
    print(f"{f'geometric mean of {len(counted)}':53}{means}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 4 else sys.exit(__doc__)
