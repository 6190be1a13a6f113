// How the job is going, or how it went, in the view that it belongs to.

import { url } from "../api.js";
import { fill, h, iconButton } from "../dom.js";
import { isBusy, page, setPage, state, watch } from "../store.js";
import { duration, message, percent, remarkList } from "../words.js";
import { resumeChoices } from "./resuming.js";

const VIEW_OF_KIND = { plot: "draw", outline: "draw", resume: "draw", together: "together", exhibit: "together" };
const STATES = { running: "Running", waiting: "Waiting", finished: "Finished", stopped: "Stopped", cancelled: "Cancelled", failed: "Failed" };
const REMARKS_IN_VIEW = 3;

export const viewOfJob = (job) => VIEW_OF_KIND[job.kind] ?? "setup";
export const isJobShown = () => state.job != null && viewOfJob(state.job) === page.view && page.dismissedJob !== state.job.id;

const isWaiting = () => Boolean(state.job.question || state.job.prompt);

export function jobCard() {
  const [heading, clock, resuming, sheetCheck, news] = ["heading", "clock", "resuming", "sheet-check", "news"].map((name) => h("div", { class: name }));
  const outcome = h("div", { role: "status" });
  const card = h("section", { class: "card job", "aria-label": "The job" }, heading, clock, outcome, resuming, sheetCheck, news);

  watch(isJobShown, (isShown) => (card.hidden = !isShown));
  watch(
    () => state.job && [state.job.id, state.job.title, state.job.state, state.job.outcome, isWaiting()],
    () => {
      const { job } = state;
      if (!job) return;
      const dismiss = !isBusy() && iconButton("close", "Dismiss", () => setPage({ dismissedJob: job.id }), "quiet");
      const badge = isWaiting() ? "waiting" : job.state;
      fill(heading, h("h2", {}, job.title), h("span", { class: `badge ${badge}` }, STATES[badge]), dismiss);
      const lines = job.outcome.split("\n").filter((line) => line && line !== `${STATES[job.state]}.`);
      fill(outcome, lines.map((line, index) => h("p", { class: !index && job.state === "failed" && "error" }, message(line))));
    },
  );
  watch(
    () => !isBusy() && state.unfinished.find(({ job }) => job === state.job?.unfinished),
    (unfinished) => fill(resuming, unfinished && resumeChoices(unfinished)),
  );
  watch(
    // Only a plot has one time for the whole; other jobs draw a little now and then.
    () => isBusy() && state.progress.seconds > 0 && (state.job.drawing || viewOfJob(state.job) === "draw") && figures(),
    (shown) => fill(clock, shown && shown.map(([label, value]) => h("div", {}, h("b", {}, value), h("small", {}, label)))),
  );
  watch(
    () => state.job?.sheet_check,
    (found) => {
      const address = url("job/pictures/sheet_check", { job: state.job?.id });
      const alt = "The sheet as the camera saw it, with what is missing in red";
      fill(sheetCheck, found && [h("h3", {}, "The camera found"), h("p", {}, found.text), found.has_picture && h("img", { src: address, alt })]);
    },
  );
  watch(
    () => [state.job?.remarks ?? [], isBusy(), Boolean(state.job?.prompt)],
    ([remarks, busy, isPrompting]) => {
      // Once a drawing or a turn has ended, what was said on the way is no longer true.
      const isOver = isPrompting || (!busy && state.job && viewOfJob(state.job) !== "setup");
      const last = remarks.findLast(({ caution }) => !caution);
      const latest = remarks.slice(-REMARKS_IN_VIEW).filter((remark) => remark.caution || (remark === last && !isOver));
      const earlier = remarks.filter((remark) => !latest.includes(remark));
      const folded = earlier.length > 0 && h("details", {}, h("summary", {}, "Earlier messages"), remarkList(earlier));
      fill(news, remarkList(latest), folded);
    },
  );
  return card;
}

function figures() {
  const { seconds, seconds_done: done } = state.progress;
  const end = new Date(Date.now() + (1000 * (seconds - done)) / (state.simulator?.speed ?? 1));
  return [
    ["drawn", percent(done / seconds)],
    ["left", duration(seconds - done)],
    ["done at", isWaiting() ? "–" : end.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" })],
  ];
}
