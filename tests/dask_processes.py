"""Real ``dask scheduler`` and ``dask worker`` processes, on loopback, in a folder of their own."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from distributed import Client
from waiting import until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self._processes = folder, []

    def __enter__(self):
        self.scheduler = self._start("scheduler", "--port", "0")
        until((self.folder / "address.json").exists)
        self.client = Client(scheduler_file=self.folder / "address.json", set_as_default=False)
        self.address = self.client.scheduler.address
        return self

    def _start(self, *words):
        command = [sys.executable, "-m", "dask", *words, "--scheduler-file", "address.json"]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                command + LOOPBACK,
                cwd=self.folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def add_workers(self, count, *options):
        wanted = len(self.client.nthreads()) + count
        self._start("worker", "--nworkers", str(count), "--nthreads", "1", *options)
        self.client.wait_for_workers(wanted, timeout=90)

    def __exit__(self, *error):
        self.client.close()
        for process in self._processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
