"""Acting on the page, and waiting for it by conditions alone."""

import numpy as np
import pytest

from tests.web.serving import PATIENCE

expect = pytest.importorskip("playwright.sync_api").expect

MOST_TABS = 80


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(page, start, end, *, release=True):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    if release:
        page.mouse.up()


def in_store(page, expression, value):
    """Wait until the page has caught up with the server."""
    wait = f"""async value => {{
      const store = await import("./static/js/store.js");
      await new Promise((done, fail) => {{
        store.watch(() => {expression}, now => now === value && done());
        setTimeout(fail, {1000 * PATIENCE}, new Error("{expression} never became " + value));
      }});
    }}"""
    page.evaluate(wait, value)


def flush(page):
    """Wait until the page has had the replies to all the changes that it has sent."""
    page.evaluate("""async () => void await (await import("./static/js/api.js")).inTurn("GET", "state")""")


def replanned(page, client, act):
    flush(page)
    before = client.state["draft"]["revision"]
    act()
    state = client.until(lambda state: state["draft"]["revision"] > before and not state["planning"]["busy"])
    assert not state["planning"]["error"]
    in_store(page, "store.page.shownPlan", state["plan"]["revision"])
    flush(page)
    return state["plan"]


def answered(page, client, act):
    """Act once the page has the question that is open now."""
    job = client.until(lambda state: state["job"] and (state["job"]["question"] or {}).get("open"))["job"]
    in_store(page, "store.state.job?.question?.id", job["question"]["id"])
    with page.expect_response("**/job/answer*"):
        act()


def started(page, act):
    with page.expect_response("**/api/job?*") as response:
        act()
    assert response.value.ok
    in_store(page, "store.state.job?.id", response.value.json()["id"])


def choose(page, client, *answers):
    for answer in answers:
        answered(page, client, page.locator(f'[data-answer="{answer}"]').click)


def tab_to(page, target, key="Enter"):
    """By the keyboard alone."""
    expect(target).to_be_enabled()
    for _ in range(MOST_TABS):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def draw_it(page):
    started(page, button(page, "Draw").click)
    page.locator("[data-answer=origin]").click()


def ink_on_screen(page):
    """The left, top, right and bottom of what is near black on the stage, in the window's pixels."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.locator(".stage")).to_have_attribute("data-painted", "true")
    box = page.locator(".stage").bounding_box()
    pixels = page.locator(".stage > canvas").evaluate(
        """canvas => {
          const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const dark = [];
          for (let at = 0; at < data.length; at += 4) {
            const isGrey = data[at] === data[at + 1] && data[at] === data[at + 2];  // the sheet's name is not
            if (data[at + 3] === 255 && data[at] < 150 && isGrey) dark.push(at / 4);
          }
          const [xs, ys] = [dark.map(at => at % width), dark.map(at => Math.floor(at / width))];
          return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
        }"""
    )
    return np.add(pixels, [box["x"], box["y"]] * 2)
