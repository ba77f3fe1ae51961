"""Results with known tracks and turns, and reading what a page shows."""

from types import SimpleNamespace

import numpy as np

from unmingle import Result, Turn
from unmingle.audio.reading import open_audio
from unmingle.plan import Plan
from unmingle.spectra.stft import Framing
from unmingle.survey import survey

RATE = 8_000
AWKWARD = '<b>Ann & "Bo"</b>'


def tone(hertz, seconds, spans, rate=RATE):
    samples = np.zeros(round(seconds * rate), np.float32)
    for start, end in spans:
        at = np.arange(round(start * rate), round(end * rate))
        samples[at] = 0.3 * np.sin(2 * np.pi * hertz * at / rate)
    return samples


def result_of(people, seconds, transcripts=None, **masker):
    """Each of `people` hums a note of their own during their spans."""
    tracks = {
        name: tone(500 * place, seconds, spans)
        for place, (name, spans) in enumerate(people.items(), 1)
    }
    turns = [Turn(name, *span) for name, spans in people.items() for span in spans]
    framing = Framing.at(RATE, hop_seconds=0.01, overlap=4)
    plan = Plan(
        survey(open_audio(sum(tracks.values()), RATE)),
        SimpleNamespace(names=list(people), framing=framing, **masker),
        turns=sorted(turns, key=lambda turn: turn.start),
        transcripts=transcripts or {},
    )
    return Result(tracks, plan)


def players(tab, field):
    return tab.eval_on_selector_all("audio", "(all, field) => all.map((a) => a[field])", field)


def until(tab, condition):
    """Playwright's own wait uses eval, which the pages' policy forbids."""
    for _ in range(600):
        if tab.evaluate(f"() => {condition}"):
            return
        tab.wait_for_timeout(100)
    raise AssertionError(condition)


def played_past(tab, seconds):
    until(tab, f"[...document.querySelectorAll('audio')].every((a) => a.currentTime > {seconds})")


def pixel(lane, across, down):
    """The colour at these shares of a lane's picture, once its spectrogram is drawn."""
    read = """(canvas, [x, y]) =>
        [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""
    canvas = lane.locator("canvas")
    for _ in range(600):
        if canvas.evaluate(read, [across, 0.9])[3]:
            return np.array(canvas.evaluate(read, [across, down]))
        lane.page.wait_for_timeout(100)
    raise AssertionError("no spectrogram was drawn")


def fits(tab):
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tab_to(tab, name):
    """Press Tab until the control with this name has the focus."""
    label = (
        "(({ ariaLabel, id, textContent }) => [ariaLabel, id, textContent])(document.activeElement)"
    )
    for _ in range(80):
        if name in tab.evaluate(label):
            return
        tab.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")
