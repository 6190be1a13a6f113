// Choosing the part of a picture to draw.

import { setOptions, url } from "../api.js";
import { button, dialog, h } from "../dom.js";
import { dragBox } from "../stage/drag-box.js";
import { UNPLACED } from "../stage/placing.js";
import { state } from "../store.js";
import { errorLine } from "../words.js";

export function openCrop() {
  const [width, height] = state.previews.picture_size;
  const all = { left: 0, top: 0, width, height };
  const edges = String(state.draft.options.crop).split(",").map(Number);
  const isCropped = edges.length === 4 && edges.every(Number.isFinite);
  let box = isCropped ? { left: edges[0], top: edges[1], width: edges[2] - edges[0], height: edges[3] - edges[1] } : all;

  const picture = h("img", { src: url(`previews/${state.previews.picture}`), alt: "The whole picture", draggable: "false" });
  const owner = {
    smallest: Math.max(width, height) / 25,
    keyStep: Math.max(width, height) / 100,
    box: () => box,
    bounds: () => all,
    scale: () => picture.clientWidth / width,
    commit() {},
    change(changed) {
      box = changed;
      const shares = { left: box.left / width, top: box.top / height, width: box.width / width, height: box.height / height };
      for (const [side, share] of Object.entries(shares)) frame.style[side] = `${100 * share}%`;
    },
  };
  const frame = dragBox("The part to keep", owner, { keepsShape: false });
  owner.change(box);

  const errors = errorLine();
  // Another shape may not fit where the old one was put.
  const apply = (crop) => errors.attempt(() => setOptions({ ...UNPLACED, crop }).then(() => element.close()));
  const keep = () => apply([box.left, box.top, box.left + box.width, box.top + box.height].map(Math.round).join(","));
  const holder = h("div", {}, picture, frame);
  holder.style.setProperty("--shape", width / height);
  const element = dialog(
    "Crop",
    h("div", { class: "crop" }, holder),
    errors,
    h(
      "footer",
      {},
      button("Whole picture", () => apply(null)),
      button("Trim blank edges", () => apply("ink")),
      button("Keep this part", keep, { look: "primary" }),
    ),
  );
}
