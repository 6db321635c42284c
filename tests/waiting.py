"""Waiting on other processes."""

import time

import psutil


def until(condition, seconds=90):
    stop = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < stop, "It never happened."
        time.sleep(0.01)
    return found


def alive(pid):
    """Whether the process still runs. A zombie has ended, though it keeps its id."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
