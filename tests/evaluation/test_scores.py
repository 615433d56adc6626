import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.errors import DataError
from ridgeguard.evaluation import Trial, read_scores, write_scores


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("scores") / "scores.csv"


def test_the_file_has_bobs_columns_and_no_formulas(file):
    trials = [
        Trial("=cmd.png", True, None, np.float32(0.75), "@ann", "=door", "12ab"),
        Trial("b.png", False, None, None, code="faint"),
        Trial("c.png", False, "+clay", -2.5),
    ]
    write_scores(file, trials)
    assert file.read_text().splitlines() == [
        "claimed_id,test_label,is_bonafide,attack_type,score,sensor,model,code",
        "'@ann,'=cmd.png,True,,0.75,'=door,12ab,",
        ",b.png,False,unknown,nan,,,faint",
        ",c.png,False,'+clay,-2.5,,,",
    ]


NAMES = st.text("=-',\"é a").map(str.strip)
SCORES = st.none() | st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(NAMES, st.sampled_from([None, "Latex", "=x"]), SCORES), min_size=1))
def test_trials_survive_the_file(file, rows):
    trials = [
        Trial(name, kind is None, kind, score, name, "A", name, name) for name, kind, score in rows
    ]
    write_scores(file, trials)
    assert read_scores(file) == trials


def test_spellings_of_a_material_are_one_material(file):
    file.write_text("label;material;score\nfake;gelatin;0,1\nFAKE;Gelatine;0,2\nfake;;0\nreal;-;1")
    assert [trial.material for trial in read_scores(file)] == ["gelatin"] * 2 + ["unknown", None]


def test_one_and_zero_are_not_guessed_since_bob_reads_one_as_an_attack(file):
    file.write_text("is_bonafide,score\n1,0.9\n0,0.1\n")
    with pytest.raises(DataError, match="--live-label"):
        read_scores(file)
    assert [trial.is_live for trial in read_scores(file, live_label="1")] == [True, False]


def test_a_file_from_before_the_sensor_column_opens(file):
    file.write_text(
        "claimed_id,test_label,is_bonafide,attack_type,score\n7,a.png,False,Latex,0.1\n"
    )
    assert read_scores(file) == [Trial("a.png", False, "Latex", 0.1, "7")]
