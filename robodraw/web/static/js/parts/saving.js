// Taking the plan elsewhere: as a file, or as the command that makes it.

import { request } from "../api.js";
import { button, dialog, fill, h } from "../dom.js";
import { state } from "../store.js";
import { errorLine } from "../words.js";

const FORMATS = { gcode: "G-code", svg: "SVG", json: "JSON" };
const RELEASE_MS = 60_000; // by when the browser has long saved it

export function openSaving() {
  const errors = errorLine();
  const { revision } = state.plan;
  const command = h("code", { class: "command", tabindex: 0 }, state.draft.command);
  const copied = h("span", { class: "help", role: "status" });

  async function download(format) {
    const response = await request("GET", `plans/${revision}/download`, undefined, { format });
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), RELEASE_MS);
  }

  // Over a network the page is not HTTPS, and so has no `navigator.clipboard`.
  function copy() {
    getSelection().selectAllChildren(command);
    fill(copied, document.execCommand("copy") ? "Copied." : "It is selected; copy it from there.");
  }

  const formats = Object.entries(FORMATS).map(([format, label]) =>
    button(label, () => errors.attempt(() => download(format)), { picture: "save" }),
  );
  dialog(
    "Save the plan",
    h("p", { class: "help" }, "G-code is for this machine, SVG for other plotter software, and JSON for scripts."),
    h("div", { class: "ways" }, formats),
    errors,
    h("h3", {}, "The same from a terminal"),
    command,
    h("footer", {}, copied, button("Copy the command", copy)),
  );
}
