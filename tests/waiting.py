"""Waiting on other processes."""

import time

import psutil


def until(condition, seconds=120):
    stop = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < stop, "It never happened."
        time.sleep(0.01)
    return found


def alive(pid):
    """The process can end between two questions, so this asks only one."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
