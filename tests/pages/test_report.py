import numpy as np
import pytest

from tests.pages.made import AWKWARD, fits, pixel, played_past, players, result_of, tab_to, until

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

HOSTILE = "</script><img src=x onerror=alert(1)>"
PEOPLE = {AWKWARD: [(0, 12), (28, 40)], HOSTILE: [(10, 30)], "rest": []}


def opened(tab, result, folder):
    result.save(folder, report=True)
    tab.goto((folder / "report.html").as_uri())
    return tab


def at(tab, seconds):
    expect(tab.get_by_role("slider")).to_have_attribute("aria-valuenow", f"{seconds:.1f}")


@pytest.fixture
def report(tab, tmp_path):
    return opened(tab, result_of(PEOPLE, 40), tmp_path / "a #1 folder")


def test_the_commands_report_plays_its_tracks_together(tab, separated):
    tab.goto((separated / "report.html").as_uri())
    expect(tab.locator("h1")).to_have_text("a talk.wav")
    assert tab.locator(".name").all_text_contents() == ["Mixture", "woman", "man", "rest"]
    tab.get_by_role("button", name="Play").click()
    played_past(tab, 0.5)
    tab.get_by_role("button", name="Pause").click()
    assert players(tab, "paused") == [True] * 3
    assert np.ptp(players(tab, "currentTime")) < 0.1


def test_names_talk_times_and_pictures_in_light_dark_and_narrow(report):
    assert report.locator(".track .name").all_text_contents() == list(PEOPLE)
    assert report.locator("b, img").count() == 0
    notes = report.locator(".track .note").all_text_contents()
    assert notes == ["Talks 24.0 s · 60%", "Talks 20.0 s · 50%", "Everything else"]
    expect(report.locator("#summary")).to_have_text("40.0 s · 2 people · 2 overlaps, 4.0 s in all")
    first, second = report.locator(".track").nth(0), report.locator(".track").nth(1)
    # The waveform is there while each hums, and only then.
    heights = [pixel(lane, x, 0.17)[3] for lane in (first, second) for x in (0.1, 0.5)]
    assert heights == [255, 0, 0, 255]
    assert pixel(first, 0.5, 0.6).min() > 240

    report.emulate_media(color_scheme="dark")
    report.set_viewport_size({"width": 340, "height": 700})
    until(report, "document.querySelector('.track canvas').width < 340")
    assert pixel(first, 0.5, 0.6)[:3].max() < 50
    assert fits(report)


def test_the_keyboard_does_everything(report):
    for key, seconds in [("n", 9.5), ("n", 27.5), ("n", 9.5), ("p", 27.5), ("ArrowLeft", 26.5)]:
        report.keyboard.press(key)
        at(report, seconds)
    for key, muted in [("2", [True, False, True]), ("0", [False] * 3)]:
        report.keyboard.press(key)
        assert players(report, "muted") == muted
    for control, muted in [
        (f"Mute {AWKWARD}", [True, False, False]),
        ("Solo rest", [True, True, False]),
        ("Hear all", [False] * 3),
    ]:
        tab_to(report, control)
        report.keyboard.press("Space")
        assert players(report, "muted") == muted
    tab_to(report, "Playhead")
    report.keyboard.press("Space")
    played_past(report, 26.7)
    report.keyboard.press("End")
    at(report, 40)
    expect(report.locator(".play")).to_have_text("Play")


def test_a_click_moves_the_playhead_and_a_drag_loops(report):
    box = report.locator(".mixture .plot").bounding_box()
    x, y, width = box["x"], box["y"] + 20, box["width"]
    report.mouse.click(x + width / 4, y)
    at(report, 10)
    report.mouse.move(x + width / 2, y)
    report.mouse.down()
    report.mouse.move(x + width * 0.52, y)
    report.mouse.up()
    at(report, 20)
    count = (
        "document.querySelector('audio').onplay = () => (window.rounds = (window.rounds ?? 0) + 1)"
    )
    report.evaluate(f"() => {{ {count} }}")
    report.get_by_label("Mute rest").click()
    report.keyboard.press("Space")
    until(report, "window.rounds > 2")
    assert 19.9 < players(report, "currentTime")[0] < 23


def test_a_long_report_decodes_only_what_is_in_view(tab, tmp_path):
    tab.add_init_script(
        "{ const decode = atob; window.decoded = 0; atob = (text) => (decoded++, decode(text)); }"
    )
    opened(tab, result_of({"ann": [(0, 905)], "bob": [(900, 920)]}, 1_200), tmp_path)
    bob = tab.locator(".track").last
    assert pixel(bob, 0.6, 0.17)[3] == 0
    tab.get_by_role("button", name="Next overlap").click()
    at(tab, 899.5)
    assert [pixel(bob, x, 0.17)[3] for x in (0.3, 0.9)] == [0, 255]
    assert 0 < tab.evaluate("decoded") <= 5 < tab.locator("script.tile").count() / 5


def test_regions_take_their_talkers_colours_beside_the_transcripts(tab, tmp_path):
    regions = np.zeros((200, 10), int)
    regions[:100, 5:], regions[100:] = 1, 2
    result = result_of(
        {"one": [], "two": []},
        2,
        {"one": "five <six>", "two": "oh"},
        regions=regions,
        region_owners=np.array([1, 0, -1]),
        band_centres=np.linspace(200, 3_800, 10),
    )
    opened(tab, result, tmp_path)
    assert tab.locator(".transcript").all_text_contents() == ["“five <six>”", "“oh”"]
    lane = tab.locator(".lane.regions")
    colours = [pixel(lane, *place) for place in [(0.25, 0.1), (0.25, 0.9), (0.75, 0.5)]]
    # The first track is blue and the second orange; silence has no tint.
    assert [np.sign(blue - red) for red, _, blue, _ in colours] == [1, -1, 0]


def test_a_missing_track_is_named_and_the_others_play(report, tmp_path):
    (tmp_path / "a #1 folder" / "rest.wav").unlink()
    report.reload()
    expect(report.locator(".timeline > .problem")).to_contain_text("Cannot play rest.wav")
    report.keyboard.press("Space")
    until(report, "document.querySelector('audio').currentTime > 0.2")
