import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from helpers import wait_until

from ridgeguard.errors import RidgeguardError
from ridgeguard.parallel import map_in_processes

SLEEPING = """
import time
from ridgeguard.parallel import map_in_processes

try:
    for _ in map_in_processes(time.sleep, [0, 600], 2):
        print(flush=True)
except KeyboardInterrupt:
    pass
"""


def test_outcomes_keep_their_order_and_errors_their_type():
    outcomes = map_in_processes(int, [*map(str, range(50)), "many"], 2)
    assert [next(outcomes) for _ in range(50)] == list(range(50))
    with pytest.raises(ValueError, match="many"):
        next(outcomes)


def test_workers_may_have_children():
    script = "__import__('multiprocessing').current_process().daemon"
    assert list(map_in_processes(eval, [script], 1)) == [False]


def test_a_crash_is_an_error():
    with pytest.raises(RidgeguardError, match="crashed"):
        list(map_in_processes(os._exit, [3], 1))


def test_so_is_the_death_of_an_idle_worker():
    def items():
        yield 0
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        time.sleep(0.3)
        yield 0

    others = set(multiprocessing.active_children())
    with pytest.raises(RidgeguardError, match="killed"):
        list(map_in_processes(abs, items(), 1))


@pytest.mark.parametrize("way", ["Ctrl-C at the start", "kill"])
def test_workers_end_with_their_parent_and_quietly(way):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SLEEPING], **pipes, process_group=0) as parent:
        if way == "kill":
            parent.stdout.readline()
            parent.kill()
        else:
            wait_until(lambda: len(psutil.Process(parent.pid).children()) > 1)
            time.sleep(0.02)
            os.killpg(parent.pid, signal.SIGINT)
        _, errors = parent.communicate(timeout=60)  # the workers hold the pipes too
    assert b"Traceback" not in errors
