import csv
import json
import random
import zipfile
from pathlib import Path

import pytest
from helpers import BRIEF, STORED

from ridgeguard import Detector, adapt
from ridgeguard.card import FORMAT_VERSION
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
        (lambda card: card.update(format_version=FORMAT_VERSION + 1, novelty=1), "newer version"),
        (lambda card: card["profiles"][0].update(offset=float("nan")), "offset"),
        (lambda card: card["profiles"][0]["conditions"][0]["mean"].pop(), "as long as"),
        (lambda card: card["profiles"][0].update(network=3), "lacks"),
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


def test_stored_settings_never_keep_a_model_from_loading_and_name_no_code(
    model, targets, live, tmp_path
):
    def change(card):
        card["settings"]["training"].update(gone=1, epochs="many", augmentation="os:abort")
        card["settings"]["adaptation"]["method"] = "os:abort"

    changed = with_card(model, tmp_path / "m.model", change)
    assert Detector.load(changed).check(live[0]) == Detector.load(model).check(live[0])
    brief = {"adaptation": {"epochs": 1}}
    made = adapt(changed, targets["SimB"], tmp_path / "n.model", config=brief, keep_failed=True)
    assert made.card.profiles[-1].origin == "artefacts"


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("format-1", 0.05),
        ("format-1-adapted", 0.05),
        ("format-1-paper", 0.05),
        ("format-2", 1e-3),
        ("format-3", 5e-3),
        ("format-4", 5e-3),
        ("format-5", 5e-3),
    ],
)
@pytest.mark.parametrize("rebuilt", [False, True])
def test_stored_models_give_their_stored_verdicts(name, tolerance, rebuilt):
    """Adapting and tuning build the graph again, so today's stages must agree with it too."""
    model = Model.load(STORED / f"{name}.model")
    model = model.with_profiles(model.card.profiles) if rebuilt else model
    detectors = {str(flag): Detector(model, any_sensor=flag) for flag in (False, True)}
    for row in csv.DictReader((STORED / f"{name}.csv").read_text().splitlines()):
        result = detectors[row["any_sensor"]].check(STORED / "prints" / f"{row['print']}.png")
        assert result.verdict == row["verdict"], row
        assert (result.score or 0) == pytest.approx(float(row["score"] or 0), abs=tolerance), row
        assert (result.code or "") == row.get("code", result.code or ""), row
        assert result.code or (result.sensor or "") == row["sensor"], row


@pytest.mark.parametrize("name", ["format-1-adapted", "format-2", "format-4"])
@pytest.mark.parametrize("method", ["calibrate", "artefacts"])
def test_a_model_of_an_older_format_can_be_adapted_from(name, method, targets, tmp_path):
    old, config = STORED / f"{name}.model", {"training": {"epochs": 3}} | BRIEF
    new = adapt(old, targets["SimC"], tmp_path / "m.model", method=method, config=config)
    assert Model.load(tmp_path / "m.model").card.format_version == FORMAT_VERSION
    assert new.check(render("SimC", None, 900)).sensor == "SimC"
    for sensor in ("SimA", "SimB"):
        pixels = render(sensor, None, 900)
        assert new.check(pixels).score == pytest.approx(Detector.load(old).check(pixels).score)
