"""A learner's first minutes, in a real browser."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

from toolkit.exercises.progress import Progress

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ANSWER = """def call_tool(name, arguments, functions):
    return json.dumps(functions[name](**json.loads(arguments)), ensure_ascii=False)"""


@pytest.fixture
def lab(tmp_path, stored_progress):
    """`workbook`, for a user whose own Jupyter has its token switched off."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    runtime = tmp_path / "runtime"
    (tmp_path / "jupyter_server_config.py").write_text("c.IdentityProvider.token = ''")
    theirs = {"JUPYTER_CONFIG_DIR": str(tmp_path), "JUPYTER_TOKEN": ""}
    environment = os.environ | theirs | {"JUPYTER_RUNTIME_DIR": str(runtime)}
    options = ["--folder", str(tmp_path / "lessons"), "--port", str(port), "--no-browser"]
    with subprocess.Popen([sys.executable, "-m", "toolkit", *options], env=environment) as process:
        while process.poll() is None and not list(runtime.glob("jpserver-*-open.html")):
            time.sleep(0.1)
        try:
            yield json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
        finally:
            process.terminate()


@pytest.mark.skipif(not CHROMIUM, reason="no chromium or google-chrome on PATH")
def test_solve_an_exercise_in_jupyterlab(lab, tmp_path):
    assert lab["hostname"] == "127.0.0.1" and len(lab["token"]) >= 32
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 6000})
        page.goto(f"{lab['url']}?token={lab['token']}")
        expect(page.get_by_role("heading", name="0. Start here")).to_be_visible()
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.locator(".cm-content", has_text="def call_tool").click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.insert_text(ANSWER)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('[data-command="runmenu:run-all"]').click()
        expect(page.get_by_text("call_tool: passed.")).to_be_visible()
        expect(page.get_by_text("round_trip: not started.")).to_be_visible()
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        expect(page.get_by_text("1 of 2 passed")).to_be_attached()
    assert Progress(tmp_path / "lessons").states() == {"call_tool": "passed"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{lab['url']}api/contents"
        )
