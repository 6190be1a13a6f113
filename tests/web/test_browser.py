"""The page in a real browser, judged by the ink on simulated paper."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.machine.bench import assert_same_ink, farthest
from tests.web.serving import FASTEST, PATIENCE, SHAPES

expect = pytest.importorskip("playwright.sync_api").expect

STEP = 0.05  # mm; a motor's step and the simulator's rounding
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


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


def replanned(page, client, act):
    before = client.state["draft"]["revision"]
    act()
    state = client.until(lambda state: state["draft"]["revision"] > before and not state["planning"]["busy"])
    assert not state["planning"]["error"]
    in_store(page, "store.page.shownPlan", state["plan"]["revision"])
    return state["plan"]


def answered(page, client, act):
    """Act once the page has the question that is open now."""
    job = client.until(lambda state: state["job"] and (state["job"]["question"] or {}).get("open"))["job"]
    in_store(page, "store.state.job?.question?.id", job["question"]["id"])
    with page.expect_response("**/job/answer*"):
        act()


def draw_it(page):
    button(page, "Draw").click()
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


def test_a_dropped_file_is_drawn_where_it_was_dragged(client, visit):
    page, name = visit(), "<img src=x onerror=alert(1)>.svg"
    expect(button(page, "Try an example")).to_be_visible()
    replanned(page, client, lambda: page.evaluate(DROP, [name, SHAPES.decode()]))
    box, corner = page.locator(".stage .box"), button(page, "Size from the bottom right")
    scale = box.bounding_box()["width"] / 277  # px a millimetre

    smaller = middle(corner) - np.array([177, 88.5]) * scale
    replanned(page, client, lambda: drag(page, middle(corner), smaller))
    before, revision = ink_on_screen(page), client.state["draft"]["revision"]
    drag(page, middle(box), middle(box) + np.array([90, 40]) * scale, release=False)
    assert ink_on_screen(page) - before == pytest.approx(np.array([90, 40, 90, 40]) * scale, abs=3)
    assert client.state["draft"]["revision"] == revision  # it followed with no new plan
    replanned(page, client, page.mouse.up)
    below = middle(box) + np.array([0, 100])
    replanned(page, client, lambda: drag(page, middle(button(page, "Turn a quarter")), below))
    box.focus()
    replanned(page, client, lambda: page.keyboard.press("Shift+ArrowRight"))

    planned, shown = client.planned(), ink_on_screen(page)
    draw_it(page)
    expect(page.locator(".badge")).to_have_text("Finished")
    paper = client.paper()
    assert_same_ink(paper, planned, STEP)
    points = np.concatenate(paper)
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([135, 50.7, 185, 150.7], abs=1.5)
    assert farthest([np.array([[175.0, 60.7]])], paper) < 1.5  # the triangle's corner, turned clockwise
    client.until(lambda _: np.allclose(ink_on_screen(page), shown, atol=2))  # once the page has fetched it
    assert page.locator(".job h2").inner_text() == "_img src=x onerror=alert(1)_.svg"


def test_a_letter_from_a_phone_outlives_its_tab_and_is_stopped_and_resumed_from_another(client, visit):
    phone, words = visit(phone=True), "<b>Dear Ada,</b>\n" * 8
    button(phone, "Write text").tap()
    replanned(phone, client, lambda: phone.get_by_label("The text to write").fill(words))
    phone.get_by_label("Text size").fill("huge")
    expect(phone.locator(".option", has_text="Text size").get_by_role("alert")).to_contain_text(
        "not a length"
    )
    expect(button(phone, "Draw")).to_be_disabled()
    replanned(phone, client, lambda: phone.get_by_label("Text size").fill("8mm"))
    client.call("PATCH", "simulator", {"speed": 0.5})
    draw_it(phone)
    client.until(lambda state: state["progress"]["seconds_done"] > 1)
    for view in "Prepare", "Draw":
        phone.get_by_role("navigation").get_by_text(view).tap()
        for name in "Pause", "Stop":
            expect(button(phone, name)).to_be_in_viewport(ratio=1)
    button(phone, "Pause").tap()
    expect(phone.locator(".question")).to_contain_text("Paused")
    phone.close()

    laptop = visit("draw")
    laptop.locator("[data-answer=done]").click()
    client.until(lambda state: state["job"]["drawing"] and client.paper())
    button(laptop, "Stop").click()
    expect(laptop.locator(".badge")).to_have_text("Stopped")
    assert 0 < len(client.paper()) < len(client.planned()) and not client.state["simulator"]["pen_is_down"]
    client.call("PATCH", "simulator", {"speed": FASTEST})
    button(laptop, "Resume").click()
    laptop.locator(".question .choices button").first.click()
    expect(laptop.locator(".badge")).to_have_text("Finished")
    assert_same_ink(client.paper(), client.planned(), 2 * STEP)


def test_a_picture_is_cropped_styled_played_and_saved(client, visit):
    picture, file = Image.new("L", (300, 150), 255), io.BytesIO()
    ImageDraw.Draw(picture).ellipse((30, 30, 120, 120), outline=0, width=3)
    ImageDraw.Draw(picture).line((190, 30, 270, 120), fill=0, width=3)
    picture.save(file, "PNG")
    client.plan("two.png", file.getvalue(), method="fast")
    page = visit()
    button(page, "Crop").click()
    corner = page.get_by_role("dialog").get_by_label("Size from the bottom right")
    drag(page, middle(corner), middle(corner) - [page.locator(".crop img").bounding_box()["width"] / 2, 0])
    replanned(page, client, button(page, "Keep this part").click)
    expect(page.locator(".style", has_text="Lines").locator("img")).to_be_visible()
    plan = replanned(page, client, page.get_by_role("radio", name="Lines").check)
    assert client.state["draft"]["options"] == {"method": "fast", "crop": "0,0,150,150", "style": "lines"}

    whole = ink_on_screen(page)
    page.get_by_label("Time in the plan").fill("0.3")
    part = ink_on_screen(page)
    assert 0 < np.prod(part[2:] - part[:2]) < 0.6 * np.prod(whole[2:] - whole[:2])
    button(page, "Save").click()
    with page.expect_download() as download:
        button(page, "SVG").click()
    assert download.value.suggested_filename == "two-plan.svg" and plan["strokes"] == 1
    page.keyboard.press("Escape")
    draw_it(page)
    expect(page.locator(".badge")).to_have_text("Finished")
    radii = np.hypot(*(np.concatenate(client.paper()) - (148.5, 105)).T)
    assert radii == pytest.approx(44 * 190 / 150, abs=2.5)  # the ring alone, in the middle of the sheet


def test_the_paper_is_taught_with_the_jog_pad_and_the_plan_follows_it(client, visit):
    client.plan("shapes.svg", SHAPES, margin=2)
    page = visit("setup")
    page.locator("summary", has_text="Teach the paper").click()
    page.get_by_label("Sheet", exact=True).fill("30x20mm")
    button(page, "Teach the paper").click()
    answered(page, client, page.locator("[data-answer=origin]").click)
    expect(button(page, "It is there")).to_be_visible()
    button(page, "10 mm").click()
    for arrows in ["Right", "Up"], ["Right"] * 3, ["Up"] * 2, ["Left"] * 3:
        for arrow in arrows:
            answered(page, client, partial(page.keyboard.press, f"Arrow{arrow}"))
        answered(page, client, button(page, "It is there").click)
    expect(page.locator("summary", has_text="Teach the paper")).to_contain_text("30 x 20 mm")
    page.get_by_role("navigation").get_by_text("Prepare").click()
    draw_it(page)
    expect(page.locator(".badge")).to_have_text("Finished")
    assert client.state["simulator"]["sheet"]["rest"] == pytest.approx([-10, 30], abs=0.05)
    assert_same_ink(client.paper(), client.planned(), STEP)


def test_the_robot_finishes_what_a_mouse_began(client, visit):
    client.call("PATCH", "machine", {"camera": "simulated"})
    page = visit("together")
    expect(button(page, "New sheet")).to_be_visible()
    angles = np.linspace(0, 2 * np.pi, 25)
    ring = middle(page.locator(".stage")) + 70 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    page.mouse.move(*ring[0])
    page.mouse.down()
    for point in ring[1:]:
        page.mouse.move(*point)
    with page.expect_response("**/simulator/lines*"):
        page.mouse.up()
    (theirs,) = client.paper()

    with page.expect_response("**/api/job?*"):
        button(page, "Finish my drawing").click()
    guesses = []
    while question := (job := client.job())["question"]:
        expect(page.locator(".question h2")).to_have_text(question["text"])
        if question["type"] == "ChooseSubject":
            guesses = page.locator(".question .choices button").all_inner_texts()
        answered(page, client, page.locator(".question .choices button").first.click)
    assert job["state"] == "finished" and len(guesses) > 1 and guesses[0].lower() in job["outcome"]
    ours = client.paper()[1:]
    assert ours and farthest(ours, [theirs]) > 5
    button(page, "Full screen").click()
    expect(page.locator(".headline")).to_contain_text("Finished")
    expect(page.get_by_role("navigation")).to_be_hidden()
