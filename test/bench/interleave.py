"""Times commands in shuffled turns, so that a slow moment of the machine falls on all alike."""
import os
import random
import statistics
import time


def run(command):
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawnp(command[0], command, os.environ), 0)[1]
    if status:
        raise SystemExit(f"{command} failed")
    return 1000 * (time.perf_counter() - start)


def rounds(cases, count, turns):
    """Maps each name in `cases` (name: function giving milliseconds) to its median in each of `count` rounds."""
    medians = {name: [] for name in cases}
    order = list(cases)
    for name in order:
        cases[name]()
    for _ in range(count):
        times = {name: [] for name in cases}
        for _ in range(turns):
            random.shuffle(order)
            for name in order:
                times[name].append(cases[name]())
        for name in order:
            medians[name].append(statistics.median(times[name]))
    return medians


def spread(values, digits):
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
