// Carrying on with a job that was left unfinished, or dropping it.

import { call, startJob } from "../api.js";
import { button, dialog, h } from "../dom.js";
import { errorLine } from "../words.js";

export function resumeChoices({ job, state: condition, has_camera: hasCamera }) {
  const errors = errorLine();
  const resume = (camera) =>
    errors.attempt(async () => {
      await startJob({ kind: "resume", job, camera });
      location.hash = "draw";
    });
  const discard = () => {
    const agree = () => (asking.close(), errors.attempt(() => call("DELETE", `unfinished/${encodeURIComponent(job)}`)));
    const asking = dialog(
      "Discard this job?",
      h("p", {}, "It can then no longer be carried on from where it stopped."),
      h("footer", {}, button("Keep it", () => asking.close()), button("Discard it", agree, { look: "danger" })),
    );
  };
  const choices = h(
    "div",
    { class: "choices" },
    condition === "stopped" && button("Resume", () => resume(true), { look: "primary", picture: "play" }),
    condition !== "running" && button("Discard", discard),
    condition === "stopped" && hasCamera && button("Resume without the camera", () => resume(false)),
  );
  return [choices, errors];
}
