import contextlib
import http.server
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import Error, expect, sync_playwright

PATIENCE = 120_000  # ms; a model may have to compile, on a busy machine
NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
ELSEWHERE = re.compile(r"https?://(?!127\.0\.0\.1:)")


class Tab:
    """A page of the viewer, as its visitor uses it."""

    def __init__(self, page):
        self.page = page
        self.label = page.get_by_text(re.compile(r"^Tick \d+$"))
        self.world = page.get_by_role("img", name="The world")
        self.details = page.get_by_role("region", name="Details")

    @property
    def tick(self):
        return int(self.label.text_content().split()[1])

    def picture(self):
        return self.world.evaluate("canvas => canvas.toDataURL()")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def enter(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def error_beside(self, label):
        return self.page.locator(".abm-setting", has=self.field(label)).get_by_role("alert")

    def play_past(self, tick):
        self.press("Play")
        self.page.wait_for_function(
            "([label, tick]) => label.textContent.slice(5) > tick", arg=[self.label.element_handle(), tick]
        )

    def command(self):
        """This also pauses, and waits until the screen shows the last frame."""
        self.press("Copy command")
        expect(self.page.locator(".abm-command")).to_be_visible()
        command = self.page.locator(".abm-command code").text_content()
        expect(self.label).to_have_text(f"Tick {command.split()[-1]}")
        return command

    def at_cell(self, x, y, width, height):
        box = self.world.bounding_box()
        scale = min((box["width"] - 14) / width, (box["height"] - 14) / height)
        across, down = scale * (x - (width - 1) / 2), scale * (y - (height - 1) / 2)
        return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down


@pytest.fixture(scope="module")
def window():
    """For one module at a time, since Playwright keeps an event loop running that other tests must not meet."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[NO_NETWORK])
        except Error as error:
            pytest.fail(f"Chromium is needed: run `make chromium`.\n{error}", pytrace=False)
        clipboard = ["clipboard-read", "clipboard-write"]
        window = browser.new_context(viewport={"width": 1366, "height": 768}, permissions=clipboard)
        window.set_default_timeout(PATIENCE)
        yield window


@pytest.fixture
def visit(window):
    """Opens a tab. The test fails if any logs an error, opens a dialog or asks another host for anything."""
    faults = []

    def visit(url, heed_console=True):
        page = window.new_page()
        if heed_console:
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: ELSEWHERE.match(request.url) and faults.append(request.url))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        return Tab(page)

    yield visit
    found = faults.copy()
    for page in window.pages:
        page.close()
    assert found == []


@pytest.fixture(scope="module")
def cdn():
    """Stands in for the site that Solara downloads scripts from. It is down, and notes what it is asked for."""
    asked = []

    class Down(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(503)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Down) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/", asked=asked)
        server.shutdown()


@pytest.fixture(scope="module")
def serve(cdn):
    @contextlib.contextmanager
    def serve(*words):
        command = [sys.executable, "-m", "abm", "view", *map(str, words), "--port", "0", "--no-browser"]
        # Left to itself, Solara would listen at HOST.
        environment = {"SOLARA_ASSETS_CDN": cdn.url, "HOST": "127.0.0.2"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
            try:
                yield SimpleNamespace(url=re.search(r"http\S+", process.stdout.readline())[0], process=process)
                process.send_signal(signal.SIGINT)
                process.wait(60)
            finally:
                process.kill()

    return serve
