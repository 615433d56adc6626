import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ridgeguard.errors import DataError
from ridgeguard.tables import as_text, read_table


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def read(file, content):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(file, {"label": ("is_live",), "score": ()}, {"note": ()})


@pytest.mark.parametrize(
    "text",
    [
        "label,score\nlive,0.75\nspoof,nan\n",
        "\ufeffLabel;Score\r\nREAL;0,75\r\nFake;\r\n",
        "sep=;\nlabel;score;;\nBona-Fide;7,5E-01;;\n;;;\nattack;#N/A;;\n",
        "Scores, by label\n\n score \t label \n0.75\t live \n\nNaN\tspoof",
        '"label", "score"\r"live", "0,75"\rlabel,score\r"spoof", ""\r',
        ",is_live,score\n0,TRUE,.75\n1,False,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(file, text):
    table = read(file, text)
    assert table.labels("label") == [True, False]
    assert table.numbers("score") == [0.75, None]
    assert table.texts("note") == ["", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row with the columns label and score"),
        ("label,score\n", "no rows"),
        ("label,score,Score\nlive,1,0\n", "more than one 'score'"),
        ("title\nlabel,score\n\nlive,0,75\n", "line 4: .*this row 3"),
        ("label,score\nlive\n", "line 2: .*this row 1"),
        ('label,score\nlive,"1,234"\n', "ambiguous"),
        ("label,score\nlive,inf\n", "not a plain number"),
        ('label,score,note\nlive,1,"open\nspoof,0,\n', "not valid CSV"),
        ("label,score\nlive,1\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_unusable_table_names_the_cause(file, content, message):
    with pytest.raises(DataError, match=message):
        read(file, content).numbers("score")


def labels(file, cells, live_label=None, heading="label"):
    rows = "".join(f"{cell},0\n" for cell in cells)
    return read(file, f"{heading},score\n{rows}").labels("label", live_label)


@pytest.mark.parametrize("cells", [("1", "0"), ("1.0", "0.0"), ("1", "-1"), ("true", "false")])
def test_labels_that_could_mean_either_need_the_live_one(file, cells):
    with pytest.raises(DataError, match=r"line 2: .*--live-label"):
        labels(file, cells)
    assert labels(file, cells, cells[0]) == [True, False]
    assert labels(file, cells, cells[1]) == [False, True]


@pytest.mark.parametrize(
    ("cells", "live_label"),
    [(("0", "1"), "2"), (("0", "1", "2"), "1"), (("1", ""), "1"), (("live", "fake"), "fake")],
)
def test_the_live_label_settles_only_two_clear_classes(file, cells, live_label):
    with pytest.raises(DataError):
        labels(file, cells, live_label)


@pytest.mark.parametrize("cell", ["=1+1", "+a", "-a", "@a", "\ta", " =a"])
def test_formulas_become_text(cell):
    assert as_text(cell) == f"'{cell}"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("=+-@',;\"\n aé1").map(str.strip))
def test_text_survives_writing_and_reading(file, note):
    assert not as_text(note).startswith(tuple("=+-@"))
    with file.open("w", newline="", encoding="utf-8") as text:
        csv.writer(text).writerows([("label", "score", "note"), ("live", 1, as_text(note))])
    assert read(file, file.read_bytes()).texts("note") == [note]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("live01,;.\"\r\n\0'-"))
def test_any_rows_give_values_or_a_data_error(file, rows):
    try:
        table = read(file, f"label,score\n{rows}")
        assert len(table.numbers("score")) == len(table.labels("label", "1")) > 0
    except DataError as error:
        assert str(file) in str(error)
