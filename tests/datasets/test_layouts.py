import os

import pytest

from ridgeguard.datasets import load_dataset, load_target, same_name
from ridgeguard.errors import DataError


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"never decoded")
    return root


def facts(sample):
    assert sample.is_live == (sample.material is None)
    return sample.sensor, sample.split, sample.material, sample.subject


# path: sensor, split, material (None if live), subject
LAYOUTS = {
    "2009": {
        "Identix/Alive/0s/12_R1_1.tif": ("Identix", None, None, "12"),
        "Identix/Gelatin/2s/13_R1_1.tif": ("Identix", None, "Gelatine", "13"),
        "Biometrika/Playdoh/4_1.tif": ("Biometrika", None, "PlayDoh", "4"),
    },
    "2011": {
        "BiometrikaTrain/Live/1_1.png": ("Biometrika", "train", None, "1"),
        "BiometrikaTest/Spoof/EcoFlex/2_1.png": ("Biometrika", "test", "Ecoflex", "2"),
        "sagemtest/Spoof/Wood Glue/3_1.png": ("sagem", "test", "WoodGlue", "3"),
    },
    "2013": {
        "Training/ItaldataTrain/Live/031Tam.L1.png": ("Italdata", "train", None, "031"),
        "Testing/ItaldataTest/Spoof/Modasil/7.2.1.png": ("Italdata", "test", "Modasil", "7"),
    },
    "2015": {
        "Training/Hi_Scan/LIVE/002_0_0.bmp": ("Hi_Scan", "train", None, "002"),
        "Training/Hi_Scan/Fake/Ecoflex 00-50/002_0_0.bmp": ("Hi_Scan", "train", "Ecoflex", "002"),
        "Testing/GreenBit/Fake/Liquid Ecoflex/9_0_0.png": (
            "GreenBit",
            "test",
            "LiquidEcoflex",
            "9",
        ),
    },
    "2017": {
        "trainGreenBit/10_27_F/Live/1/LEFT_INDEX.png": ("GreenBit", "train", None, "10_27_F"),
        "trainGreenBit/ann/Fake1/Latex/LEFT_INDEX.png": ("GreenBit", "train", "Latex", "ann"),
        "testOrcanthus/4/FakeBodyDouble/2_1.png": ("Orcanthus", "test", "BodyDouble", "4"),
    },
    "2021": {
        "Dermalog/1/Live/2/R_THUMB.png": ("Dermalog", None, None, "1"),
        "GreenBit_ScreenSpoof/2/Live/1/R_THUMB.png": ("GreenBit", None, None, "2"),
        "GreenBit_Consensual/3/Fake/Mix1/R_THUMB.png": ("GreenBit", None, "Mix1", "3"),
    },
    "sensor first": {
        "Door 2/Train/real/s01_1.png": ("Door 2", "train", None, "s01"),
        "Door 2/val/real/ann_1_1.png": ("Door 2", "train", None, "ann"),
        "Door 2/Test/fake/5_1.png": ("Door 2", "test", "unknown", "5"),
        "LiveScan/Test/Attacks/clay/5_1.png": ("LiveScan", "test", "clay", "5"),
        "門/Test/Bona Fide/5_1.png": ("門", "test", None, "5"),
    },
    "wrapped": {
        "download/Training/SimA/Live/1_1.png": ("SimA", "train", None, "1"),
        "download/Testing/SimB/Live/1_1.png": ("SimB", "test", None, "1"),
    },
    "named subjects": {
        "SimA/ann/live/a.png": ("SimA", None, None, "ann"),
        "SimB/bo/spoof/a.png": ("SimB", None, "unknown", "bo"),
    },
    "class first": {
        "live/train/ann/a.png": ("kiosk", "train", None, "ann"),
        "spoof/test/007/Latex/1_1.png": ("kiosk", "test", "Latex", "007"),
    },
    "names that tell nothing": {
        "live/img_001.png": ("kiosk", None, None, "live/img_001.png"),
        "live/live_3.png": ("kiosk", None, None, "live/live_3.png"),
        "spoof/0001.png": ("kiosk", None, "unknown", "spoof/0001.png"),
        "spoof/latex_1_2.png": ("kiosk", None, "unknown", "spoof/latex_1_2.png"),
    },
    "two editions": {
        "LivDet2011/BiometrikaTrain/Live/1_1.png": ("Biometrika_livdet2011", "train", None, "1"),
        "LivDet2013/BiometrikaTrain/Live/1_1.png": ("Biometrika_livdet2013", "train", None, "1"),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(tmp_path, layout):
    root = tree(tmp_path / "live" / "fake" / "kiosk", *LAYOUTS[layout])
    found = {s.path.relative_to(root).as_posix(): facts(s) for s in load_dataset(root).samples}
    assert found == LAYOUTS[layout]


@pytest.fixture
def livdet(tmp_path):
    return tree(
        tmp_path / "LivDet",
        *(
            f"{split}/{sensor}/{kind}/1_0_0.png"
            for split in ("Training", "Testing")
            for sensor in ("Hi_Scan", "SimA")
            for kind in ("Live", "Fake/Latex")
        ),
    )


@pytest.mark.parametrize(
    ("inner", "sensors", "split", "count"),
    [
        ("Training", ["Hi_Scan", "SimA"], "train", 4),
        ("Testing/Hi_Scan", ["Hi_Scan"], "test", 2),
        ("Testing/SimA/Live", ["SimA"], "test", 1),
        ("Training/SimA/Fake", ["SimA"], "train", 1),
        ("Training/SimA/Live/..", ["SimA"], "train", 2),
    ],
)
def test_pointing_inside_a_root(livdet, inner, sensors, split, count):
    dataset = load_dataset(livdet / inner)
    assert dataset.sensors == sensors
    assert [sample.split for sample in dataset.samples] == [split] * count
    assert dataset.select("train") == dataset.select("test") == dataset.samples


def test_pointing_at_a_sensor_with_subject_folders(tmp_path):
    root = tree(tmp_path / "trainGreenBit", "ann/Live/1/a.png", "bo/Fake/Latex/a.png")
    assert [facts(sample) for sample in load_dataset(root).samples] == [
        ("GreenBit", "train", None, "ann"),
        ("GreenBit", "train", "Latex", "bo"),
    ]


def test_select_by_split_and_sensor(livdet):
    dataset = load_dataset(livdet)
    chosen = dataset.select("test", "hi-scan")
    assert [(s.sensor, s.split) for s in chosen] == [("Hi_Scan", "test")] * 2
    assert same_name("Digital_Persona", "digital persona") and not same_name("SimA", "SimB")
    with pytest.raises(DataError, match="only Hi_Scan, SimA"):
        dataset.select("test", "GreenBit")


def test_only_a_guessed_sensor_is_renamed(tmp_path):
    guessed = load_dataset(tree(tmp_path / "kiosk", "live/a.png"))
    assert [sample.sensor for sample in guessed.select("train", "Door")] == ["Door"]
    with pytest.raises(DataError, match="no sensor 'Door'"):
        load_dataset(tree(tmp_path / "all", "Gate/live/a.png")).select("train", "Door")


def test_a_missing_split_is_not_replaced_by_the_other(tmp_path):
    with pytest.raises(DataError, match="no testing prints"):
        load_dataset(tree(tmp_path, "Training/live/a.png")).select("test")


def test_junk_and_time_series_are_left_out(livdet):
    clean = load_dataset(livdet).samples
    tree(
        livdet,
        "Training/Time_Series/Live/1_0_0.png",
        "Training/SimA/Live/Thumbs.db",
        "Training/SimA/Live/._1_0_0.png",
        "__MACOSX/Training/SimA/Live/1_0_0.png",
        "README.txt",
    )
    assert load_dataset(livdet).samples == clean


@pytest.mark.parametrize("root", ["liveness", "live", "Fake"])
@pytest.mark.parametrize(
    "folder", ["misc", "not live", "delivery", "live/fake", "live/Latex", "Spoof_study/lvie"]
)
def test_an_unclear_class_is_an_error_naming_the_folder(tmp_path, root, folder):
    tree(tmp_path / root, "Spoof_study/live/a.png", f"{folder}/b.png")
    with pytest.raises(DataError, match=f"{folder} .*live or spoof"):
        load_dataset(tmp_path / root)


def test_prints_beside_the_splits_are_not_dropped_silently(tmp_path):
    with pytest.raises(DataError, match=r"b\.png is in neither"):
        load_dataset(tree(tmp_path, "train/live/a.png", "live/b.png"))


def test_missing_and_empty_folders(tmp_path):
    with pytest.raises(DataError, match="no images"):
        load_dataset(tmp_path)
    with pytest.raises(DataError, match="does not exist"):
        load_dataset(tmp_path / "absent")


@pytest.mark.parametrize("top", ["", "live/"])
@pytest.mark.parametrize(
    ("folders", "named"),
    [
        (["ann", "bo", "silicon", "casts"], ["casts", "silicon"]),
        (["Moulds"], ["Moulds"]),
        (["01", "02_Gélatine"], ["02_Gélatine"]),
        (["ann/left", "ann/dragonSkin", "bo/not-live"], ["ann/dragonSkin", "bo/not-live"]),
        ([".", "Knete"], ["Knete"]),
        (["person1", "person2", "other"], ["other"]),
        (["fingers", "Attrappen"], ["Attrappen"]),
    ],
)
def test_folders_that_may_hold_spoofs_are_not_read_as_live(tmp_path, top, folders, named):
    root = tree(tmp_path / "door", *(f"{top}{folder}/a.png" for folder in folders))
    for load in (load_target, load_dataset) if top else (load_target,):
        with pytest.raises(DataError) as caught:
            load(root)
        listed = ", ".join(str(root / top / name) for name in named)
        assert str(caught.value).startswith(f"{listed} would be read as live")


@pytest.mark.parametrize("top", ["", "live/"])
@pytest.mark.parametrize(
    "folders",
    [
        ["Ann Castro", "bo", "Şahin", "李"],
        ["001/left_index", "002/R-THUMB", "subject_3/LeftRing", "user4/finger2"],
        ["ann/session1", "bo/day 2"],
    ],
)
def test_folders_of_people_and_fingers_are_live(tmp_path, top, folders):
    root = tree(tmp_path / "door", *(f"{top}{folder}/a.png" for folder in folders))
    people = sorted(folder.split("/")[0] for folder in folders)
    assert [facts(each) for each in load_target(root).samples] == [
        ("door", None, None, person) for person in people
    ]


def test_a_target_named_as_spoofs(tmp_path):
    with pytest.raises(DataError, match="named as spoofs"):
        load_target(tree(tmp_path / "casts 2", "a.png"))
    assert load_target(tree(tmp_path / "Silicon Labs", "a.png")).sensors == ["Silicon Labs"]


def test_sensors_with_only_live_prints(tmp_path):
    root = tree(
        tmp_path, "door/live/1/a.png", "gate/Live/a.png", "lab/live/a.png", "lab/fake/a.png"
    )
    found = [(each.sensor, each.is_live) for each in load_dataset(root).select("train")]
    assert found == [("door", True), ("gate", True), ("lab", False), ("lab", True)]
    assert load_dataset(root / "door").sensors == ["door"]


def test_latin_1_names_become_text(tmp_path):
    root = tree(tmp_path, os.fsdecode(b"T\xfcr/spoof/p\xe2te/a.png"))
    assert facts(load_dataset(root).samples[0])[::2] == (r"T\xfcr", r"p\xe2te")
