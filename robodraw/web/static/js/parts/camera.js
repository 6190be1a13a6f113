// The camera's live picture: small in a corner of the stage, or filling it, for aiming.

import { request } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { isBusy, page, state, watch } from "../store.js";

const FRAME_MS = 200;
const RETRY_MS = 2000;

export function cameraView() {
  const canvas = h("canvas", { role: "img", "aria-label": "The camera's live picture" });
  const fault = h("span", { class: "fault" }, "Opening the camera…");
  const label = h("span", { class: "tag" });
  const enlarge = () => show(!element.classList.contains("large"));
  const element = h("button", { type: "button", class: "camera", onclick: enlarge }, canvas, fault, label);
  let isRunning = false;

  function show(isLarge) {
    element.classList.toggle("large", isLarge);
    element.title = isLarge ? "Make the camera's picture small" : "Make the camera's picture large";
  }

  // A picture a request, so that a slow network gets fewer and never falls behind.
  async function run() {
    isRunning = true;
    while (!element.hidden) {
      const began = performance.now();
      let wait = FRAME_MS;
      try {
        if (!document.hidden) {
          const frame = await createImageBitmap(await (await request("GET", "camera/live")).blob());
          Object.assign(canvas, { width: frame.width, height: frame.height });
          canvas.getContext("2d").drawImage(frame, 0, 0);
          frame.close();
          fill(fault);
          wait = Math.min(Math.max(wait, 2 * (performance.now() - began)), RETRY_MS); // a slow device rests too
        }
      } catch (error) {
        fill(fault, error.message);
        wait = RETRY_MS;
      }
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
    isRunning = false;
  }

  watch(
    // The simulator's test patterns are read on its paper, which is sharper and can be zoomed.
    () => [page.view, Boolean(state.machine.camera), Boolean(state.simulator) && isBusy() && ["pen", "scale"].includes(state.job.kind)],
    ([view, hasCamera, readsPaper]) => {
      element.hidden = view === "prepare" || !hasCamera;
      show((view === "setup" && !readsPaper) || (view === "together" && !state.simulator));
      if (!isRunning) run();
    },
  );
  watch(
    // A simulated pen's height cannot be seen from above, and setting up asks about it.
    () => (page.view === "setup" && state.simulator ? ` · pen ${state.simulator.pen_is_down ? "down" : "up"}` : ""),
    (pen) => fill(label, icon("camera"), `Live${pen}`),
  );
  return element;
}
