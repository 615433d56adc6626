import re

from helpers import run


def test_the_demo_adapts_and_says_that_it_is_simulated(tmp_path):
    done = run("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout.splitlines()[0]
    aces = [float(ace) for ace in re.findall(r"Sim[BCD]: ACE +([\d.]+)", done.stdout)]
    refused, before, after = sum(aces[:3]), sum(aces[3:6]), sum(aces[6:])
    assert refused == 150 and after < before
    assert (tmp_path / "ridgeguard-demo/report.html").exists()
