from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.datasets import Sample, split_by_subject
from ridgeguard.errors import SettingsError


def prints(subject, material, fingers=2, takes=3, sensor="A"):
    return [
        Sample(
            Path(f"{sensor}/{material}/{subject}_{finger}_{take}.png"),
            sensor,
            "train",
            material is None,
            material,
            str(subject),
        )
        for finger in range(fingers)
        for take in range(takes)
    ]


def classes(samples):
    return {sample.is_live for sample in samples}


@pytest.mark.parametrize("seed", range(8))
def test_few_subjects_keep_both_classes_and_the_rare_material(seed):
    samples = [s for subject in range(4) for s in prints(subject, None)]
    samples += [s for subject in range(3) for s in prints(subject, "Gelatine")]
    train, validation = split_by_subject(samples + prints(0, "Latex", 1), 0.2, seed)
    assert {sample.subject for sample in validation} in ({"1"}, {"2"})
    assert classes(train) == classes(validation) == {True, False}


def test_each_sensor_gives_its_share_and_the_seed_decides_who():
    samples = [
        sample
        for sensor in "AB"
        for subject in range(20)
        for material in (None, "Latex")
        for sample in prints(subject, material, sensor=sensor)
    ]
    _, validation = split_by_subject(samples, 0.2, 0)
    assert [sum(s.sensor == sensor for s in validation) for sensor in "AB"] == [48, 48]
    assert set(split_by_subject(samples[::-1], 0.2, 0)[1]) == set(validation)
    assert split_by_subject(samples, 0.2, 1)[1] != validation
    assert split_by_subject(samples, 0, 0) == (samples, [])
    with pytest.raises(SettingsError):
        split_by_subject(samples, 1, 0)


def test_one_subject_is_split_by_finger_and_one_finger_by_image():
    train, validation = split_by_subject(prints(1, None, 4) + prints(1, "Latex", 4), 0.25, 0)
    assert len(validation) == 6
    assert not {s.path.name[:3] for s in train} & {s.path.name[:3] for s in validation}
    _, validation = split_by_subject(prints(1, None, 1, 4) + prints(1, "Latex", 1, 4), 0.25, 0)
    assert sorted(sample.is_live for sample in validation) == [False, True]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(st.tuples(st.integers(0, 4), st.booleans()), st.integers(1, 4), min_size=1),
    st.floats(0.01, 0.9),
    st.integers(0, 9),
)
def test_any_data_is_partitioned_with_every_class_on_both_sides(sizes, fraction, seed):
    samples = [
        sample
        for (subject, is_live), fingers in sizes.items()
        for sample in prints(subject, None if is_live else "Latex", fingers, 2)
    ]
    train, validation = split_by_subject(samples, fraction, seed)
    assert len(train) + len(validation) == len(samples)
    assert classes(train) == classes(validation) == classes(samples)
    if all(sum(key[1] == is_live for key in sizes) > 1 for is_live in classes(samples)):
        assert not {s.subject for s in train} & {s.subject for s in validation}
