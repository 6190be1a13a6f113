// Moving, sizing and turning the drawing on its sheet. The ink follows at once, and is planned on release.

import { setOptions } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { page, state, watch } from "../store.js";
import { drag, dragBox, moved } from "./drag-box.js";

export const UNPLACED = { at: null, align: null, width: null, height: null };

const SMALL_BOX = 100; // px; under this, handles on its corners would hide it, and leave nothing to move it by

const tenthsDown = (mm) => Math.floor(mm * 10 + 1e-3) / 10;

export class Placing {
  smallest = 5; // mm
  keyStep = 1;
  #stage;
  #errors;
  #plan = null; // the one whose ink is on the stage
  #wanted = null; // a box with its `rotation`, until the plan for it is shown
  #awaited = 0; // that plan's revision; Infinity while the hand is still on it
  #size = h("output", { class: "size" });

  constructor(stage, errors) {
    this.#stage = stage;
    this.#errors = errors;
    this.element = dragBox("The drawing", this, { keepsShape: true });
    this.element.append(this.#size, this.#turnHandle());
    stage.onview = () => this.#place();
    watch(
      () => [page.shownPlan, page.sheet, page.view, state.plan?.revision, state.planning.error],
      () => {
        if (!state.plan || page.shownPlan === state.plan.revision) this.#plan = state.plan;
        if (!this.#plan || this.#plan.revision >= this.#awaited || state.planning.error) this.#wanted = null;
        this.#place();
      },
    );
  }

  box() {
    return this.#wanted ?? { ...this.#plan.box, rotation: this.#plan.rotation };
  }

  bounds() {
    const [top, right, bottom, left] = this.#plan.margins;
    const [width, height] = this.#plan.sheets[0].sheet.size;
    return { left, top, width: width - left - right, height: height - top - bottom };
  }

  scale() {
    return this.#stage.view.scale;
  }

  change(box) {
    this.#wanted = box;
    this.#awaited = Infinity;
    this.#place();
  }

  async commit(options = this.#wanted && this.#options()) {
    if (!options) return;
    const wanted = this.#wanted;
    const draft = await this.#errors.attempt(() => setOptions(options));
    if (wanted !== this.#wanted) return;
    this.#awaited = draft?.revision ?? 0;
    if (this.#plan?.revision >= this.#awaited) this.#wanted = null;
    this.#place();
  }

  /** A quarter clockwise. */
  turn() {
    if (!this.#plan?.box) return this.commit({ rotate: String(((this.#plan?.rotation ?? 0) + 90) % 360) });
    this.change(this.#turned(this.box(), 1));
    this.#commitTurn();
  }

  #commitTurn() {
    const isPlaced = Object.keys(UNPLACED).some((name) => name in state.draft.options);
    this.commit(isPlaced ? this.#options() : { rotate: this.#wanted.rotation ? String(this.#wanted.rotation) : null });
  }

  #turned(box, quarters) {
    const bounds = this.bounds();
    const sides = quarters % 2 ? [box.height, box.width] : [box.width, box.height];
    const by = Math.min(1, bounds.width / sides[0], bounds.height / sides[1]);
    const [width, height] = sides.map((side) => side * by);
    const rotation = (((box.rotation + 90 * quarters) % 360) + 360) % 360;
    return moved({ ...box, width, height, rotation }, (box.width - width) / 2, (box.height - height) / 2, bounds);
  }

  #turnHandle() {
    const handle = h("button", { type: "button", class: "handle turn", "aria-label": "Turn a quarter" }, icon("turn"));
    let wasDragged = false;
    handle.addEventListener("pointerdown", (event) => {
      const box = this.box();
      const angleOf = (pointer) => {
        const [x, y] = this.#stage.onSheet(pointer);
        return Math.atan2(y - box.top - box.height / 2, x - box.left - box.width / 2);
      };
      const move = (later) => {
        const quarters = Math.round((angleOf(later) - angleOf(event)) / (Math.PI / 2));
        wasDragged ||= quarters !== 0;
        if (wasDragged) this.change(this.#turned(box, quarters));
      };
      wasDragged = false;
      drag(handle, event, move, () => wasDragged && this.#commitTurn());
    });
    handle.addEventListener("click", (event) => (wasDragged && event.detail) || this.turn());
    return handle;
  }

  /** How much larger the wanted box is than the plan's. */
  #growth() {
    return Math.hypot(this.#wanted.width, this.#wanted.height) / Math.hypot(this.#plan.box.width, this.#plan.box.height);
  }

  /** The options that put the drawing in the wanted box. Rounding only ever takes it further inside the margins. */
  #options() {
    const [box, plan, bounds, given] = [this.#wanted, this.#plan, this.bounds(), state.draft.options];
    const isResized = Math.abs(this.#growth() - 1) > 1e-4;
    const at = [Math.max(tenthsDown(box.left), bounds.left), Math.max(tenthsDown(box.top), bounds.top)];
    const options = { at: at.join(","), align: null, rotate: box.rotation ? String(box.rotation) : null };
    if (plan.source_type === "text") {
      if (!isResized) return options;
      const column = "width" in given ? tenthsDown(box.width) : null;
      return { ...options, text_size: `${tenthsDown(plan.text_size * this.#growth())}mm`, width: column, fit: null };
    }
    if (plan.box.is_ink && !isResized) return options;
    if (plan.box.is_ink) options.crop = "ink"; // so that the width is that of the box
    if (plan.source_type === "vector") options.paper = given.paper ?? `${plan.sheets[0].sheet.size.join("x")}mm`;
    return { ...options, width: `${tenthsDown(box.width)}mm`, height: null, fit: null };
  }

  #place() {
    const isShown = Boolean(this.#plan?.box) && page.sheet === 0 && page.view === "prepare";
    this.element.hidden = !isShown;
    this.#stage.moved = isShown && this.#wanted ? this.#matrix() : null;
    this.#stage.repaint();
    if (!isShown) return;
    const [{ scale, x, y }, box] = [this.#stage.view, this.box()];
    const pixels = { left: box.left * scale + x, top: box.top * scale + y, width: box.width * scale, height: box.height * scale };
    for (const [side, length] of Object.entries(pixels)) this.element.style[side] = `${length}px`;
    // Zoomed in, the box would cover the whole stage and leave nothing to pan by.
    const { clientWidth, clientHeight } = this.#stage.canvas;
    this.element.classList.toggle("vast", pixels.width > clientWidth || pixels.height > clientHeight);
    this.element.classList.toggle("small", Math.min(pixels.width, pixels.height) < SMALL_BOX);
    fill(this.#size, `${Math.round(box.width)} × ${Math.round(box.height)} mm`);
  }

  #matrix() {
    const [from, to] = [this.#plan.box, this.#wanted];
    return new DOMMatrix()
      .translate(to.left + to.width / 2, to.top + to.height / 2)
      .rotate(to.rotation - this.#plan.rotation)
      .scale(this.#growth())
      .translate(-from.left - from.width / 2, -from.top - from.height / 2);
  }
}
