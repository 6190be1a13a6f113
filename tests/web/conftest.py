import shutil

import pytest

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
def client(simulated_server):
    """With nothing prepared, running or unfinished, a clean sheet, and the camera off."""
    client = simulated_server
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
    client.call("POST", "simulator/sheet")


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

    def open_page(view="prepare", *, phone=False):
        size = {"width": 360, "height": 640} if phone else {"width": 1100, "height": 700}
        context = browser.new_context(
            viewport=size, has_touch=phone, is_mobile=phone, reduced_motion="reduce"
        )
        contexts.append(context)
        context.set_default_timeout(1000 * PATIENCE)
        page, origin = context.new_page(), client.url.partition("?")[0]
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: origin in request.url or faults.append(request.url))
        page.goto(f"{client.url}#{view}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
