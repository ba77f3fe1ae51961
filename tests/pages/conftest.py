import shutil
import subprocess

import pytest
import soundfile

from tests.pages.servers import UNMINGLE, serving
from unmingle.demo import SAMPLES


@pytest.fixture(scope="session")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    sync_api.expect.set_options(timeout=60_000)
    # No name resolves, so a page that asked for another host would be caught without reaching it.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[offline, "--disable-gpu"])


@pytest.fixture
def tab(browser):
    """A tab that fails its test on a script error, or on any attempt to ask another host."""
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    context.set_default_timeout(60_000)
    tab, asked, faults = context.new_page(), [], []
    context.on("request", lambda request: asked.append(request.url))
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    yield tab
    context.close()
    own = ("data:", "file:///" if asked[0].startswith("file:") else asked[0])
    assert [url for url in asked if not url.startswith(own)] == []
    assert faults == []


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    pytest.importorskip("starlette", reason="needs the serve extra")
    with serving(tmp_path_factory.mktemp("server"), "--upload-limit", "0.05") as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def talk(tmp_path_factory, mixture):
    path = tmp_path_factory.mktemp("input") / "a talk.wav"
    soundfile.write(path, mixture, 16_000)
    return path


@pytest.fixture(scope="session")
def separated(talk):
    """The command's folder for `talk`."""
    voices = [f"--voice={name}={path}" for name, path in SAMPLES.items()]
    options = ["-o", talk.parent, "--report", "--save-voices"]
    subprocess.run([*UNMINGLE, "separate", talk, *voices, *options], check=True)
    return talk.parent / talk.stem
