// Drawing on the simulated paper with a mouse or a finger.

import { inTurn } from "../api.js";

const SMALLEST_STEP = 0.4; // mm between two points of a line
const HAND_MS = 300; // between two reports of where the hand is
const MOST_POINTS = 10_000; // that the server takes in one line

export function handTool(stage, errors) {
  let line = null;
  let reportedAt = 0;

  async function reach(at) {
    if (performance.now() < reportedAt + HAND_MS) return;
    reportedAt = Infinity; // one at a time, so that a slow network does not hold the lines up
    await errors.attempt(() => inTurn("POST", "simulator/hand", { at }));
    reportedAt = performance.now();
  }

  function forget(drawn) {
    stage.sketch = stage.sketch.filter((other) => other !== drawn);
    stage.repaint();
  }

  const isOnSheet = (point) => point.every((mm, axis) => mm >= 0 && mm <= stage.sheet.size[axis]);

  return {
    down(point) {
      this.move(point);
    },
    move(point) {
      if (!isOnSheet(point)) return this.up();
      if (!line) stage.sketch.push((line = []));
      const last = line.at(-1);
      if (!last || Math.hypot(point[0] - last[0], point[1] - last[1]) >= SMALLEST_STEP) line.push(point);
      if (line.length === MOST_POINTS) this.up();
      reach(point);
      stage.repaint();
    },
    async up() {
      const drawn = line;
      line = null;
      if (!drawn) return;
      const desk = await errors.attempt(() => inTurn("POST", "simulator/lines", { points: drawn }));
      if (desk) drawn.edition = desk.paper; // of the paper that holds it
      else forget(drawn);
    },
    cancel() {
      forget(line);
      line = null;
    },
  };
}
