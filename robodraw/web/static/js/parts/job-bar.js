// Pause and Stop, which are in view for as long as a job runs, whatever the view.

import { call } from "../api.js";
import { button, fill, h } from "../dom.js";
import { isBusy, page, state, watch } from "../store.js";
import { duration, errorLine, percent } from "../words.js";
import { viewOfJob } from "./job-card.js";

const REQUESTED = { pause: "Pausing…", park: "Parking…", stop: "Stopping…" };

export const shareDone = () => (state.progress.seconds ? state.progress.seconds_done / state.progress.seconds : 0);

function status() {
  const { job, progress } = state;
  if (job.requested) return REQUESTED[job.requested];
  if (job.question) return job.question.type === "Paused" ? "Paused" : "Waiting for you";
  if (job.prompt) return "Waiting for you";
  if (!job.drawing || !progress.seconds) return "Working…";
  if (progress.layers.at(-1)?.role === "repair") return "Repairing gaps";
  return `${percent(shareDone())} · ${duration(progress.seconds - progress.seconds_done)} left`;
}

const caption = () => (!state.job.drawing && !state.job.question && !state.job.prompt && state.job.headline) || state.job.title;

export function jobBar() {
  const errors = errorLine();
  const ask = (request) => errors.attempt(() => call("POST", `job/${request}`));
  const carryOn = () => errors.attempt(() => call("POST", "job/answer", { question: state.job.question.id, answer: "done" }));
  const isPaused = () => state.job?.question?.type === "Paused";
  const pause = button("Pause", () => ask("pause"), { picture: "pause", title: "Esc does it too" });
  const resume = button("Carry on", carryOn, { picture: "play" });
  const stop = button("Stop", () => ask("stop"), { picture: "stop", look: "danger" });
  const words = h("a", { class: "words" });
  const meter = h("progress", { max: 1, "aria-label": "Drawn so far" });
  const bar = h("footer", { class: "job-bar", "aria-label": "The running job" }, meter, errors, words, pause, resume, stop);

  addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && isBusy() && !state.job.question && !page.exhibit && !document.querySelector("dialog")) ask("pause");
  });
  watch(
    () => isBusy() && [caption(), status(), percent(shareDone()), isPaused(), Boolean(state.job.question)],
    (shown) => {
      bar.hidden = !shown;
      document.title = shown ? `${status()} – robodraw` : "robodraw";
      if (!shown) return;
      words.href = `#${viewOfJob(state.job)}`;
      fill(words, h("b", {}, status()), h("small", {}, caption()));
      meter.value = shareDone();
      pause.hidden = isPaused();
      pause.disabled = Boolean(state.job.question);
      resume.hidden = !isPaused();
    },
  );
  return bar;
}
