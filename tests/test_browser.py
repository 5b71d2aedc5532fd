"""A learner's first minutes, in a real browser."""

import json
import os
import re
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
from toolkit.interview.attempts import Attempts
from toolkit.interview.pages import render
from toolkit.interview.problems import LENGTHS, PROBLEMS, round_of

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
        run_all(page)
        expect(page.get_by_text("call_tool: passed.")).to_be_visible()
        expect(page.get_by_text("round_trip: not started.")).to_be_visible()
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        expect(page.get_by_text("1 of 2 passed")).to_be_attached()
    assert Progress(tmp_path / "lessons").states() == {"call_tool": "passed"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{lab['url']}api/contents"
        )


def run_all(page):
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('[data-command="runmenu:run-all"]').click()


@pytest.mark.skipif(not CHROMIUM, reason="no chromium or google-chrome on PATH")
def test_a_whole_round_with_a_reload_and_a_dead_kernel(lab, tmp_path):
    lesson = tmp_path / "lessons" / "13-whiteboard.ipynb"
    seed = next(s for s in range(99) if [p.name for p in round_of(30, s)] == ["native", "stream"])
    lesson.write_bytes(lesson.read_bytes().replace(b"whiteboard(15)", b"whiteboard(30, %d)" % seed))
    flawed = PROBLEMS["native"].model_answer.replace(
        "message.tool_calls]", "message.tool_calls[:1]]"
    )
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1400, "height": 4000})
        board, editor = page.locator(".whiteboard"), page.get_by_label("Whiteboard", exact=True)

        def look(name):  # for a maintainer's eyes: pytest --basetemp says where they go
            board.screenshot(path=tmp_path / f"{name}.png")

        page.goto(f"{lab['url']}lab/tree/{lesson.name}?token={lab['token']}")
        run_all(page)
        page.get_by_role("button", name="Start the clock").click()
        page.get_by_role("button", name="Can one reply hold several calls?").click()
        expect(board.get_by_text("several calls? Yes.")).to_be_visible()
        editor.press_sequentially("def f():\nif 天气:\npass\n")
        editor.press("Backspace"), editor.press("Shift+Tab"), editor.press("Tab")
        typed = "def f():\n    if 天气:\n        pass\n    "
        expect(editor).to_have_value(typed)
        expect(board.get_by_text("Saved", exact=True)).to_be_visible()
        look("writing")

        kernels, token = f"{lab['url']}api/kernels", {"Authorization": f"token {lab['token']}"}
        (kernel,) = page.request.get(kernels, headers=token).json()
        page.request.post(f"{kernels}/{kernel['id']}/restart", headers=token)
        editor.press_sequentially("# unheard")
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
        run_all(page)
        expect(editor).to_have_value(f"{typed}# unheard")
        expect(page.get_by_role("timer")).to_have_text(re.compile(r"1[34]:\d\d"))

        editor.fill(flawed.replace("range(8):", "range(8)"))
        page.get_by_role("button", name="Hand in").click()
        expect(board.get_by_text("points at a slip")).to_be_visible()
        look("fix-up")
        editor.fill(flawed)
        page.get_by_role("button", name="Hand in").click()
        expect(board.get_by_text("Beijing and Shanghai: walk me through it")).to_be_visible()
        look("follow-ups")
        page.clock.install()
        page.get_by_role("button", name="Next problem").click()
        expect(board.get_by_text("Now it streams")).to_be_visible()
        expect(editor).to_have_value(flawed)
        editor.fill(PROBLEMS["stream"].model_answer)
        page.clock.fast_forward("16:00")  # the clock runs out, and hands it in
        page.get_by_role("button", name="Show the debrief").click()
        expect(board.get_by_text("Native function calling: closed loop")).to_be_visible()
        expect(board.get_by_text("Now it streams: engineering")).to_be_visible()
        expect(board.get_by_text("北京和上海今天分别多少度？")).to_be_visible()
        look("debrief")
    (attempt,) = Attempts(tmp_path / "lessons").all()
    assert attempt.finished and attempt.stages[0].asked == [1] and attempt.stages[0].typo


@pytest.mark.skipif(not CHROMIUM, reason="no chromium or google-chrome on PATH")
def test_an_interviewers_pack_prints_on_one_page():
    drawn = [(m, seed) for m in LENGTHS for seed in range(300)]
    pages = [render("pack.html", problems=round_of(m, s), minutes=m, seed=s) for m, s in drawn]
    longest = {page.count("<h2>"): page for page in sorted(pages, key=len)}  # of each size
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        for html in longest.values():
            page.set_content(html)
            for paper in ("A4", "Letter"):
                assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
