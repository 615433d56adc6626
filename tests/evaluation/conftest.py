from pathlib import Path

import pytest

from ridgeguard.simulate import write_tree


@pytest.fixture(scope="session")
def stored():
    """The model knows SimA, SimB and SimD, and not SimC."""
    return Path(__file__).parents[1] / "stored/format-1-adapted.model"


@pytest.fixture(scope="session")
def small_tree(tmp_path_factory):
    return write_tree(
        tmp_path_factory.mktemp("small"), per_class=8, sensors=["SimA", "SimC"], seed=7
    )
