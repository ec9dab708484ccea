"""Times `read` beside `pandas.read_csv` on generated files, and measures how responsive it stays.

Usage: python tests/benchmarks/reading.py [--megabytes 100] [--only numbers] [--repeats 3]
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lionworkbench as lw


def numbers(rng, rows):
    return pd.DataFrame(rng.normal(size=(rows, 20)).round(6)).add_prefix("x")


def mixed(rng, rows):
    frame = pd.DataFrame((rng.normal(size=(rows, 8)) * 100).round(3)).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    for j in range(4):
        frame[f"count{j}"] = rng.integers(10 ** (j + 1), size=rows)
        frame[f"kind{j}"] = rng.choice(["north", "south", "east", "west, far"], rows)
    return frame.assign(label=rng.choice(["yes", "no"], rows))


def identifiers(rng, rows):
    days = np.datetime64("2015-01-01") + rng.integers(3000, size=rows)
    names = [f"C{number:012x}" for number in rng.integers(2**48, size=rows)]
    return pd.concat([pd.DataFrame({"id": names, "day": days}), mixed(rng, rows)], axis=1)


def wide(rng, rows):
    return pd.DataFrame(rng.normal(size=(rows // 1000, 20_000)).round(4)).add_prefix("gene")


def line_breaks(rng, rows):
    return numbers(rng, rows).assign(note=rng.choice(["a", "b", "two\nlines"], rows, p=[0.5, 0.499, 0.001]))


def generate(path, make, megabytes):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            make(rng, 30_000).to_csv(file, index=False, header=not file.tell())


def seconds(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


class Watched(lw.Context):
    """Records the moments at which the reader would have noticed Stop."""

    def __init__(self):
        super().__init__()
        self.moments = []

    def check(self):
        self.moments.append(time.perf_counter())


def longest_waits(path):
    """The longest gap between looks at Stop, and the longest that another thread waited for its turn."""
    ctx, turns = Watched(), [time.perf_counter()]
    worker = threading.Thread(target=lw.read, args=(path,), kwargs={"ctx": ctx})
    worker.start()
    while worker.is_alive():
        time.sleep(0.002)
        turns.append(time.perf_counter())
    return np.diff(ctx.moments).max(), np.diff(turns).max()


def peak_megabytes(path):
    """Of a new process that reads the file. Only Linux tells it in this way."""
    script = "import sys, lionworkbench as lw; lw.read(sys.argv[1]); print(open('/proc/self/status').read())"
    status = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True).stdout
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6 if status else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only")
    options = parser.parse_args()
    print("file         pandas s   read s  ratio  CPU ratio  Stop ms  lock ms  peak MB")
    for make in (numbers, mixed, identifiers, wide, line_breaks):
        if options.only not in (None, make.__name__):
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            generate(path, make, options.megabytes)
            peer, ours = (
                np.min([seconds(lambda: read(path)) for _ in range(options.repeats)], axis=0)  # noqa: B023
                for read in (pd.read_csv, lw.read)
            )
            (stop, lock), peak = longest_waits(path), peak_megabytes(path)
        wall, cpu = ours / peer
        print(
            f"{make.__name__:12} {peer[0]:8.2f} {ours[0]:8.2f} {wall:6.2f} {cpu:10.2f} "
            f"{stop * 1000:8.0f} {lock * 1000:8.0f} {peak:8.0f}"
        )


if __name__ == "__main__":
    main()
