import pytest

from unmingle import Turn, UnmingleError
from unmingle.audio.labels import as_audacity_labels, as_rttm, read_labels

TURNS = [Turn("Zoë", 0.5, 4.0), Turn("Bob", 3.25, 61.5)]
RTTM = "SPEAKER talk 1 0.5 3.5 <NA> <NA> Zoë <NA> <NA>\nSPEAKER talk 1 3.25 58.25 <NA> <NA> Bob <NA> <NA>\n"  # noqa: E501
AUDACITY = "0.500000\t4.000000\tZoë\n3.250000\t61.500000\tBob\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "labels.txt").write_bytes(text.encode())
        return read_labels(tmp_path / "labels.txt", "talk", 70)

    return read


@pytest.mark.parametrize(
    "text",
    [
        as_rttm(TURNS, "talk"),
        as_audacity_labels(TURNS),
        RTTM.replace("talk", "another-name"),
        RTTM.replace(" ", "\t"),
        RTTM.replace(" <NA>\n", "\n"),
        f";; a comment\nSPKR-INFO talk 1 <NA> <NA> <NA> unknown Bob <NA>\n\n{RTTM}",
        RTTM.replace("talk", "other").replace("Bob", "Cy") + RTTM.replace("talk", "Talk.wav"),
        "\ufeff" + AUDACITY.replace("\n", "\r\n"),
        AUDACITY.replace("\n", "\r"),
        AUDACITY.replace(".", ","),
        AUDACITY.replace("\t", "  ").replace("\n", " \n"),
        AUDACITY.replace("\n", "\n\\\t100.0\t2000.0\n"),
        AUDACITY.replace("ë", "e\u0308"),
        AUDACITY + "9.0\t9.0\tcough here\n",
        '#start end name\n"0.5"\t"4"\t"Zoë"\n"3.25"\t"61.5"\t"Bob"',
        "0:03.25 1:01.5 Bob\n.5 4 Zoë",
    ],
)
def test_labels_mean_the_same_however_they_were_saved(text, read):
    assert read(text) == TURNS


def test_a_name_may_have_spaces(read):
    for text in ("1\t2\tAnn Lee", "SPEAKER x 1 1 1 <NA> <NA> Ann Lee <NA> <NA>"):
        assert read(text) == [Turn("Ann Lee", 1, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no turns"),
        ("1\t1\tAnn", "has no turns"),
        (AUDACITY + "1\t2\t", "line 3: has no name"),
        ("2\t1\tAnn", "line 1: ends before"),
        ("1\tnan\tAnn", "not a time"),
        ("500\t4000\tAnn", "the recording lasts 70"),
        (AUDACITY + "#N/A\t2\tCy", "line 3: is neither"),
        ("Dear Ann,", "neither RTTM nor"),
        ("SPEAKER talk 1 0.5 3.5", "eighth field"),
        (RTTM.replace("talk", "a") + RTTM.replace("talk", "b"), "none is named talk"),
    ],
)
def test_unclear_labels_are_refused_with_the_cause(text, cause, read):
    with pytest.raises(UnmingleError, match=f"labels.txt.*{cause}"):
        read(text)
