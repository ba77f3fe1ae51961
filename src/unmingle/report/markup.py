"""Pages that hold their own style and script, and may load nothing from another host."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).parent / "assets"
#: What draws and plays the tracks, in the report and in the served page alike.
TIMELINE = [
    ASSETS / name
    for name in ("base.css", "timeline.css", "dom.js", "player.js", "pictures.js", "painter.js",
                 "lanes.js", "timeline.js")
]  # fmt: skip


def page_around(title: str, assets: Sequence[Path], allowed: str) -> tuple[str, str]:
    """What goes before and after a page's body. ``allowed`` adds to its content security policy."""

    def joined(suffix: str) -> str:
        return "\n".join(path.read_text("utf-8") for path in assets if path.suffix == suffix)

    script = f'"use strict";\n{joined(".js")}'
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src data:; base-uri 'none'; form-action 'none'; {allowed}"
    )
    before = (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{title}</title>\n<link rel="icon" href="data:,">\n'
        f"<style>\n{joined('.css')}</style>\n</head>\n<body>\n"
    )
    return before, f"<script>{script}</script>\n</body>\n</html>\n"


def as_script_data(value: Any) -> str:
    """One line of JSON in which no text can end the ``<script>`` element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
