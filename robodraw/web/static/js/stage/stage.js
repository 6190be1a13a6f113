// The sheet at its true proportions on the machine's reach, with its ink. It pans and zooms.

import { h, iconButton } from "../dom.js";
import { followGestures } from "./gestures.js";
import { Ink } from "./ink.js";

const STILL_MS = 120; // after the last movement, when large drawings are drawn sharp again
const NARROW = 700; // px; a narrower stage opens on the sheet, and a wider one on the whole reach
const SMALL_SHEET = 0.6; // of the reach; one that is smaller opens on the sheet too
const ZOOM_STEP = 1.5;
const SCALES = [0.05, 80]; // px a millimetre
const GRID = 10; // mm

export class Stage {
  sheet = null;
  paper = null; // its colour; white paper is shown in the theme's own white
  margins = null; // top, right, bottom, left
  inks = { ghost: new Ink(0.17), ink: new Ink(), marks: new Ink() };
  moved = null; // a matrix in millimetres, while the ink is being dragged
  pen = null; // where to show it
  sketch = []; // lines that a hand has just drawn, and the server has yet to send back
  tool = null; // takes the place of panning with one pointer
  view = { scale: 1, x: 0, y: 0 }; // CSS px = mm * scale + (x, y)
  onview = () => {};
  #canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": "The sheet. Arrows pan; plus and minus zoom." });
  #deviceView = this.view;
  #fitted = null; // "sheet" or "reach", until the user pans or zooms
  #prefersSheet = false;
  #movedAt = 0;
  #frame = 0;
  #stillTimer = 0;

  constructor() {
    const zoom = h(
      "div",
      { class: "zoom floating" },
      iconButton("plus", "Zoom in", () => this.zoom(ZOOM_STEP)),
      iconButton("minus", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
      iconButton("expand", "Show the sheet, or the whole reach", () => this.fit(this.#fitted === "sheet" ? "reach" : "sheet")),
    );
    this.element = h("section", { class: "stage", "aria-label": "The sheet" }, this.#canvas, zoom);
    followGestures(this);
    new ResizeObserver(() => this.#resize()).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.repaint());
  }

  get canvas() {
    return this.#canvas;
  }

  showSheet(sheet, prefersSheet) {
    if (JSON.stringify(sheet) === JSON.stringify(this.sheet) && prefersSheet === this.#prefersSheet) return;
    this.sheet = sheet;
    this.#prefersSheet = prefersSheet;
    for (const ink of Object.values(this.inks)) ink.forget();
    this.fit();
  }

  fit(what = this.#usualFit()) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (!this.sheet || !width || !height) return this.repaint();
    const points = [[0, 0], this.sheet.size, ...(what === "reach" ? this.sheet.reach : [])];
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [left, right, top, bottom] = [xs, ys].flatMap((values) => [Math.min(...values), Math.max(...values)]);
    const style = getComputedStyle(this.element);
    const [beside, above, below] = ["beside", "above", "below"].map((side) => parseFloat(style.getPropertyValue(`--${side}`)));
    const scale = Math.max(Math.min((width - 2 * beside) / (right - left), (height - above - below) / (bottom - top)), SCALES[0]);
    const x = (width - scale * (left + right)) / 2;
    this.#setView({ scale, x, y: (height + above - below - scale * (top + bottom)) / 2 }, what);
  }

  pan(dx, dy) {
    this.#setView({ ...this.view, x: this.view.x + dx, y: this.view.y + dy });
  }

  zoom(factor, [cx, cy] = [this.#canvas.clientWidth / 2, this.#canvas.clientHeight / 2]) {
    const { scale, x, y } = this.view;
    const by = Math.min(Math.max(scale * factor, SCALES[0]), SCALES[1]) / scale;
    this.#setView({ scale: scale * by, x: cx - (cx - x) * by, y: cy - (cy - y) * by });
  }

  /** A pointer's place in the stage's pixels. */
  within({ clientX, clientY }) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  onSheet(event) {
    const [px, py] = this.within(event);
    return [(px - this.view.x) / this.view.scale, (py - this.view.y) / this.view.scale];
  }

  repaint() {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  }

  #usualFit() {
    if (!this.sheet || this.#prefersSheet || this.#canvas.clientWidth < NARROW) return "sheet";
    const shares = [0, 1].map((axis) => {
      const reached = this.sheet.reach.map((point) => point[axis]);
      return this.sheet.size[axis] / (Math.max(...reached) - Math.min(...reached));
    });
    return Math.max(...shares) < SMALL_SHEET ? "sheet" : "reach";
  }

  #setView(view, fitted = null) {
    this.view = view;
    this.#deviceView = { scale: view.scale * devicePixelRatio, x: view.x * devicePixelRatio, y: view.y * devicePixelRatio };
    this.#fitted = fitted;
    const [width, height] = this.sheet?.size ?? [0, 0];
    this.element.style.setProperty("--sheet-x", `${view.x + (view.scale * width) / 2}px`);
    this.element.style.setProperty("--sheet-y", `${view.y + (view.scale * height) / 2}px`);
    this.#movedAt = performance.now();
    clearTimeout(this.#stillTimer);
    this.#stillTimer = setTimeout(() => this.repaint(), STILL_MS + 10);
    this.onview();
    this.repaint();
  }

  #resize() {
    this.#canvas.width = Math.max(Math.round(this.#canvas.clientWidth * devicePixelRatio), 1);
    this.#canvas.height = Math.max(Math.round(this.#canvas.clientHeight * devicePixelRatio), 1);
    this.fit();
    cancelAnimationFrame(this.#frame);
    this.#paint(); // now, or the emptied canvas would flash
  }

  #paint() {
    this.#frame = 0;
    const context = this.#canvas.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    if (!this.sheet) return;
    const { scale, x, y } = this.#deviceView;
    const style = getComputedStyle(this.element);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    context.setTransform(scale, 0, 0, scale, x, y);
    this.#paintDesk(context, 1 / this.view.scale, colour);
    const moment = { isStill: performance.now() > this.#movedAt + STILL_MS, moved: this.moved };
    const done = Object.values(this.inks).map((ink) => ink.paint(context, this.#deviceView, this.sheet.size, moment));
    this.#paintPens(context, 1 / this.view.scale, colour);
    this.element.dataset.painted = done.every(Boolean);
    if (!done.every(Boolean)) this.repaint();
  }

  #paintDesk(context, pixel, colour) {
    const [width, height] = this.sheet.size;
    const reach = pathOf(this.sheet.reach);
    context.fillStyle = colour("bed");
    context.fill(reach);
    context.lineWidth = pixel;
    if (GRID / pixel > 8) {
      const [xs, ys] = [0, 1].map((axis) => this.sheet.reach.map((point) => point[axis]));
      const [left, top] = [xs, ys].map((values) => Math.floor(Math.min(...values) / GRID) * GRID);
      const [right, bottom] = [xs, ys].map((values) => Math.max(...values));
      context.save();
      context.clip(reach);
      context.fillStyle = colour("grid");
      for (let at = left; at < right; at += GRID) context.fillRect(at, top, pixel, bottom - top);
      for (let at = top + (height % GRID); at < bottom; at += GRID) context.fillRect(left, at, right - left, pixel);
      context.restore();
    }
    context.fillStyle = "#00000014";
    for (const spread of [1, 3]) context.fillRect(-spread * pixel, -pixel, width + 2 * spread * pixel, height + (spread + 2) * pixel);
    const isColoured = this.paper && this.paper !== "#ffffff";
    context.fillStyle = isColoured ? this.paper : colour("paper");
    context.fillRect(0, 0, width, height);
    context.strokeStyle = colour("bed-edge");
    if (isColoured) context.strokeRect(0, 0, width, height);
    context.stroke(reach);
    if (this.margins && this.#canvas.clientWidth >= NARROW) {
      context.save();
      context.scale(pixel, pixel);
      Object.assign(context, { font: `12px ${getComputedStyle(this.element).fontFamily}`, fillStyle: colour("muted") });
      context.fillText(this.sheet.label.replace(/^a /, ""), 6, -8);
      context.restore();
    }
    if (this.margins) {
      const [top, right, bottom, left] = this.margins;
      context.setLineDash([3 * pixel, 4 * pixel]);
      context.strokeStyle = "#88888870";
      context.strokeRect(left, top, width - left - right, height - top - bottom);
      context.setLineDash([]);
    }
  }

  #paintPens(context, pixel, colour) {
    context.lineCap = context.lineJoin = "round";
    context.lineWidth = 0.6;
    context.strokeStyle = colour("hand");
    for (const line of this.sketch) context.stroke(pathOf(line));
    for (const [place, radius, name] of [[this.sheet.rest, 4, "bed-edge"], [this.pen, 6, "hand"]]) {
      if (!place || colour(name) === "transparent") continue;
      context.beginPath();
      context.arc(...place, radius * pixel, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: colour(name), strokeStyle: "#fff", lineWidth: 1.5 * pixel });
      context.fill();
      context.stroke();
    }
  }
}

function pathOf(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  return path;
}
