"""What the report and the page cost, beside the plain command.

python -m benchmarks.pages [--minutes 10] [--rate 48000] [--channels 2] [--voices] [--repeats 3]

The recording is conversation 1 again and again. The page is timed in Chromium, from choosing the
file to the drawn tracks, on a server that has separated nothing yet.
"""

import argparse
import math
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import soundfile
import soxr
from playwright.sync_api import Browser, Page, sync_playwright

import unmingle
from benchmarks import cases
from benchmarks.measuring import UNMINGLE, Cost, command_cost, show
from unmingle.saving import Saving, save_tracks

# A new tab is busy for a while with its own start.
_SETTLING_MS = 5_000
# Playwright's own wait polls, at a cost that would count against the page.
_APPEARED = """(selector) => new Promise((resolve) => {
    const look = () => document.querySelector(selector) && resolve();
    new MutationObserver(look).observe(document, { subtree: true, attributes: true });
    look();
})"""
_DRAWN = """async () => {
    const canvas = [...document.querySelectorAll(".track canvas")].at(-1);
    const drawn = () => canvas.getContext("2d").getImageData(9, 0.9 * canvas.height, 1, 1).data[3];
    while (!drawn()) await new Promise((resolve) => setTimeout(resolve, 50));
}"""


def write_recording(path: Path, minutes: float, rate: int, channels: int) -> list[str]:
    """Gives the speakers."""
    case = cases.conversation(1)
    sound = np.tile(soxr.resample(case.mixture, cases.RATE, rate)[:, None], channels)
    frames = round(minutes * 60 * rate)
    with soundfile.SoundFile(path, "w", rate, channels, "PCM_16") as file:
        for at in range(0, frames, len(sound)):
            file.write(sound[: frames - at])
    return list(case.sources)


def hours_report(folder: Path) -> Path:
    """The report of one separated conversation, repeated for an hour."""
    case = cases.conversation(1)
    result = unmingle.separate(case.mixture, sample_rate=cases.RATE)
    plan, seconds = result.plan, result.plan.survey.seconds
    rounds = math.ceil(3_600 / seconds)
    turns = [
        replace(turn, start=turn.start + lap * seconds, end=turn.end + lap * seconds)
        for lap in range(rounds)
        for turn in result.turns
    ]
    hour = replace(
        plan, survey=replace(plan.survey, frames=rounds * plan.survey.frames), turns=turns
    )
    block = [track[:, None] for track in result.tracks.values()]
    save_tracks(hour, [block] * rounds, folder, Saving(report=True))
    return folder / "report.html"


def cpu_of(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def page_cost(browser: Browser, recording: Path, voices: list[Path]) -> Cost:
    """The processor time and memory are the server's. The browser's work shows in the seconds."""
    command = [*UNMINGLE, "serve", "--port", "0", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server,
        browser.new_page() as tab,
    ):
        try:
            tab.set_default_timeout(0)
            tab.goto(server.stdout.readline().decode())
            tab.wait_for_selector(".mixture")
            tab.wait_for_timeout(_SETTLING_MS)
            start, cpu = time.perf_counter(), cpu_of(server.pid)
            tab.set_input_files("#recording-file", [recording, *voices])
            wait_for(tab, "#separate:enabled")
            tab.dispatch_event("#separate", "click")
            wait_for(tab, ".track")
            tab.evaluate(_DRAWN)
            seconds, cpu = time.perf_counter() - start, cpu_of(server.pid) - cpu
            status = Path(f"/proc/{server.pid}/status").read_text()
            return Cost(seconds, cpu, int(status.split("VmHWM:")[1].split()[0]) / 1024)
        finally:
            server.terminate()


def wait_for(tab: Page, selector: str) -> None:
    tab.evaluate(_APPEARED, f"{selector}, #problem:not(:empty)")
    if problem := tab.text_content("#problem"):
        raise RuntimeError(problem)


def opening_cost(browser: Browser, report: Path) -> tuple[float, float]:
    """Seconds until the last track is drawn, and the processor time of the page's own thread."""
    with browser.new_page() as tab:
        tab.goto(report.with_name("turns.txt").as_uri())
        tab.wait_for_timeout(_SETTLING_MS)
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        start = time.perf_counter()
        tab.goto(report.as_uri())
        tab.evaluate(_DRAWN)
        seconds, metrics = time.perf_counter() - start, tools.send("Performance.getMetrics")
        return seconds, next(m["value"] for m in metrics["metrics"] if m["name"] == "TaskDuration")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=int, default=48_000)
    parser.add_argument("--channels", type=int, default=2)
    parser.add_argument("--voices", action="store_true", help="give each person's saved voice")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        # With no display, Chromium would emulate a GPU on the cores that are being measured.
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        recording = Path(name) / "talk.wav"
        speakers = write_recording(recording, options.minutes, options.rate, options.channels)
        voices = [Path(name) / f"{speaker}.voice" for speaker in speakers if options.voices]
        for path in voices:
            cases.voice(path.stem).save(path)
        command = [*UNMINGLE, "separate", recording, "-o", name, "-f"]
        command += [f"--voice={path}" for path in voices]
        ways = {
            "the command": lambda: command_cost(command),
            "with --report": lambda: command_cost([*command, "--report"]),
            "the page": lambda: page_cost(browser, recording, voices),
        }
        rounds = [[run() for run in ways.values()] for _ in range(options.repeats)]
        best = np.min([[(c.seconds, c.cpu_seconds, c.megabytes) for c in r] for r in rounds], 0)
        show("", "seconds", "ratio", "CPU seconds", "ratio", "MB")
        for way, (seconds, cpu, megabytes) in zip(ways, best, strict=True):
            show(way, seconds, seconds / best[0, 0], cpu, cpu / best[0, 1], round(megabytes))
        report = hours_report(Path(name) / "hour")
        seconds, cpu = opening_cost(browser, report)
        size = report.stat().st_size / 1e6
        print(f"An hour's report has {size:.1f} MB, and opens in {seconds:.2f} s ({cpu:.2f} CPU).")


if __name__ == "__main__":
    main()
