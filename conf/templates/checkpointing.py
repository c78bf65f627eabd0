"""The frame of a program that survives preemption, for spot.sbatch. Put your own work in train_step."""

import argparse
import json
import os
import signal
import sys
import time

SAVE_EVERY_SECONDS = 1800  # a node that fails sends no signal

stopping = False


def ask_to_stop(number, frame):
    """Only sets a flag: the state is whole between steps, not in the middle of one."""
    global stopping
    stopping = True


def save(state, path):
    """Replaces the checkpoint in one step, so that a kill leaves the last good one."""
    with open(path + ".new", "w") as file:
        json.dump(state, file)  # with PyTorch: torch.save, in mode "wb"
        file.flush()
        os.fsync(file.fileno())
    os.replace(path + ".new", path)


def load(path):
    if not os.path.exists(path):
        return {"step": 0}
    with open(path) as file:
        return json.load(file)


def train_step(state):
    time.sleep(0.1)
    state["step"] += 1


def main():
    signal.signal(signal.SIGUSR1, ask_to_stop)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", required=True)
    parser.add_argument("--steps", type=int, default=600)
    options = parser.parse_args()

    state = load(options.checkpoint)
    print(f"starting at step {state['step']}")
    saved_at = time.monotonic()
    while state["step"] < options.steps and not stopping:
        train_step(state)
        if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
            save(state, options.checkpoint)
            saved_at = time.monotonic()
    save(state, options.checkpoint)

    if state["step"] < options.steps:
        print(f"saved at step {state['step']}")
        return os.EX_TEMPFAIL  # so that a job stopped by its time limit does not read as COMPLETED
    print(f"finished at step {state['step']}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
