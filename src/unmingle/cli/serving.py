"""The ``serve`` command."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from unmingle.cli.console import say
from unmingle.errors import UnmingleError


def serve(
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65_535, help="By default 8765, or any that is free."),
    ] = None,
    upload_limit: Annotated[
        float, typer.Option(metavar="GB", help="The largest file that the page takes.")
    ] = 8,
    segmentation: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder with pyannote's model, for use offline."),
    ] = None,
    browser: Annotated[
        bool, typer.Option(help="Open the page in a browser, if run from a terminal.")
    ] = True,
) -> None:
    """Separate recordings in a page on this computer.

    \b
    Example:
      unmingle serve --port 8000
    """
    if not all(map(find_spec, ["msgspec", "starlette", "uvicorn"])):
        raise UnmingleError('the page needs an extra: pip install "unmingle[serve]"')
    if not 0 < upload_limit < 1e6:
        raise UnmingleError(f"--upload-limit is a number of gigabytes, not {upload_limit:g}")

    import threading
    import webbrowser

    from unmingle.web.server import run_server

    def ready(address: str) -> None:
        print(address, flush=True)
        say("Open that address in a browser. Ctrl+C stops it and deletes what the page holds.")
        if browser and sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    run_server(port, round(upload_limit * 1e9), segmentation, ready)
