"""Running `unmingle serve`, and speaking to it with no browser."""

import http.client
import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

UNMINGLE = [sys.executable, "-m", "unmingle"]


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    temporary: Path
    log: Path

    @property
    def port(self):
        return urlsplit(self.address).port

    def connection(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60))

    def ask(self, method, path, body=None, headers=None):
        with self.connection() as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()

    def json(self, method, path, body=None):
        status, answer = self.ask(method, path, body)
        assert status == 200, answer
        return json.loads(answer)

    def upload(self, path, name=None):
        address = f"/uploads?name={quote(name or path.name)}"
        return self.json("POST", address, path.read_bytes())["key"]

    def finish(self, key):
        while "files" not in (state := self.json("GET", f"/jobs/{key}")):
            pass
        return state["files"]

    def held(self):
        return {path for path in self.temporary.rglob("*") if path.suffix}


@contextmanager
def serving(folder, *options):
    temporary, log = folder / "temporary", folder / "log"
    temporary.mkdir(exist_ok=True)
    command = [*UNMINGLE, "serve", "--port", "0", *options]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with (
        log.open("a") as errors,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        try:
            yield Server(process, process.stdout.readline().decode().strip(), temporary, log)
        finally:
            process.terminate()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
