import os
import signal

import pytest
from helpers import BRIEF, write_prints
from hypothesis import settings

import ridgeguard
from ridgeguard.simulate import write_tree

# Some proxies of the model hub ask for a wait of years, which overflows its client's timer.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "600"

# A shell's background job ignores Ctrl-C, and so would the processes that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    return write_tree(tmp_path_factory.mktemp("tree"), per_class=24)


@pytest.fixture(scope="session")
def small_tree(tmp_path_factory):
    """For tests that don't look at errors: setting thresholds takes time for each print."""
    return write_tree(tmp_path_factory.mktemp("small"), per_class=9)


@pytest.fixture(scope="session")
def model(tree, tmp_path_factory):
    """Trained on SimA."""
    path = tmp_path_factory.mktemp("models") / "source.model"
    ridgeguard.train(tree, path, sensor="SimA", epochs=4)
    return path


@pytest.fixture(scope="session")
def detector(model):
    return ridgeguard.Detector.load(model)


@pytest.fixture(scope="session")
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    return {name: write_prints(folder / name, name, 20)[0].parent for name in ("SimB", "SimC")}


@pytest.fixture(scope="session")
def adapted(model, targets, tree):
    """Adapted to SimB and SimC."""
    path = model.with_name("adapted.model")
    ridgeguard.adapt(model, list(targets.values()), path, source=tree, config=BRIEF)
    return path


@pytest.fixture(scope="session")
def live(tree):
    return sorted((tree / "Testing/SimA/Live").iterdir())


@pytest.fixture(scope="session")
def spoofs(tree):
    return sorted((tree / "Testing/SimA/Fake/Latex").iterdir())
