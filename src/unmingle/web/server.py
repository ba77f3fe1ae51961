"""Listening on loopback until told to stop."""

import logging
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from unmingle.errors import UnmingleError
from unmingle.web.app import application
from unmingle.web.workspace import workspace

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8765
# A browser keeps a track's connection open for as long as it likes.
_GRACE_SECONDS = 1
# Closing the terminal's window is how many people will stop it.
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def run_server(
    port: int | None, upload_limit: int, segmentation: Path | None, ready: Callable[[str], None]
) -> None:
    """Serve the page, and tell ``ready`` its address. ``upload_limit`` is in bytes."""
    with _listener(port) as listener, workspace() as space:
        config = uvicorn.Config(
            application(space, upload_limit, segmentation),
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_level="warning",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # Requests that are cut off by stopping are no fault.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        # uvicorn passes a signal on once it has stopped, which must not cut the clearing-up short.
        for stop in _STOPS:
            if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:
                signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        ready(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
        server.run([listener])


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, _USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UnmingleError(f"cannot listen on port {port} ({reason}); choose another") from error
