"""The page in a real browser, judged by the ink on simulated paper."""

import io
import math
from functools import partial

import numpy as np
import pytest
from PIL import Image

from robodraw.machine.profile import load_profile
from robodraw.simulator.camera import SimulatedCamera
from robodraw.simulator.camera_scene import Optics
from robodraw.simulator.firmware import simulated_machine
from robodraw.simulator.rig import PORT, SimulatedHardware
from robodraw.web.station import Settings
from tests.machine.bench import assert_same_ink, farthest
from tests.web.pages import (
    answered,
    button,
    choose,
    drag,
    draw_it,
    expect,
    ink_on_screen,
    middle,
    replanned,
    started,
    tab_to,
)
from tests.web.serving import SHAPES, STEP, ring_and_line, serving

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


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


def test_a_letter_from_a_phone_outlives_its_tab_and_is_stopped_and_resumed_from_another(client, visit, hold):
    phone, words = visit(phone=True), "<b>Dear Ada,</b>\n" * 2
    button(phone, "Write text").tap()
    replanned(phone, client, lambda: phone.get_by_label("The text to write").fill(words))
    phone.get_by_label("Text size").fill("huge")
    expect(phone.locator(".option", has_text="Text size").get_by_role("alert")).to_contain_text(
        "not a length"
    )
    expect(button(phone, "Draw")).to_be_disabled()
    replanned(phone, client, lambda: phone.get_by_label("Text size").fill("8mm"))
    hold(3)
    draw_it(phone)
    client.until(lambda state: state["progress"]["seconds_done"] > 3)
    for view in "Prepare", "Draw":
        phone.get_by_role("navigation").get_by_text(view).tap()
        for name in "Pause", "Stop":
            expect(button(phone, name)).to_be_in_viewport(ratio=1)
    button(phone, "Pause").tap()
    expect(phone.locator(".question")).to_contain_text("Paused")
    phone.close()

    laptop = visit("draw")
    hold(10)
    laptop.locator("[data-answer=done]").click()
    client.until(lambda state: state["job"]["drawing"] and state["progress"]["seconds_done"] > 10)
    laptop.get_by_role("navigation").get_by_text("Prepare").click()
    button(laptop, "Save").click()
    button(laptop, "Stop").click()  # which a dialog does not cover
    button(laptop, "Close").click()
    laptop.get_by_role("navigation").get_by_text("Draw").click()
    expect(laptop.locator(".badge")).to_have_text("Stopped")
    assert 0 < len(client.paper()) < len(client.planned()) and not client.state["simulator"]["pen_is_down"]
    hold(math.inf)
    started(laptop, button(laptop, "Resume").click)
    expect(laptop.locator("[data-answer=stop]")).to_be_in_viewport(ratio=1)
    assert client.state["progress"]["layers"][0]["steps"] > 0  # what is drawn already is in view
    choose(laptop, client, "stop")
    expect(laptop.locator(".badge")).to_have_text("Finished")
    assert_same_ink(client.paper(), client.planned(), 2 * STEP)


def test_a_picture_is_cropped_styled_played_and_saved(client, visit):
    client.plan("two.png", ring_and_line(), method="fast")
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
    started(page, button(page, "Teach the paper").click)
    choose(page, client, "origin")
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


def test_a_phones_photo_is_drawn_upright_on_each_sheet_of_a_batch(client, visit):
    exif, photo = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6  # as a phone says that it was held upright
    Image.open(io.BytesIO(ring_and_line())).rotate(90, expand=True).save(photo, "JPEG", exif=exif, quality=95)
    phone = visit(phone=True)
    with phone.expect_file_chooser() as opened:
        button(phone, "Take a photo").tap()
    assert opened.value.element.get_attribute("capture") == "environment"
    file = {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": photo.getvalue()}
    replanned(phone, client, lambda: opened.value.set_files(file))
    for name in "More options", "Sheets":
        phone.locator("summary").get_by_text(name, exact=True).tap()
    replanned(phone, client, lambda: phone.get_by_label("Copies").fill("2"))
    draw_it(phone)
    expect(phone.locator(".question")).to_contain_text("sheet 2 of 2")
    first = client.paper()
    choose(phone, client, "done")
    expect(phone.locator(".badge")).to_have_text("Finished")
    for paper in first, client.paper():
        assert_same_ink(paper, client.planned(), STEP)
        assert np.ptp(np.concatenate(paper), axis=0) == pytest.approx(np.array([239, 89]) * 277 / 300, abs=3)


def test_the_pen_and_the_scale_are_calibrated_and_a_job_is_paused_by_keyboard(client, visit, hold):
    def press(*answers):
        for answer in answers:
            answered(page, client, partial(tab_to, page, page.locator(f'[data-answer="{answer}"]')))

    client.plan("shapes.svg", SHAPES, width=100)
    page = visit("setup")
    tab_to(page, page.locator("summary", has_text="Tune the pen"))
    started(page, lambda: tab_to(page, button(page, "Tune the pen")))
    press("origin", "lower", "less", "done", "yes", "5")
    expect(page.locator(".badge")).to_have_text("Finished")
    tab_to(page, page.locator("summary", has_text="Other tools"))
    started(page, lambda: tab_to(page, button(page, "Check the scale with a ruler")))
    press("origin", "no")
    for typed in "125\n", "100\n":
        answered(page, client, partial(page.keyboard.type, typed))
    expect(page.locator(".badge")).to_have_text("Finished")
    with client.station.at_home():
        assert client.station.profile().pen.down == 990

    hold(2)
    tab_to(page, page.get_by_role("navigation").get_by_text("Prepare"))
    started(page, lambda: tab_to(page, button(page, "Draw")))
    press("origin")
    client.until(lambda state: state["progress"]["seconds_done"] > 2)
    expect(button(page, "Pause")).to_be_enabled()
    page.keyboard.press("Escape")
    expect(page.locator(".question")).to_contain_text("Paused")
    hold(math.inf)
    press("done")
    expect(page.locator(".badge")).to_have_text("Finished")
    # The simulated machine is true, so the correction for one that draws too wide shows on its paper.
    assert np.ptp(np.concatenate(client.paper()), axis=0) == pytest.approx([80, 50], abs=0.2)


def ring(centre, radius):
    angles = np.linspace(0, 2 * np.pi, 25)
    return np.add(centre, radius * np.stack([np.cos(angles), np.sin(angles)], axis=1))


def answer_until(page, client, holds):
    """Take the first choice of each question. Returns the guesses that were offered."""
    guesses = []
    while True:
        job = client.until(
            lambda state: (
                holds(state)
                or state["job"]["state"] != "running"
                or (state["job"]["question"] or {}).get("open")
            )
        )["job"]
        if not job["question"]:
            return guesses
        expect(page.locator(".question h2")).to_have_text(job["question"]["text"])
        if job["question"]["type"] == "ChooseSubject":
            guesses = page.locator(".question .choices button").all_inner_texts()
        answered(page, client, page.locator(".question .choices button").first.click)


def test_the_robot_takes_turns_with_a_mouse(client, visit):
    client.call("PATCH", "machine", {"camera": "simulated"})
    page = visit("together")
    expect(page.locator(".stage")).to_have_attribute("data-painted", "true")
    points = ring(middle(page.locator(".stage")), 70)
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    with page.expect_response("**/simulator/lines*"):
        page.mouse.up()
    (theirs,) = client.paper()

    page.get_by_role("combobox", name="The robot", exact=True).select_option("1")
    started(page, button(page, "Finish my drawing").click)
    guesses = answer_until(page, client, lambda state: state["job"]["prompt"])
    expect(page.locator(".prompt")).to_contain_text("Your turn")
    ours = client.paper()[1:]
    assert len(guesses) > 1 and ours and farthest(ours, [theirs]) > 2

    button(page, "Full screen").click()
    expect(page.locator(".headline")).to_contain_text("Your turn")
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(button(page, "Stop")).to_be_in_viewport(ratio=1)
    client.call("POST", "simulator/lines", {"points": ring(theirs.mean(axis=0), 8).tolist()})
    answer_until(page, client, lambda _: len(client.paper()) > 2 + len(ours))
    assert len(client.paper()) > 2 + len(ours)


def test_with_no_camera_the_robot_finishes_what_a_photo_shows(client, visit):
    sim, theirs = simulated_machine(load_profile("grbl-servo")), ring((120, 110), 35)
    camera = SimulatedCamera(sim, client.station.simulation.sheet, optics=Optics(size=(1280, 720), barrel=0))
    camera.draw_by_hand([theirs], 0.8)
    sim.place(400, 280)  # out of the picture
    Image.fromarray(camera.latest()).save(photo := io.BytesIO(), "JPEG", quality=90)
    sim.place(0, 0)
    with serving(Settings("grbl-servo", PORT, warm=False), SimulatedHardware(sim)) as owner:
        phone = visit("together", phone=True, of=owner)
        phone.get_by_role("combobox", name="What it is").select_option("sun")
        with phone.expect_file_chooser() as opened:
            button(phone, "From a photo").tap()
        file = {"name": "sheet.jpg", "mimeType": "image/jpeg", "buffer": photo.getvalue()}
        started(phone, lambda: opened.value.set_files(file))
        answer_until(phone, owner, lambda _: False)
        assert owner.job()["state"] == "finished"
        phone.close()
    assert len(sim.paper.strokes) > 2
    assert np.concatenate(sim.paper.strokes).mean(axis=0) == pytest.approx((120, 110), abs=20)
