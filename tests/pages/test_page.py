import subprocess
import zipfile

import numpy as np
import pytest
import soundfile

import unmingle
from tests.pages.made import AWKWARD, fits, played_past, players, tab_to
from tests.pages.servers import UNMINGLE, eventually
from unmingle.conversation.segmentation import model_file
from unmingle.demo import SAMPLES

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


@pytest.fixture
def page(tab, server):
    tab.goto(server.address)
    expect(tab.locator(".mixture")).to_be_visible()
    return tab


def give(page, recording, samples=()):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a recording").click()
    chooser.value.set_files(recording)
    expect(page.locator("#recording")).to_have_text(recording.name)
    expect(page.locator("#separate")).to_be_enabled()
    if samples:
        page.set_input_files("#sample-files", list(samples))
        expect(page.locator("#samples li")).to_have_count(len(samples))


def separate(page):
    page.click("#separate")
    expect(
        page.locator("#everything, #problem:not(:empty)").locator("visible=true")
    ).to_be_visible()
    assert page.text_content("#problem") == ""


def names(page):
    return page.eval_on_selector_all(".track input", "(all) => all.map((input) => input.value)")


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"}


def test_from_upload_to_the_commands_own_files(page, talk, separated, tmp_path):
    give(page, talk, SAMPLES.values())
    separate(page)
    for name in ["woman.wav", "rest.wav", "turns.txt", "man.voice"]:
        assert download(page, name, tmp_path).read_bytes() == (separated / name).read_bytes()
    assert unzipped(download(page, "Download all", tmp_path)) == files_of(separated)

    page.get_by_label("Rename woman").fill("MAN")
    page.keyboard.press("Enter")
    expect(page.locator(".track .problem").first).to_contain_text("would share the file")
    page.get_by_label("Rename woman").fill(AWKWARD)
    page.keyboard.press("Enter")
    track = download(page, "b_Ann_Bo_b.wav", tmp_path)
    assert track.name == "b_Ann_Bo_b.wav"
    assert track.read_bytes() == (separated / "woman.wav").read_bytes()
    result = unmingle.separate(talk, [separated / "woman.voice", separated / "man.voice"])
    result.renamed({"woman": AWKWARD}).save(tmp_path / "renamed", report=True, save_voices=True)
    assert unzipped(download(page, "Download all", tmp_path)) == files_of(tmp_path / "renamed")

    page.reload()
    expect(page.locator("#everything")).to_be_visible()
    assert names(page) == [AWKWARD, "man"]
    assert page.locator("b").all_text_contents() == ["Help it"]

    # Another recording, dropped in, leaves these tracks within reach.
    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "next.wav"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(talk.read_bytes()[:8_044]))
    expect(page.locator("#recording")).to_have_text("next.wav")
    assert "man.wav" in unzipped(download(page, "Download them", tmp_path))


def test_the_demo_by_keyboard_in_a_narrow_dark_window(page):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 340, "height": 700})
    assert fits(page)
    tab_to(page, "Separate")
    page.keyboard.press("Enter")
    expect(page.locator("#everything")).to_be_visible()
    for key in ["2", "Space"]:
        page.keyboard.press(key)
    played_past(page, 0.2)
    page.keyboard.press("Space")
    assert players(page, "muted") == [True, False, True]
    tab_to(page, "Rename man")
    page.keyboard.type("No 1 pip\n")
    expect(page.get_by_role("link", name="No_1_pip.wav")).to_be_visible()
    tab_to(page, "No_1_pip.voice")
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert unmingle.Voice.load(started.value.path()).seconds > 10
    assert fits(page)


def test_a_conversation_with_no_help_and_then_with_marks(page, samples, mixture, tmp_path):
    try:
        model_file(None)
    except unmingle.UnmingleError:
        pytest.skip("needs the model that finds who speaks when")
    path, labels = tmp_path / "turns.flac", tmp_path / "labels.txt"
    alone = [samples[name][: 8 * 16_000] for name in ("woman", "man")]
    soundfile.write(path, np.concatenate([*alone, mixture[: 4 * 16_000]]), 16_000)
    give(page, path)
    separate(page)
    assert names(page) == ["speaker-1", "speaker-2"]
    page.get_by_text("Help it", exact=True).click()
    plot = page.locator(".mixture .plot")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.05, box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 30)
    page.mouse.up()
    page.fill("#mark-name", AWKWARD)
    page.keyboard.press("Enter")
    for field, text in [("start", "8,5"), ("end", "0:07"), ("name", "Cy")]:
        page.fill(f"#mark-{field}", text)
    page.keyboard.press("Enter")
    page.fill("#mark-end", "0:16")
    page.keyboard.press("Enter")
    marks = [f"{AWKWARD}, 0:01.0 to 0:08.0", "Cy, 0:08.5 to 0:16.0"]
    expect(page.locator("#marks span")).to_have_text(marks)
    page.fill("#speakers", "2")
    page.click("#separate")
    expect(page.get_by_label("Rename Cy")).to_be_visible()
    assert names(page) == [AWKWARD, "Cy"]

    labels.write_text(f"1\t8\t{AWKWARD}\n8.5\t16\tCy\n")
    unmingle.separate_files(path, tmp_path, labels=labels, speakers=2)
    track = download(page, "Cy.wav", tmp_path)
    assert track.read_bytes() == (tmp_path / "turns" / "Cy.wav").read_bytes()


def test_bad_files_get_the_commands_message_and_the_page_goes_on(page, separated, tmp_path):
    (tmp_path / "<i>notes.wav").write_text("not audio")
    command = [*UNMINGLE, "separate", "<i>notes.wav"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    page.set_input_files("#recording-file", tmp_path / "<i>notes.wav")
    expect(page.locator("#problem")).to_have_text(said.splitlines()[0].removeprefix("unmingle: "))

    with (tmp_path / "huge.wav").open("wb") as file:
        file.truncate(50_000_001)
    page.set_input_files("#recording-file", tmp_path / "huge.wav")
    expect(page.locator("#problem")).to_have_text("huge.wav: is larger than the limit of 50 MB")

    soundfile.write(tmp_path / "my hush.wav", np.zeros(80_000), 16_000)
    page.set_input_files("#sample-files", tmp_path / "my hush.wav")
    expect(page.locator("#samples li")).to_have_count(3)
    page.click("#separate")
    silent = "my hush.wav: is silent, so there is no voice to learn from it"
    expect(page.locator("#problem")).to_have_text(silent)

    for file in ["my hush.wav", "woman.ogg"]:
        page.get_by_label(f"Remove {file}").click()
    page.set_input_files("#sample-files", separated / "woman.voice")
    page.get_by_label("Who speaks in woman.voice").fill("Di")
    separate(page)
    assert names(page) == ["man", "Di"]


def test_a_job_outlasts_a_reload_and_leaves_nothing_when_cancelled(
    page, server, mixture, separated, talk, tmp_path
):
    soundfile.write(tmp_path / "long.wav", np.tile(mixture, 100), 16_000)
    give(page, tmp_path / "long.wav", sorted(separated.glob("*.voice")))
    page.click("#separate")
    expect(page.locator("#stage")).to_contain_text("%")
    page.reload()
    expect(page.locator("#stage")).to_contain_text("Separating")
    [folder] = server.temporary.glob("*/*/tracks/long")
    page.get_by_role("button", name="Cancel").click()
    eventually(lambda: not folder.parents[1].exists())
    expect(page.locator(".mixture")).to_contain_text("Not separated yet")

    give(page, talk)
    eventually(lambda: not list(server.temporary.rglob("long*")))
    separate(page)
    assert names(page) == ["man", "woman"]
