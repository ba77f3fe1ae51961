import soundfile

import unmingle
from tests.files.support import command, complaints


def test_the_demo_separates_and_says_what_to_listen_to(tmp_path, speech):
    done = command("demo", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    files = {name: tmp_path / "talk" / f"{name}.wav" for name in speech}
    assert all(str(file) in done.stderr for file in [tmp_path / "talk.wav", *files.values()])
    tracks = {name: soundfile.read(file)[0] for name, file in files.items()}
    assert min(s.si_sdr_improvement for s in unmingle.score(tracks, speech).values()) > 9

    (said,) = complaints(command("demo", "-o", tmp_path))
    assert "-f" in said
    assert command("demo", "-o", tmp_path, "-f").returncode == 0
