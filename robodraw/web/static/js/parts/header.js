// The name, the views, and which machine this is.

import { call } from "../api.js";
import { fill, h, select } from "../dom.js";
import { isBusy, page, state, watch } from "../store.js";
import { viewOfJob } from "./job-card.js";

const SPEEDS = [1, 5, 20, 100, 10_000];

export function header(views) {
  const links = views.map(([name, title]) => {
    const link = h("a", { href: `#${name}` }, title);
    watch(
      () => [page.view === name, isBusy() && viewOfJob(state.job) === name],
      ([isHere, isWorking]) => {
        link.ariaCurrent = isHere ? "page" : null;
        link.classList.toggle("working", isWorking);
      },
    );
    return link;
  });
  const machine = h("div", { class: "machine" });
  watch(
    () => [state.machine.name, state.machine.port, Boolean(state.simulator)],
    ([name, port, isSimulated]) => {
      const words = isSimulated ? "Simulator" : name && port ? name.split(/[/\\]/).at(-1) : "No machine yet";
      const look = isSimulated ? "simulated" : name && port ? "ready" : "";
      fill(machine, h("a", { href: "#setup", class: `pill ${look}`, title: name }, h("span", {}, words)), isSimulated && speedMenu);
    },
  );
  const brand = h("h1", {}, h("img", { src: "static/icon.svg", alt: "" }), "robodraw");
  return h("header", { class: "top" }, brand, h("nav", { "aria-label": "Views" }, links), machine);
}

const speedMenu = select([], "", (speed) => call("PATCH", "simulator", { speed: Number(speed) }), {
  "aria-label": "The simulator's speed",
  title: "How many times faster than a real machine",
});

watch(
  () => state.simulator?.speed,
  (speed) => {
    if (!speed) return;
    const speeds = [...new Set([...SPEEDS, speed])].sort((a, b) => a - b);
    const label = (times) => (times === SPEEDS.at(-1) ? "Fastest" : `${times}×`);
    fill(speedMenu, speeds.map((times) => h("option", { value: times }, label(times))));
    speedMenu.value = speed;
  },
);
