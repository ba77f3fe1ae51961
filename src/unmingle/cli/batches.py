"""The loop over many inputs, for every command that writes folders of tracks."""

import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unmingle.cli.console import complain, print_json, printable, say, showing_progress

if TYPE_CHECKING:
    from unmingle.batch.jobs import Job, Outcome

Jobs = Annotated[
    int, typer.Option("-j", "--jobs", metavar="N", help="Work on N recordings at once.")
]
Report = Annotated[bool, typer.Option("--report", help="Write report.html beside the tracks.")]


def run_and_tell(
    jobs: "Sequence[Job]", *, json: bool, processes: int = 1, scheduler: str | None = None
) -> None:
    """Run ``jobs`` and say what became of each. If any failed, exit with 1 after the last."""
    from unmingle.batch.running import run_jobs

    # Being told to stop then clears up as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    skipped = failed = 0
    with ExitStack() as stack:
        executor = None
        if scheduler is not None:
            from unmingle.batch.cluster import dask_executor

            executor = stack.enter_context(dask_executor(scheduler, say))
        subject = jobs[0].input.name if len(jobs) == 1 else f"{len(jobs):,} recordings"
        progress = stack.enter_context(showing_progress(subject))
        outcomes = run_jobs(jobs, processes=processes, executor=executor, progress=progress)
        for outcome in stack.enter_context(closing(outcomes)):
            _tell(outcome, json=json)
            skipped += outcome.skipped
            failed += outcome.error is not None
    if len(jobs) > 1:
        say(f"{len(jobs) - skipped - failed:,} done, {skipped:,} skipped, {failed:,} failed")
    if failed:
        raise typer.Exit(1)


def _tell(outcome: "Outcome", *, json: bool) -> None:
    record: dict[str, Any] = {"input": outcome.input, "tracks": outcome.tracks}
    if outcome.transcripts:
        record["transcripts"] = outcome.transcripts
    if outcome.error:
        record["error"] = outcome.error
        complain(outcome.error)
    elif outcome.skipped:
        record["skipped"] = True
        say(printable(f"{outcome.input}: skipped; its tracks are up to date"))
    elif not json:
        say(printable(f"{outcome.input}: wrote {', '.join(map(str, outcome.tracks.values()))}"))
    for note in outcome.notes:
        complain(f"{outcome.input}: {note}")
    if json:
        print_json(record)
    else:
        for name, words in outcome.transcripts.items():
            print(*map(printable, (outcome.input, name, words)), sep="\t", flush=True)
