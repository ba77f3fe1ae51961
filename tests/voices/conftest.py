import subprocess
import sys

import pytest


@pytest.fixture
def command(tmp_path):
    """Runs ``unmingle`` in the test's own folder."""

    def run(*arguments):
        line = [sys.executable, "-m", "unmingle", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run
