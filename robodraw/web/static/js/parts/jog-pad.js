// Steering the pen, as seen from above.

import { button, h, iconButton } from "../dom.js";

const STEPS = [0.1, 1, 10]; // mm
const WAYS = {
  up: ["Away from you", 0, 1],
  left: ["Left", -1, 0],
  right: ["Right", 1, 0],
  down: ["Toward you", 0, -1],
};

let step = 1; // kept from one question to the next

/** The arrow keys work while the focus is inside `holder`. */
export function jogPad({ has_z: hasZ }, answer, holder) {
  const go = (way) => answer({ right: WAYS[way][1] * step, away: WAYS[way][2] * step });
  const lift = (sign) => answer(hasZ ? { up: sign * step } : sign > 0 ? "raise" : "lower");
  const steps = STEPS.map((size) => button(`${size} mm`, () => choose(size)));
  function choose(size) {
    step = size;
    steps.forEach((one, index) => (one.ariaPressed = String(STEPS[index] === size)));
  }
  choose(step);

  holder.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.startsWith("Arrow")) go(event.key.slice("Arrow".length).toLowerCase());
    else if (event.key === "PageUp" || event.key === "PageDown") lift(event.key === "PageUp" ? 1 : -1);
    else if (STEPS[event.key - 1]) choose(STEPS[event.key - 1]);
    else return;
    event.preventDefault();
  };

  const arrows = Object.entries(WAYS).map(([way, [label]]) => iconButton(way, label, () => go(way), way));
  return h(
    "div",
    { class: "jog" },
    h("div", { class: "arrows" }, arrows),
    h("div", { class: "lift" }, button(hasZ ? "Raise a step" : "Pen up", () => lift(1)), button(hasZ ? "Lower a step" : "Pen down", () => lift(-1))),
    h("div", { class: "segmented", role: "group", "aria-label": "Step" }, steps),
  );
}
