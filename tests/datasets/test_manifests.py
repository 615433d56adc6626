import pytest

from ridgeguard.datasets import Sample, load_dataset
from ridgeguard.errors import DataError

LIVE, SPOOF = "Training/SimA/Live/1_0_0.png", "Testing/SimA/Fake/Gelatin/2_0_0.png"


@pytest.fixture
def load(tmp_path):
    root = tmp_path / "kiosk"
    for name in ("a/x.png", "a/y.png", LIVE, SPOOF):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()

    def load(text, **options):
        (root / "list.csv").write_text(text)
        return load_dataset(root / "list.csv", **options)

    return load


def test_every_column_with_windows_paths(load, tmp_path):
    dataset = load(
        "Path;Label;Sensor;Split;Material;Subject\n"
        "a\\x.png;Bona Fide;Door;Training;;ann\n"
        ".\\a\\y.png;ATTACK;door;TEST;wood glue;bo\n"
    )
    assert dataset.samples == [
        Sample(tmp_path / "kiosk/a/x.png", "Door", "train", True, None, "ann"),
        Sample(tmp_path / "kiosk/a/y.png", "Door", "test", False, "WoodGlue", "bo"),
    ]


def test_folders_fill_in_absent_columns(load, tmp_path):
    dataset = load(f"path,label\n{LIVE},live\n{tmp_path}/kiosk/{SPOOF},spoof\n")
    assert [(s.sensor, s.material, s.subject) for s in dataset.select("test")] == [
        ("SimA", "Gelatine", "2")
    ]


def test_the_label_outranks_the_folder(load):
    assert not load(f"path,label\n{LIVE},spoof\n").samples[0].is_live


def test_numeric_labels_need_the_live_one(load):
    text = "path,label\na/x.png,0\na/y.png,1\n"
    with pytest.raises(DataError, match="--live-label"):
        load(text)
    samples = load(text, live_label="0").select("test")
    assert [(s.sensor, s.material) for s in samples] == [("kiosk", None), ("kiosk", "unknown")]


def test_a_sensor_without_splits_is_used_only_when_named(load, caplog):
    dataset = load("path,label,sensor,split\na/x.png,live,A,test\na/y.png,live,B,\n")
    assert [sample.sensor for sample in dataset.select("test")] == ["A"]
    assert "neither split: B" in caplog.text
    assert [sample.sensor for sample in dataset.select("test", "b")] == ["B"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a/z.png,live,train,A", "no file"),
        (",live,train,A", "path is empty"),
        ("C:\\prints\\x.png,live,train,A", "Windows drive"),
        ("a/y.png,live,later,A", "train or test"),
        ("a/y.png,live,train,", "sensor is empty"),
    ],
)
def test_a_bad_row_is_named(load, row, message):
    with pytest.raises(DataError, match=f"line 3: .*{message}"):
        load(f"path,label,split,sensor\na/x.png,live,train,A\n{row}\n")


def test_a_slip_in_typing_makes_no_new_sensor_or_subject(load):
    full_width = "\uff24oor"
    rows = f"a/x.png,live,{full_width}.,ANN\na/x.png,live,Door,Ann\na/y.png,live,Door,Ann\n"
    samples = load("path,label,sensor,subject\n" + rows).samples
    assert {(sample.sensor, sample.subject) for sample in samples} == {("Door", "Ann")}


def test_accents_as_macos_writes_them(tmp_path):
    (file := tmp_path / "b\u00e9.png").touch()
    (tmp_path / "list.csv").write_text("path,label\nbe\u0301.png,live\n", encoding="utf-8")
    assert load_dataset(tmp_path / "list.csv").samples[0].path.samefile(file)
