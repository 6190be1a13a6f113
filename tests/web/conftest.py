import math
import shutil
import time

import pytest

from robodraw.web import live_view
from robodraw.web.station import Settings
from tests.web.serving import FASTEST, PATIENCE, serving


@pytest.fixture(scope="session")
def owners_home(tmp_path_factory):
    return tmp_path_factory.mktemp("owner")


@pytest.fixture(scope="session")
def simulated_server(owners_home):
    """One for all the tests, as its planning process takes seconds to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROBODRAW_HOME", str(owners_home))
        with serving(Settings(simulate=True, warm=False)) as client:
            patch.undo()
            yield client


@pytest.fixture
def client(simulated_server, monkeypatch):
    """With nothing prepared, running or unfinished, a new machine and sheet, and the camera off."""
    client, station = simulated_server, simulated_server.station
    monkeypatch.setattr(live_view, "PATIENCE", PATIENCE)
    monkeypatch.setattr(live_view, "IDLE_SECONDS", 0)  # or it would take frames during the next test
    with station.at_home():
        station.simulation.build(station.profile(), station.simulation.usual_sheet)
    client.call("PATCH", "simulator", {"speed": FASTEST, "skipping": False})
    client.call("PATCH", "machine", {"camera": ""})  # a live picture costs more than all else in a test
    yield client
    if client.state["job"]:
        client.call("POST", "job/stop")
        client.until(lambda state: state["job"]["state"] != "running")
    state = client.state
    for job in state["unfinished"]:
        client.call("DELETE", f"unfinished/{job['job']}")
    if state["machine"]["paper_taught"]:
        client.call("DELETE", "machine/paper")
    client.call("PATCH", "draft", {"sources": [], "options": dict.fromkeys(state["draft"]["options"])})
    client.call("PATCH", "machine", {"machine": "grbl-servo"})
    shutil.rmtree(station.home / "profiles", ignore_errors=True)


@pytest.fixture
def hold(client, monkeypatch):
    """From `hold(seconds)` on, a machine that has drawn so long waits to be paused or stopped.

    So a test meets it in the middle of its job, however slow the browser is.
    """
    board, limit = client.station.board, math.inf

    def hold_at(seconds):
        nonlocal limit
        limit = seconds

    def spend(_):
        while (
            (job := board.state.job).drawing
            and not job.requested
            and board.state.progress.seconds_done > limit
        ):
            time.sleep(0.01)

    monkeypatch.setattr(client.station.simulation.pace, "spend", spend)
    return hold_at


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    playwright.expect.set_options(timeout=1000 * PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu"], timeout=1000 * PATIENCE
        )


@pytest.fixture
def visit(browser, client):
    """Opens the page in a new browser window. No page may throw, or ask another server for anything."""
    contexts, faults = [], []

    def open_page(view="prepare", *, phone=False, of=client):
        size = {"width": 360, "height": 640} if phone else {"width": 1100, "height": 700}
        context = browser.new_context(
            viewport=size, has_touch=phone, is_mobile=phone, reduced_motion="reduce"
        )
        contexts.append(context)
        context.set_default_timeout(1000 * PATIENCE)
        page, origin = context.new_page(), of.url.partition("?")[0]
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: origin in request.url or faults.append(request.url))
        # Each live picture would draw on the simulated camera's seeded noise, at a moment that varies.
        page.route("**/api/camera/live*", lambda route: route.abort())
        page.goto(f"{of.url}#{view}")
        page.locator(".stage").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
