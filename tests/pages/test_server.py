import json
import signal
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import psutil
import pytest
import soundfile

import unmingle
from tests.pages.servers import UNMINGLE, eventually, serving
from unmingle.demo import SAMPLES


@pytest.fixture(scope="module")
def job(server, talk):
    """Two recordings are given for the one name."""
    samples = [{"key": server.upload(path), "name": "both"} for path in SAMPLES.values()]
    order = {"recording": server.upload(talk), "samples": samples}
    key = server.json("POST", "/jobs", json.dumps(order))["key"]
    server.finish(key)
    return key


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", server.port)]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "localhost.other.invalid"},
        {"Host": "127.0.0.1:1@other.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Referer": "http://other.invalid/"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_and_other_host_names_are_refused(server, headers):
    before = server.held()
    assert server.ask("GET", "/", headers=headers)[0] == 403
    assert server.ask("POST", "/demo", headers=headers)[0] == 403
    assert server.held() <= before


def test_localhost_is_its_name_too(server):
    host = f"localhost:{server.port}"
    assert server.ask("GET", "/", headers={"Host": host, "Origin": f"http://{host}"})[0] == 200


def test_a_form_on_another_page_is_refused_in_a_browser(server, browser, tmp_path):
    form = f'<form method="post" action="{server.address}demo"><button>Go</button></form>'
    (tmp_path / "index.html").write_text(form)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as tab:
        threading.Thread(target=other.handle_request, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        with tab.expect_response(f"{server.address}demo") as answer:
            tab.click("button")
        assert answer.value.status == 403


def test_only_a_jobs_own_files_are_served(server, job):
    (server.temporary / "private.txt").write_text("private")
    assert server.ask("GET", f"/jobs/{job}/files/both.wav")[0] == 200
    for name in ["../../../../private.txt", "..%2F..%2F..%2F..%2Fprivate.txt", "manifest.json"]:
        assert server.ask("GET", f"/jobs/{job}/files/{name}")[0] == 404
    for path in [f"/{server.temporary}/private.txt", "/../private.txt", f"/jobs/{job}/tracks/9"]:
        assert server.ask("GET", path)[0] == 404
    order = {"recording": str(SAMPLES["man"])}
    assert server.ask("POST", "/jobs", json.dumps(order))[0] == 404


def test_recordings_under_one_name_make_one_voice(server, job):
    voice = server.ask("GET", f"/jobs/{job}/files/both.voice")[1]
    assert voice == unmingle.enroll(list(SAMPLES.values())).to_bytes()


@pytest.mark.parametrize("name", ["../../../up.wav", "/", "..", "a\0b", "list.csv", "x" * 999])
def test_an_uploads_name_does_not_choose_its_place(server, talk, name):
    before = server.held()
    key = server.upload(talk, name)
    [path] = server.held() - before
    assert path.parent.name == key
    assert path.suffix in (".wav", ".audio")


@pytest.mark.parametrize(
    ("path", "header", "value", "status"),
    [
        ("/uploads", "Content-Length", 50_000_001, 413),
        ("/jobs", "Content-Length", 2_000_000, 413),
        ("/uploads", "Transfer-Encoding", "chunked", 411),
    ],
)
def test_too_large_a_body_is_refused_before_it_is_sent(server, path, header, value, status):
    assert server.ask("POST", path, headers={header: str(value)})[0] == status


def test_an_upload_that_breaks_off_leaves_nothing(server):
    with server.connection() as connection:
        connection.request("POST", "/uploads?name=half.wav", b"RIFF", {"Content-Length": "9999"})
        eventually(lambda: list(server.temporary.rglob("half.wav")))
    eventually(lambda: not list(server.temporary.rglob("half.wav")))


@pytest.mark.parametrize("body", [b"", b"[]", b'{"recording": 3}', b'{"recording": "\xff"}'])
def test_a_malformed_order_gets_a_message(server, body):
    assert server.ask("POST", "/jobs", body)[0] == 400


@pytest.fixture(scope="module")
def defaults(server, tmp_path_factory):
    """A server with the default limit, which has no model of who speaks when."""
    folder = tmp_path_factory.mktemp("defaults")
    with serving(folder, "--segmentation", folder) as defaults:
        yield defaults


def test_three_hours_of_studio_wav_fit_under_the_stated_limit(defaults):
    page = defaults.ask("GET", "/")[1].decode()
    assert "up to 8 GB" in page
    assert int(page.split('data-bytes="')[1].split('"')[0]) > 3 * 3_600 * 96_000 * 2 * 3


def test_a_missing_model_gets_the_commands_message(defaults, talk):
    job = defaults.json("POST", "/jobs", json.dumps({"recording": defaults.upload(talk)}))
    with pytest.raises(AssertionError, match=r"a talk\.wav: .* has no model\.onnx"):
        defaults.finish(job["key"])


@pytest.mark.parametrize("stop", ["SIGINT", "SIGHUP"])
def test_stopping_in_the_middle_of_a_job_leaves_no_file(server, mixture, separated, tmp_path, stop):
    soundfile.write(tmp_path / "long.wav", np.tile(mixture, 100), 16_000)
    with serving(tmp_path) as own, own.connection() as stalled:
        stalled.request("POST", "/uploads", b"RIFF", {"Content-Length": "9999"})
        samples = [{"key": own.upload(separated / "man.voice"), "name": "man"}]
        order = {"recording": own.upload(tmp_path / "long.wav"), "samples": samples}
        own.json("POST", "/jobs", json.dumps(order))
        eventually(lambda: list(own.temporary.rglob("*.part")))
        own.process.send_signal(getattr(signal, stop))
        assert own.process.wait() == 0
    assert list(own.temporary.iterdir()) == []
    assert "Traceback" not in own.log.read_text()


def test_a_killed_servers_files_go_at_the_next_start_but_a_live_ones_stay(defaults, talk):
    defaults.upload(talk, "live.wav")
    with serving(defaults.temporary.parent) as killed:
        killed.upload(talk, "killed.wav")
        killed.process.kill()
    with serving(defaults.temporary.parent):
        held = {path.name for path in defaults.held()}
    assert held & {"live.wav", "killed.wav"} == {"live.wav"}


def test_a_port_in_use_is_one_line(server):
    command = [*UNMINGLE, "serve", "--port", str(server.port)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert f"cannot listen on port {server.port}" in line
