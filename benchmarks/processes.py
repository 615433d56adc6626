"""Running commands for their time and memory."""

import contextlib
import http.client
import os
import subprocess
import sys
import time

import psutil

RIDGEGUARD = [sys.executable, "-m", "ridgeguard"]


def megabytes(process):
    family = process, *process.children(recursive=True)
    return sum(each.memory_info().rss for each in family) / 2**20


def measure(*command):
    """Seconds, cores kept busy, and the peak resident megabytes with child processes."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet)
    # Sampled, since the system's own peak starts from that of the parent.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with contextlib.suppress(psutil.Error):
            if is_long := time.perf_counter() - start > 1:
                peak = max(peak, megabytes(psutil.Process(process.pid)))
        time.sleep(0.05 if is_long else 0.002)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode not in (0, 1):
        raise SystemExit(f"failed: {command}")
    return seconds, (ended[2].ru_utime + ended[2].ru_stime) / seconds, peak


@contextlib.contextmanager
def serving(model):
    """The server's process, and a function that opens a connection to it."""
    command = [*RIDGEGUARD, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])
            yield psutil.Process(server.pid), lambda: http.client.HTTPConnection("127.0.0.1", port)
        finally:
            server.terminate()


def post(connection, body):
    connection.request("POST", "/v1/check", body)
    response = connection.getresponse()
    return response.status, response.read()
