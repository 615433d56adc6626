import json
import random
import zipfile
from pathlib import Path

import pytest

from ridgeguard import Detector
from ridgeguard.errors import ModelError
from ridgeguard.model import Model
from ridgeguard.simulate import render


def with_card(model, path, change):
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(path, "w") as new:
        card = json.loads(old.read("card.json"))
        change(card)
        for name in old.namelist():
            new.writestr(name, json.dumps(card) if name == "card.json" else old.read(name))
    return path


def test_damage_is_refused_or_changes_nothing(model, tmp_path):
    content, rng, path = model.read_bytes(), random.Random(0), tmp_path / "damaged.model"
    refused = 0
    for trial in range(120):
        at = rng.choice([rng.randrange(len(content)), len(content) - rng.randrange(1, 300)])
        rest = b"" if trial % 3 == 0 else bytes([content[at] ^ 0x55]) + content[at + 1 :]
        path.write_bytes(content[:at] + rest)
        try:
            assert Model.load(path).to_bytes() == content
        except ModelError:
            refused += 1
    assert refused > 60


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda card: card.update(format_version=2, novelty=1), "newer version"),
        (lambda card: card["profiles"][0].update(threshold=float("nan")), "threshold"),
        (lambda card: card["profiles"][0]["looks"][0]["mean"].pop(), "features"),
        (lambda card: card["profiles"][0].update(network=3), "damaged"),
    ],
)
def test_a_bad_card_names_the_cause(model, tmp_path, change, cause):
    with pytest.raises(ModelError, match=cause):
        Detector.load(with_card(model, tmp_path / "m.model", change))


def test_a_model_holds_no_path_and_no_print(adapted, tree, live):
    content = adapted.read_bytes()
    for text in (str(tree), "site-packages", ".py", live[0].name):
        assert text.encode() not in content
    with zipfile.ZipFile(adapted) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {
            *(".json", ".txt", ".onnx", ".safetensors")
        }


def test_format_1_still_opens_and_scores_the_same():
    """A tiny network that learnt from simulated prints, starting from random weights."""
    detector = Detector.load(Path(__file__).parent / "stored/format-1.model")
    assert [profile.name for profile in detector.card.profiles] == ["SimA", "SimB"]
    scores = [detector.check(render(sensor, None, 900)).score for sensor in ("SimA", "SimB")]
    assert scores == pytest.approx([0.6515, 0.6612], abs=0.002)
