// Playing the plan stroke by stroke, and leafing through the sheets of a batch.

import { fill, h, icon, iconButton } from "../dom.js";
import { page, setPage, state, watch } from "../store.js";
import { duration } from "../words.js";

const LONGEST_PLAY = 12; // seconds that a whole plan takes, however long the machine would

export function player() {
  const seconds = () => state.plan?.sheets[page.sheet]?.seconds ?? 0;
  let frame = 0;

  function halt(played) {
    cancelAnimationFrame(frame);
    frame = 0;
    fill(toggle, icon("play"));
    toggle.ariaLabel = toggle.title = "Play the plan";
    setPage({ played: played < seconds() ? played : null });
  }

  function play() {
    const [from, began] = [page.played ?? 0, performance.now()];
    const step = () => {
      const played = from + ((performance.now() - began) / 1000) * Math.max(seconds() / LONGEST_PLAY, 1);
      if (played >= seconds()) return halt(Infinity);
      frame = requestAnimationFrame(step);
      setPage({ played });
    };
    fill(toggle, icon("pause"));
    toggle.ariaLabel = toggle.title = "Hold the playing";
    step();
  }

  const toggle = iconButton("play", "Play the plan", () => (frame ? halt(page.played) : play()));
  const oninput = () => halt(slider.valueAsNumber * seconds());
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.002, "aria-label": "Time in the plan", oninput });
  const time = h("output");
  const sheet = h("output");
  const leaf = (by) => setPage({ sheet: (page.sheet + by + state.plan.sheets.length) % state.plan.sheets.length });
  const pager = h("div", { class: "pager" }, iconButton("left", "Previous sheet", () => leaf(-1)), sheet, iconButton("right", "Next sheet", () => leaf(1)));
  const element = h("div", { class: "player floating" }, toggle, slider, time, pager);

  watch(
    () => [state.plan?.revision, page.sheet, page.view],
    () => {
      element.hidden = !state.plan;
      const sheets = state.plan?.sheets ?? [];
      if (page.sheet >= sheets.length) page.sheet = 0;
      pager.hidden = sheets.length < 2;
      fill(sheet, `${page.sheet + 1} of ${sheets.length}`);
      pager.title = sheets[page.sheet]?.name ?? "";
      halt(Infinity);
    },
  );
  watch(
    () => [page.played, seconds()],
    ([played, all]) => {
      slider.value = played == null ? 1 : played / all;
      fill(time, duration(played ?? all));
    },
  );
  return element;
}
