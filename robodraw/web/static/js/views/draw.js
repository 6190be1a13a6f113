// Drawing: the job's own card is above this panel, which holds what can be done next.

import { call, startJob } from "../api.js";
import { button, checkbox, dialog, fill, h, toggle } from "../dom.js";
import { isBusy, page, state, watch } from "../store.js";
import { errorLine, message, percent } from "../words.js";

export function drawView() {
  const errors = errorLine();
  const park = button("Park, and finish later", () => errors.attempt(() => call("POST", "job/park")));
  const next = h("div", { class: "panel" });
  const unfinished = h("div", { class: "panel" });
  const skips = checkbox((skipping) => errors.attempt(() => call("PATCH", "simulator", { skipping })));
  const simulated = h(
    "section",
    { class: "card" },
    toggle("Make the simulated pen skip", skips),
    h("p", { class: "help" }, "Draw with the camera's check on, and it finds the gaps and draws them again."),
  );

  watch(() => isBusy() && state.job.drawing, (isDrawing) => (park.hidden = !isDrawing));
  watch(
    () => state.simulator?.skipping,
    (skipping) => {
      simulated.hidden = skipping == null;
      skips.checked = skipping;
    },
  );
  watch(
    () => !isBusy() && [state.job != null && page.dismissedJob !== state.job.id],
    (idle) => {
      const nothing = idle && !idle[0] && [h("h2", {}, "Nothing is being drawn"), h("p", { class: "help" }, "The ink appears here as the machine puts it on the paper.")];
      fill(next, idle && [nothing, h("a", { class: "button", href: "#prepare" }, "Prepare a drawing")]);
    },
  );
  watch(
    () => (isBusy() ? [] : state.unfinished),
    (jobs) => fill(unfinished, jobs.length > 0 && [h("h3", {}, "Unfinished"), jobs.map(unfinishedJob)]),
  );
  return { panel: h("div", { class: "panel" }, park, errors, unfinished, next, simulated) };
}

function unfinishedJob({ job, state: condition, drawn, machine, source, problem, has_camera: hasCamera }) {
  const errors = errorLine();
  const resume = (camera) => errors.attempt(() => startJob({ kind: "resume", job, camera }));
  const discard = () => {
    const agree = () => (asking.close(), errors.attempt(() => call("DELETE", `unfinished/${encodeURIComponent(job)}`)));
    const asking = dialog(
      "Discard this job?",
      h("p", {}, "It can then no longer be carried on from where it stopped."),
      h("footer", {}, button("Keep it", () => asking.close()), button("Discard it", agree, { look: "danger" })),
    );
  };
  const about = { stopped: `${percent(drawn)} drawn on ${machine}`, running: "Another robodraw is drawing it.", damaged: problem };
  return h(
    "section",
    { class: "card" },
    h("h2", {}, source || job),
    condition === "stopped" && h("progress", { max: 1, value: drawn, "aria-label": "Drawn so far" }),
    h("p", { class: "help" }, message(about[condition])),
    h(
      "div",
      { class: "choices" },
      condition === "stopped" && button("Resume", () => resume(true), { look: "primary", picture: "play" }),
      condition === "stopped" && hasCamera && button("Resume without the camera", () => resume(false)),
      condition !== "running" && button("Discard", discard),
    ),
    errors,
  );
}
