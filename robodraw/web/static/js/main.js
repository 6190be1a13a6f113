// Puts the page together: the views, the stage that they share, and the job that is above them all.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { cameraView } from "./parts/camera.js";
import { header } from "./parts/header.js";
import { jobBar } from "./parts/job-bar.js";
import { jobCard, viewOfJob } from "./parts/job-card.js";
import { promptCard, questionCard } from "./parts/question.js";
import { showScenes } from "./stage/scenes.js";
import { Stage } from "./stage/stage.js";
import { follow, isBusy, page, setPage, state, watch } from "./store.js";
import { drawView } from "./views/draw.js";
import { exhibitView } from "./views/exhibit.js";
import { prepareView } from "./views/prepare.js";
import { setupView } from "./views/setup.js";
import { togetherView } from "./views/together.js";

const VIEWS = {
  prepare: ["Prepare", prepareView],
  draw: ["Draw", drawView],
  together: ["Together", togetherView],
  setup: ["Set up", setupView],
};

function route() {
  const name = location.hash.slice(1);
  const fallback = isBusy() ? viewOfJob(state.job) : "prepare";
  const exhibit = name === "exhibit";
  setPage({ exhibit, view: exhibit ? "together" : Object.hasOwn(VIEWS, name) ? name : fallback });
}

[page.form] = await Promise.all([call("GET", "form"), follow()]);
route();
addEventListener("hashchange", route);

const stage = new Stage();
showScenes(stage);
const panels = h("div", { class: "panels" }, questionCard(), promptCard(), jobCard());
const side = h("aside", { "aria-label": "Controls" }, panels);
stage.element.append(cameraView(), exhibitView());

// A view has a panel, and may have a footer under that and an overlay on the stage.
for (const [name, [, build]] of Object.entries(VIEWS)) {
  const { panel, footer, overlay } = build(stage);
  const parts = [[panels, panel], [side, footer], [stage.element, overlay]].filter(([, part]) => part);
  for (const [parent, part] of parts) parent.append(part);
  watch(
    () => page.view === name,
    (shown) => parts.forEach(([, part]) => part.classList.toggle("away", !shown)),
  );
}
watch(
  () => page.view,
  (view) => {
    document.body.dataset.view = view;
    panels.scrollTop = 0;
  },
);

const offline = h("p", { class: "offline", role: "alert" });
watch(
  () => page.offline,
  (reason) => fill(offline, reason && `${reason}${isBusy() ? " A lost network does not stop the machine." : ""}`),
);

const titles = Object.entries(VIEWS).map(([name, [title]]) => [name, title]);
fill(document.body, jobBar(), header(titles), offline, h("main", {}, stage.element, side)); // Stop is first by Tab
