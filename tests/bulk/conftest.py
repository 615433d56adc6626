from pathlib import Path

import pytest
from helpers import write_prints


@pytest.fixture(scope="module")
def model():
    return Path(__file__).parents[1] / "stored/format-1-adapted.model"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    return write_prints(tmp_path_factory.mktemp("live"), "SimA", 3)


@pytest.fixture(scope="module")
def spoofs(tmp_path_factory):
    return write_prints(tmp_path_factory.mktemp("spoofs"), "SimA", 3, "Latex")
