// Drawing: the job's own card is above this panel, which holds what can be done next.

import { call } from "../api.js";
import { button, checkbox, fill, h, toggle } from "../dom.js";
import { isJobShown } from "../parts/job-card.js";
import { resumeChoices } from "../parts/resuming.js";
import { isBusy, state, watch } from "../store.js";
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
    () => !isBusy() && [isJobShown() || state.unfinished.length > 0],
    (idle) => {
      const nothing = idle && !idle[0] && [h("h2", {}, "Nothing is being drawn"), h("p", { class: "help" }, "The ink appears here as the machine puts it on the paper.")];
      fill(next, idle && [nothing, h("a", { class: "button", href: "#prepare" }, "Prepare a drawing")]);
    },
  );
  watch(
    () => (isBusy() ? [] : state.unfinished.filter(({ job }) => !isJobShown() || job !== state.job.unfinished)),
    (jobs) => fill(unfinished, jobs.length > 0 && [h("h3", {}, "Unfinished"), jobs.map(unfinishedJob)]),
  );
  return { panel: h("div", { class: "panel" }, park, errors, unfinished, next, simulated) };
}

function unfinishedJob(unfinished) {
  const { job, state: condition, drawn, machine, source, problem } = unfinished;
  const about = { stopped: `${percent(drawn)} drawn on ${machine}`, running: "Another robodraw is drawing it.", damaged: problem };
  return h(
    "section",
    { class: "card" },
    h("h2", {}, source || job),
    condition === "stopped" && h("progress", { max: 1, value: drawn, "aria-label": "Drawn so far" }),
    h("p", { class: "help" }, message(about[condition])),
    resumeChoices(unfinished),
  );
}
