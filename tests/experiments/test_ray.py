"""Against a real Ray instance, in a network namespace that has only loopback."""

import ipaddress
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, json_lines, run, wait_until, write_prints

MODEL = Path(__file__).parents[1] / "stored/format-1-adapted.model"
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
TRACED = ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", "connect,sendto,sendmsg,sendmmsg"]
ON_A_GPU = """
import os, ray
from functools import partial
from ridgeguard import cluster

ray.init = partial(ray.init, num_gpus=1)  # Ray only counts them
with cluster.connected("local"):
    print(set(cluster.map_on_ray(lambda *_: (os.getpid(), *ray.get_gpu_ids()), 0, "abc", gpu=True)))
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")


def destinations(trace):
    pattern = r'sin6?_port=htons\((\d+)\)[^}]*?"([^"]+)"'
    return {(ipaddress.ip_address(host), int(port)) for port, host in re.findall(pattern, trace)}


def leaves_the_machine(address, port):
    is_dns = port == 53  # a resolver on loopback would pass the question on
    return is_dns or not (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_check_stays_on_loopback_and_survives_a_killed_worker(tmp_path):
    def busy_worker():
        for child in psutil.Process(driver.pid).children(recursive=True):
            try:
                if "".join(child.cmdline()).startswith("ray::_call"):
                    return child
            except psutil.Error:
                continue
        return None

    write_prints(tmp_path / "prints", "SimA", 8)
    out, trace = tmp_path / "out.jsonl", tmp_path / "trace"
    arguments = ["check", MODEL, *["prints"] * 40]
    command = [*ISOLATED, *TRACED, "-o", trace, *COMMAND, *arguments, "--ray", "local"]
    with subprocess.Popen([*command, "--out", out], cwd=tmp_path) as driver:
        os.kill(wait_until(busy_worker).pid, signal.SIGKILL)
    here = run(*arguments, "--json", cwd=tmp_path)
    assert driver.returncode == here.returncode < 2
    assert json_lines(out.read_text()) == json_lines(here.stdout)
    attempted = destinations(trace.read_text())
    assert len(attempted) > 2, "the trace missed Ray's own connections"
    assert not [each for each in attempted if leaves_the_machine(*each)]


def test_one_worker_keeps_the_gpu_between_items():
    done = subprocess.run([*ISOLATED, sys.executable, "-c", ON_A_GPU], capture_output=True)
    assert re.fullmatch(rb"\{\(\d+, '?0'?\)\}\s*", done.stdout), done
