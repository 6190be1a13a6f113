// Drawing together: a person begins, and the robot finishes or takes turns.

import { call, inTurn, startJob, upload } from "../api.js";
import { button, checkbox, chooseFiles, fill, h, labelled, select, toggle } from "../dom.js";
import { handTool } from "../stage/hand.js";
import { isBusy, page, state, watch } from "../store.js";
import { capitalised, errorLine, message } from "../words.js";
import { enterExhibit } from "./exhibit.js";

const TURNS = [
  { value: "", label: "Finishes at one go" },
  ...[1, 3, 6].map((strokes) => ({ value: strokes, label: `Takes turns, ${strokes} stroke${strokes > 1 ? "s" : ""} each` })),
];

export function togetherView(stage) {
  const errors = errorLine();
  const subject = select([{ value: "", label: "Let the robot guess" }], "", () => {});
  const turns = select(TURNS, "", () => {});
  const copying = checkbox((isOn) => (subject.disabled = isOn));
  const copyToggle = toggle("I am copying the prepared picture", copying);

  function task(kind, more = {}) {
    const picture = copying.checked && !copyToggle.hidden;
    return { kind, picture, subject: (!picture && subject.value) || null, turns: Number(turns.value) || null, ...more };
  }
  const finish = button("Finish my drawing", () => errors.attempt(() => startJob(task("together"))), { look: "primary large", picture: "pen" });
  const sendPhoto = ([file]) => errors.attempt(async () => startJob(task("together", { photo: (await upload(file)).id, turns: null })));
  const byPhoto = button("From a photo", () => chooseFiles(sendPhoto, { accept: "image/*" }), { picture: "camera", title: "A photo of the whole sheet takes the camera's place, so nothing stops the machine for a hand" });
  const exhibit = button("Start an exhibit", () => errors.attempt(() => enterExhibit(startJob(task("exhibit")))), { picture: "screen" });
  const hint = h("p", { class: "help" });

  const handGuard = h("span");
  const where = state.simulator ? " Draw on the sheet here, with a mouse or a finger." : " Draw a few lines on the sheet in the machine.";
  const panel = h(
    "div",
    { class: "panel" },
    h(
      "ol",
      { class: "steps" },
      h("li", {}, h("b", {}, "You begin."), where),
      h("li", {}, h("b", {}, "The robot looks,"), " and offers its guesses."),
      h("li", {}, h("b", {}, "It draws the rest,"), handGuard),
    ),
    labelled("What it is", subject),
    labelled("The robot", turns),
    copyToggle,
    h(
      "section",
      { class: "card" },
      h("h2", {}, "For an audience"),
      h("p", { class: "help" }, "The robot answers one visitor after another by itself, with a full screen to say what is happening."),
      exhibit,
    ),
  );
  const footer = h("footer", { class: "actions" }, hint, errors, h("div", { class: "row" }, byPhoto, finish));

  watch(isBusy, (busy) => (panel.hidden = footer.hidden = busy));
  watch(() => state.draft.sources.length === 1, (has) => (copyToggle.hidden = !has));
  watch(
    () => [Boolean(state.machine.name && state.machine.port), Boolean(state.simulator || (state.machine.camera && state.machine.camera_calibrated))],
    ([hasMachine, hasCamera]) => {
      byPhoto.disabled = !hasMachine;
      finish.disabled = exhibit.disabled = turns.disabled = !hasMachine || !hasCamera;
      fill(handGuard, hasCamera ? " and stops whenever its camera sees a hand." : " so keep clear: with no camera it cannot see a hand.");
      byPhoto.hidden = Boolean(state.simulator);
      byPhoto.classList.toggle("primary", !hasCamera);
      finish.hidden = !hasCamera;
      const lacking = hasMachine ? "Photograph the whole sheet, or for turns and exhibits, calibrate a camera" : "First connect a machine";
      fill(hint, finish.disabled && message(`${lacking} under \`robodraw setup\`.`));
    },
  );
  watch(
    () => page.view === "together",
    async (isShown) => {
      if (!isShown || subject.options.length > 1) return;
      const subjects = (await errors.attempt(() => call("GET", "subjects"))) ?? [];
      fill(subject, subject.options[0], subjects.map((name) => h("option", { value: name }, capitalised(name))));
    },
  );
  return { panel, footer, overlay: overlay(stage) };
}

function overlay(stage) {
  const errors = errorLine();
  const hand = handTool(stage, errors);
  const newSheet = button("New sheet", () => errors.attempt(() => inTurn("POST", "simulator/sheet")), { picture: "sheet" });
  const fullScreen = button("Full screen", () => enterExhibit(), { picture: "screen", look: "not-in-exhibit" });
  newSheet.hidden = !state.simulator;
  watch(
    () => page.view === "together" && Boolean(state.simulator),
    (canDraw) => {
      Object.assign(stage, { tool: canDraw ? hand : null, sketch: [] });
      stage.canvas.classList.toggle("drawable", canDraw);
    },
  );
  return h("div", { class: "overlay" }, h("div", { class: "tools floating" }, newSheet, fullScreen), errors);
}
