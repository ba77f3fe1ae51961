"""A folder of tracks: what is replaced, what is skipped, and what is never touched."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import unmingle
from tests.files.support import RATE, command, complaints, contents, unprivileged, write
from unmingle.names import check_names, safe_spelling


@pytest.fixture
def run(talk, voices):
    """Separates talk.wav into out/talk/."""
    write("talk.wav", talk[:RATE])

    def run(voices=voices, path="talk.wav", output="out", **options):
        return unmingle.separate_files(path, output, voices, **{"refine": False} | options)[0]

    return run


def test_the_manifest_lists_the_files_and_what_they_were_made_from(run, voices):
    run()
    files = contents("out/talk")
    manifest = json.loads(files.pop("manifest.json"))
    assert sorted(files) == ["man.wav", "tracks.lof", "turns.rttm", "turns.txt", "woman.wav"]
    assert manifest["files"] == {name: len(raw) for name, raw in files.items()}
    assert manifest["made_from"]["voices"] == {voice.name: voice.fingerprint for voice in voices}


def test_a_second_run_skips_even_a_copy_and_force_does_not(run):
    first = run()
    inode = first.tracks["man"].stat().st_ino
    Path("copy").mkdir()
    second = run(path=shutil.copy("talk.wav", "copy"))
    assert (first.skipped, second.skipped, second.tracks) == (False, True, first.tracks)
    assert first.tracks["man"].stat().st_ino == inode
    assert not run(force=True).skipped
    assert first.tracks["man"].stat().st_ino != inode


def test_a_change_is_refused_by_name(run, voices, talk):
    woman, man = sorted(voices, key=lambda voice: voice.name, reverse=True)
    run()
    before = contents("out")
    Path("turns.txt").write_text("0\t1\tman\n")
    changes = {
        "the voice 'man' has changed": {"voices": [woman, replace(woman, name="man")]},
        "the voice 'man' was dropped": {"voices": [woman, replace(man, name="bob")]},
        "the voice 'bob' was added": {"voices": [woman, man, replace(man, name="bob")]},
        "the labels file was added": {"labels": "turns.txt"},
        "refine was false and is true": {"refine": True},
        "speakers was unset and is 2": {"speakers": 2},
        "bits was 32 and is 16": {"bits": 16},
        "report was false and is true": {"report": True},
        'the input name was "talk.wav" and is "talk.flac"': {"path": write("talk.flac", talk)},
    }
    for words, options in changes.items():
        assert words in run(**options).error
    write("talk.wav", talk[1 : RATE + 1])
    assert run().error == (
        "talk.wav: out/talk: already has tracks, and the input file has changed; "
        "use -f (force=True) to replace them"
    )
    assert contents("out") == before


def test_a_lost_track_is_made_again_and_the_users_edits_stay(run):
    run()
    Path("out/talk/turns.txt").write_text("corrected")
    before = contents("out")
    Path("out/talk/man.wav").unlink()
    assert not run().skipped
    assert contents("out") == before
    assert run().skipped


def test_an_altered_track_is_neither_skipped_nor_replaced(run):
    run().tracks["man"].write_bytes(b"edited")
    assert "man.wav was altered" in run().error
    assert Path("out/talk/man.wav").read_bytes() == b"edited"


def test_force_replaces_the_listed_files_and_no_others(run, voices):
    run(save_voices=True)
    Path("out/talk/notes.txt").write_text("mine")
    run([replace(voice, name=voice.name[0]) for voice in voices], format="flac", force=True)
    texts = {"manifest.json", "notes.txt", "tracks.lof", "turns.rttm", "turns.txt"}
    assert set(contents("out/talk")) == {"m.flac", "w.flac", *texts}


@pytest.mark.parametrize("name", ["man.wav", "turns.txt", "manifest.json"])
def test_a_file_that_is_not_ours_is_never_replaced(name, run):
    Path("out/talk").mkdir(parents=True)
    Path("out/talk", name).write_text("{}")
    assert name in run(force=True).error
    assert contents("out/talk") == {name: b"{}"}


def test_an_input_is_never_replaced(run):
    run(save_voices=True)
    before = contents("out")
    Path("link").mkdir()
    Path("link/talk.wav").symlink_to(Path("out/talk/man.wav").absolute())
    saved = ["out/talk/man.voice", "out/talk/woman.voice"]
    for options in {"path": "link/talk.wav"}, {"labels": "out/talk/turns.txt"}, {"voices": saved}:
        assert "is an input, and is never overwritten" in run(force=True, **options).error
    assert contents("out") == before


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"unmingle": 2}, "newer unmingle"),
        ({"files": {"../../talk.wav": 1}, "tracks": {}}, "is damaged"),
        ({"files": ["man.wav"]}, "is damaged"),
        ({"tracks": {"man": "elsewhere.wav"}}, "is damaged"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_stops_the_run(edit, cause, run):
    run()
    path = Path("out/talk/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    before = contents(".")
    assert cause in run(force=True).error
    assert contents(".") == before


def test_a_stop_at_any_step_of_the_moves_is_mended_by_running_again(run, voices, monkeypatch):
    renamed = [replace(voice, name=voice.name.upper()[:2]) for voice in voices]
    run(renamed)
    old, stops = contents("out/talk"), []

    def copying(step):
        def copy_and_step(*arguments, **options):
            stops.append(shutil.copytree("out", f"stop {len(stops)}"))
            return step(*arguments, **options)

        return copy_and_step

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying(Path.replace))
        patch.setattr(Path, "unlink", copying(Path.unlink))
        run(force=True)
    new = contents("out/talk")
    assert len(stops) > 8
    for stop in stops:
        left = {name: raw for name, raw in contents(f"{stop}/talk").items() if name[0] != "."}
        assert left in (old, new) or not json.loads(left["manifest.json"])["complete"]
        assert run(output=stop, force=left == old).error is None
        assert contents(f"{stop}/talk") == new


def test_saving_a_result_twice_needs_force(talk, voices):
    result = unmingle.separate(talk[:RATE], voices, sample_rate=RATE, refine=False)
    paths = result.save("out")
    with pytest.raises(unmingle.UnmingleError, match=r"out: already has tracks.*use -f"):
        result.save("out")
    assert result.save("out", force=True) == paths


def test_no_name_leads_out_of_the_folder(talk, given):
    names = ["../x", "/tmp/y"]
    options = [o.replace("=", f"={name}=", 1) for o, name in zip(given, names, strict=True)]
    done = command("separate", write("...wav", talk, format="WAV"), "-o", "a/b", "--json", *options)
    tracks = json.loads(done.stdout)["tracks"]
    assert [tracks[name] for name in names] == ["a/b/_...wav/x.wav", "a/b/_...wav/tmp_y.wav"]
    assert {str(Path(name).parent) for name in contents(".")} == {".", "a/b/_...wav"}


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("Zoë Müller", "Zoë_Müller"),
        ("李 明", "李_明"),
        ("..\\..\\x", "x"),
        ("..", "_"),
        ("-rf", "rf"),
        ("CON", "_CON"),
        ("a\nb:c*", "a_b_c"),
        ("é" * 500, "é" * 60),
    ],
)
def test_a_safe_spelling_is_one_plain_word(name, spelling):
    assert safe_spelling(name) == spelling


@pytest.mark.parametrize(
    "names", [["Ann", "ann"], ["é", "e\u0301"], ["a b", "a/b"], ["Rest"], [""]]
)
def test_names_that_would_share_a_file_are_refused(names):
    with pytest.raises(unmingle.UnmingleError):
        check_names(names)


@pytest.mark.parametrize("force", [[], ["-f"]])
def test_two_inputs_with_one_stem_do_not_share_a_folder(force, run, talk, given):
    others = write("b/talk.wav", talk), write("TALK.flac", talk)
    done = command("separate", "talk.wav", *others, "--no-refine", *force, *given)
    for line, other in zip(complaints(done), others, strict=True):
        assert f"{other}: would share the folder" in line
    run()
    assert contents("separated") == contents("out")


def test_an_output_folder_that_cannot_be_written_is_an_error(run, given):
    Path("locked").mkdir(0o555)
    done = command("separate", "talk.wav", "-o", "locked", *given, before=unprivileged())
    assert complaints(done) == [
        "unmingle: talk.wav: locked/talk: cannot be written (Permission denied)"
    ]
    assert "cannot be written (Not a directory)" in run(output="talk.wav").error
    Path("nowhere").symlink_to("gone")
    assert "cannot be written" in run(output="nowhere").error
