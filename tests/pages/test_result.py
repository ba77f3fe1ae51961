import base64
import io
import re

import numpy as np
import pytest
import soundfile

import unmingle
from tests.pages.made import AWKWARD, played_past, players, result_of, until
from unmingle.report.notebook import PLAYED_SECONDS
from unmingle.report.page import Report


def sounds(html):
    found = re.findall(r'src="data:audio/mpeg;base64,([^"]+)"', html)
    return [soundfile.read(io.BytesIO(base64.b64decode(sound))) for sound in found]


def test_a_new_name_reaches_every_file(mixture, voices, tmp_path):
    result = unmingle.separate(mixture, voices, sample_rate=16_000)
    renamed = result.renamed({"woman": "Zoë B", "man": "woman"})
    paths = renamed.save(tmp_path, report=True, save_voices=True)
    assert list(paths) == ["Zoë B", "woman", "rest"]
    assert list(result.tracks) == result.plan.masker.names == ["woman", "man", "rest"]
    np.testing.assert_array_equal(soundfile.read(paths["woman"])[0], result.tracks["man"])
    assert {path.name for path in tmp_path.glob("*.voice")} == {"Zoë_B.voice", "woman.voice"}
    report = Report.read(tmp_path / "report.html")
    assert report.turns == list(renamed.turns)
    assert report.turns[0] == unmingle.Turn("Zoë B", result.turns[0].start, result.turns[0].end)
    listed = (tmp_path / "tracks.lof").read_text("utf-8")
    assert listed == 'file "Zoë_B.wav"\nfile "woman.wav"\nfile "rest.wav"\n'


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"cy": "x"}, "no track 'cy'"),
        ({"ann": "BOB"}, "would share the file"),
        ({"ann": "Rest"}, "everybody else's"),
        ({"rest": "room"}, "keeps its name"),
        ({"ann": " "}, "needs a name"),
    ],
)
def test_names_that_cannot_be_saved_are_refused(names, message):
    with pytest.raises(unmingle.UnmingleError, match=message):
        result_of({"ann": [], "bob": [], "rest": []}, 1).renamed(names)


def test_the_report_and_the_list_name_a_track_that_was_kept_from_clipping(tmp_path):
    result = result_of({"ann": [(0, 1)], "bob": [(0, 1)]}, 1)
    result.tracks["bob"] *= 5
    with pytest.warns(UserWarning, match="full scale"):
        result.save(tmp_path, format="flac", report=True)
    tracks = Report.read(tmp_path / "report.html").description["tracks"]
    assert [track["file"] for track in tracks] == ["ann.flac", "bob.wav"]
    assert (tmp_path / "tracks.lof").read_text() == 'file "ann.flac"\nfile "bob.wav"\n'


def test_a_notebook_gets_each_sound_unclipped():
    result = result_of({"ann": [(0, 2)], "bob": [(1, 3)]}, 3)
    result.tracks["bob"] *= 10
    heard = sounds(result._repr_html_())
    notes = [np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) for samples, rate in heard]
    assert notes == pytest.approx([1_000, 500, 1_000], abs=2)
    assert max(np.abs(samples).max() for samples, _ in heard) < 1
    assert heard[2][0].std() == pytest.approx(10 * heard[1][0].std(), rel=0.1)


def test_a_notebook_holds_only_the_start_of_a_long_result():
    html = result_of({"ann": []}, PLAYED_SECONDS + 30)._repr_html_()
    assert [round(len(samples) / rate) for samples, rate in sounds(html)] == [PLAYED_SECONDS] * 2
    assert "first 2 min" in html


def test_the_notebook_view_plays_in_a_browser(tab, tmp_path):
    result = result_of({AWKWARD: [(0, 2)], "bob": [(1, 3)]}, 3, {"bob": "<i>one</i>"})
    (tmp_path / "cell.html").write_text(f'<meta charset="utf-8">{result._repr_html_()}', "utf-8")
    tab.goto((tmp_path / "cell.html").as_uri())
    assert tab.locator("b").all_text_contents() == ["Mixture", AWKWARD, "bob"]
    assert "“<i>one</i>”" in tab.locator("small").all_text_contents()
    until(tab, "[...document.images].filter((image) => image.naturalWidth).length === 3")
    tab.click("img")
    tab.evaluate("document.querySelectorAll('audio').forEach((audio) => audio.play())")
    played_past(tab, 0.1)
    assert players(tab, "duration") == pytest.approx([3] * 3, abs=0.1)
