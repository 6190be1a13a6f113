// A box that is moved by its inside and sized by its corners, with a pointer or the arrow keys.

import { h } from "../dom.js";
import { ARROWS } from "./gestures.js";

const CORNERS = { "top left": [0, 0], "top right": [1, 0], "bottom left": [0, 1], "bottom right": [1, 1] };
const KEY_SETTLE_MS = 350; // after the last key, when the change counts

export const clamp = (value, low, high) => Math.min(Math.max(value, low), Math.max(high, low));

/**
 * Boxes are `{ left, top, width, height }`. The `owner` has `box()`, `bounds()`, `scale()` in pixels a unit,
 * `change(box)` and `commit()`, and the numbers `smallest` and `keyStep`.
 */
export function dragBox(name, owner, { keepsShape }) {
  const element = h("div", { class: "box", tabindex: 0, role: "group", "aria-label": `${name}. Arrows move it.` });
  follow(element, owner, (box, dx, dy) => moved(box, dx, dy, owner.bounds()));
  for (const [label, corner] of Object.entries(CORNERS)) {
    const handle = h("button", { type: "button", class: `handle ${label}`, "aria-label": `Size from the ${label}` });
    follow(handle, owner, (box, dx, dy) => sized(box, corner, [dx, dy], owner, keepsShape));
    element.append(handle);
  }
  return element;
}

/** Calls `move` with each pointer event of a drag that began with `event`, and then `end`. */
export function drag(element, event, move, end) {
  if (event.button !== 0) return;
  event.stopPropagation();
  element.setPointerCapture(event.pointerId);
  const finished = new AbortController();
  const { signal } = finished;
  element.addEventListener("pointermove", (later) => later.pointerId === event.pointerId && move(later), { signal });
  element.addEventListener("lostpointercapture", () => (finished.abort(), end()), { signal });
}

function follow(element, owner, changed) {
  element.addEventListener("pointerdown", (event) => {
    const [box, scale] = [owner.box(), owner.scale()];
    let hasMoved = false;
    const move = ({ clientX, clientY }) => {
      const [dx, dy] = [clientX - event.clientX, clientY - event.clientY];
      hasMoved ||= Math.hypot(dx, dy) > 2;
      if (hasMoved) owner.change(changed(box, dx / scale, dy / scale));
    };
    drag(element, event, move, () => hasMoved && owner.commit());
  });
  let timer;
  element.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS) || event.target !== element) return;
    event.preventDefault();
    const step = owner.keyStep * (event.shiftKey ? 10 : 1);
    owner.change(changed(owner.box(), ...ARROWS[event.key].map((way) => way * step)));
    clearTimeout(timer);
    timer = setTimeout(() => owner.commit(), KEY_SETTLE_MS);
  });
}

export function moved(box, dx, dy, bounds) {
  const left = clamp(box.left + dx, bounds.left, bounds.left + bounds.width - box.width);
  const top = clamp(box.top + dy, bounds.top, bounds.top + bounds.height - box.height);
  return { ...box, left, top };
}

/** The opposite corner stays where it is. */
function sized(box, [across, down], [dx, dy], owner, keepsShape) {
  const bounds = owner.bounds();
  const [x, y] = [box.left + (1 - across) * box.width, box.top + (1 - down) * box.height];
  const widest = across ? bounds.left + bounds.width - x : x - bounds.left;
  const tallest = down ? bounds.top + bounds.height - y : y - bounds.top;
  let width = box.width + (across ? dx : -dx);
  let height = box.height + (down ? dy : -dy);
  if (keepsShape) {
    const along = (width * box.width + height * box.height) / (box.width ** 2 + box.height ** 2);
    const least = owner.smallest / Math.max(box.width, box.height);
    const by = clamp(along, least, Math.min(widest / box.width, tallest / box.height));
    [width, height] = [box.width * by, box.height * by];
  } else {
    [width, height] = [clamp(width, owner.smallest, widest), clamp(height, owner.smallest, tallest)];
  }
  return { ...box, left: across ? x : x - width, top: down ? y : y - height, width, height };
}
