// Preparing: what to draw, where on the sheet, and in which style.

import { setOptions, startJob } from "../api.js";
import { button, checkbox, fill, h, icon, toggle } from "../dom.js";
import { openCrop } from "../parts/crop.js";
import { optionsForm, stylePicker } from "../parts/options.js";
import { player } from "../parts/player.js";
import { openSaving } from "../parts/saving.js";
import { choose, hasSource, openExample, sourceCard } from "../parts/source.js";
import { Placing, UNPLACED } from "../stage/placing.js";
import { isBusy, page, planIsPresent, state, watch } from "../store.js";
import { count, duration, errorLine, message, remarkList } from "../words.js";

const NOTICED_WAIT_MS = 1500;

const isBegun = () => hasSource() || page.writing;

export function prepareView(stage) {
  const remarks = h("div");
  watch(() => state.planning.busy || state.planning.remarks, (said) => said === true || fill(remarks, remarkList(said)));
  const settings = h("div", { class: "panel" }, stylePicker(), remarks, optionsForm());
  const intro = h(
    "ol",
    { class: "steps" },
    h("li", {}, h("b", {}, "Choose what to draw."), " A sketch, a photograph, an SVG, G-code or your own words."),
    h("li", {}, h("b", {}, "Place it on the sheet."), " Drag to move and size it, and pick a style."),
    h("li", {}, h("b", {}, "Press Draw."), " The machine draws exactly what you see."),
  );
  watch(isBegun, (begun) => {
    settings.hidden = !begun;
    intro.hidden = begun;
  });
  return { panel: h("div", { class: "panel" }, sourceCard(), intro, settings), footer: footer(), overlay: overlay(stage) };
}

function overlay(stage) {
  const errors = errorLine();
  const placing = new Placing(stage, errors);
  const crop = button("Crop", openCrop, { picture: "crop" });
  const reset = () => errors.attempt(() => setOptions({ ...UNPLACED, rotate: null }));
  const undo = button("Reset", reset, { picture: "undo", title: "Undo moving, sizing and turning" });
  const tools = h("div", { class: "tools floating" }, crop, button("Turn", () => placing.turn(), { picture: "turn" }), undo);
  const working = h("p", { class: "planning floating", role: "status" });
  const welcome = h(
    "div",
    { class: "welcome" },
    icon("pen"),
    h("h2", {}, "What shall we draw?"),
    h("p", { class: "mouse-only" }, "Drop a picture anywhere on this page."),
    h("div", { class: "ways" }, button("Choose a picture", choose, { look: "primary" }), button("Try an example", openExample)),
  );

  watch(isBegun, (begun) => (welcome.hidden = begun));
  watch(() => Boolean(state.plan || state.previews.picture), (has) => (tools.hidden = !has));
  watch(() => state.previews.picture, (picture) => (crop.hidden = !picture));
  watch(() => [...Object.keys(UNPLACED), "rotate"].some((name) => name in state.draft.options), (isPlaced) => (undo.disabled = !isPlaced));
  let timer;
  watch(
    () => state.planning.busy && [state.planning.doing],
    (busy) => {
      clearTimeout(timer);
      fill(working, busy && "Planning…");
      // What the planner says, such as that it downloads a model, matters only if a wait follows it.
      if (busy && busy[0]) timer = setTimeout(() => fill(working, h("span", {}, message(busy[0]))), NOTICED_WAIT_MS);
    },
  );
  watch(
    () => page.view === "prepare" && Boolean(state.planning.error),
    (isStale) => {
      stage.inks.ink.opacity = isStale ? 0.2 : 1;
      stage.repaint();
    },
  );
  return h("div", { class: "overlay" }, placing.element, welcome, tools, working, player(), errors);
}

function footer() {
  const errors = errorLine();
  const watched = checkbox();
  const start = (kind) =>
    errors.attempt(async () => {
      await startJob({ kind, plan: page.shownPlan, camera: watched.checked && !repair.hidden });
      location.hash = "draw";
    });
  const draw = button("Draw", () => start("plot"), { look: "primary large", picture: "pen" });
  const outline = button("Outline", () => start("outline"), { picture: "outline", title: "Go around the drawing with the pen up, to see where it lands" });
  const save = button("Save", openSaving, { picture: "save" });
  const repair = toggle("Check with the camera, and repair gaps", watched);
  const summary = h("div", { class: "summary", role: "status" });
  const hint = h("p", { class: "help" });
  const element = h("footer", { class: "actions" }, summary, repair, hint, errors, h("div", { class: "row" }, save, outline, draw));

  watch(hasSource, (has) => (element.hidden = !has));
  watch(() => state.draft.revision, () => errors.say(""));
  watch(() => Boolean(state.machine.camera && (state.machine.camera_calibrated || state.simulator)), (can) => (repair.hidden = !can));
  watch(
    () => [planIsPresent() && page.shownPlan === state.plan.revision, obstacle()],
    ([isReady, reason]) => {
      save.disabled = !isReady;
      draw.disabled = outline.disabled = !isReady || Boolean(reason);
      summary.classList.toggle("stale", !isReady);
      fill(hint, reason && message(reason));
    },
  );
  watch(
    () => [state.plan?.revision, state.planning.error && (state.planning.option ?? "text")],
    ([, option]) => {
      const cause = option === "text" ? "the problem above" : `--${option.replaceAll("_", "-")}`;
      fill(summary, option ? h("p", {}, message(`There is no plan until ${cause} is put right.`)) : figures(state.plan));
    },
  );
  return element;
}

function obstacle() {
  const { name, port, needs_paper: needsPaper } = state.machine;
  if (isBusy()) return "The machine is busy; this can be drawn when it has finished.";
  if (!name || !port) return "To draw this, connect a machine under `robodraw setup`.";
  return needsPaper ? "This machine must first learn the paper's height, under `robodraw calibrate paper`." : "";
}

function figures(plan) {
  if (!plan) return null;
  const facts = [
    plan.sheet_count > 1 && count(plan.sheet_count, "sheet"),
    count(plan.strokes, "stroke"),
    `${plan.size_mm.map(Math.round).join(" × ")} mm`,
    `${(plan.ink_mm / 1000).toFixed(1)} m of ink`,
  ];
  const pens = plan.pens.map(({ value, label }) => {
    const swatch = h("span", { class: "swatch", role: "img", "aria-label": `The ${label} pen`, title: label });
    swatch.style.background = value;
    return swatch;
  });
  return [h("b", {}, duration(plan.seconds), pens.length > 1 && pens), h("small", {}, facts.filter(Boolean).join(" · "))];
}
