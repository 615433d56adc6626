"""Against a real Ray instance on loopback."""

import os
import signal
import subprocess

import psutil
from helpers import COMMAND, json_lines, run, wait_until


def test_check_gives_the_same_results_though_a_worker_is_killed(model, tree, tmp_path):
    def busy_worker():
        for child in psutil.Process(driver.pid).children(recursive=True):
            try:
                if "".join(child.cmdline()).startswith("ray::_call"):
                    return child
            except psutil.Error:
                continue
        return None

    out, arguments = tmp_path / "out.jsonl", ["check", model, *["Testing"] * 12]
    command = [*COMMAND, *arguments, "--ray", "local", "--out", out]
    with subprocess.Popen(command, cwd=tree) as driver:
        wait_until(lambda: out.exists() and out.stat().st_size)
        os.kill(wait_until(busy_worker).pid, signal.SIGKILL)
    assert driver.returncode == 1
    assert json_lines(out.read_text()) == json_lines(run(*arguments, "--json", cwd=tree).stdout)
