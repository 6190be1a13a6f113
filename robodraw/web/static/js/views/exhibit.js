// The full screen for an audience: the sheet, and one line about what is happening.

import { fill, h, iconButton } from "../dom.js";
import { viewOfJob } from "../parts/job-card.js";
import { isBusy, page, state, watch } from "../store.js";

/** Once `starting` has succeeded. A browser may refuse the full screen; the view then fills the window. */
export async function enterExhibit(starting) {
  await starting;
  location.hash = "exhibit";
  await document.documentElement.requestFullscreen?.().catch(() => {});
}

function headline() {
  const { job } = state;
  if (!job || viewOfJob(job) !== "together") return "Draw a few lines, and the robot will finish them.";
  return isBusy() ? job.headline || "Getting ready." : job.outcome.split("\n")[0];
}

export function exhibitView() {
  const words = h("p", { role: "status" });
  const leave = iconButton("close", "Leave the full screen", () => (location.hash = "together"), "quiet");
  watch(() => page.exhibit && headline(), (text) => fill(words, text));
  watch(
    () => page.exhibit,
    (isShown) => {
      document.body.classList.toggle("exhibit", isShown);
      if (!isShown && document.fullscreenElement) document.exitFullscreen();
    },
  );
  return h("div", { class: "headline" }, words, leave);
}
