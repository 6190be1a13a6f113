// Strokes in the binary format that robodraw/web/strokes.py describes.

import { request } from "../api.js";

export async function fetchStrokes(path) {
  const buffer = await (await request("GET", path)).arrayBuffer();
  let at = 4 + new Uint32Array(buffer, 0, 1)[0];
  const header = JSON.parse(new TextDecoder().decode(buffer.slice(4, at)));
  const take = (Type, length) => {
    const array = new Type(buffer, at, length);
    at += array.byteLength;
    return array;
  };
  return {
    xy: take(Float32Array, 2 * header.points),
    moments: take(Float32Array, header.points),
    offsets: take(Uint32Array, header.strokes + 1),
    colourOf: take(Uint32Array, header.strokes),
    colours: header.colours,
  };
}

/** Where the pen is at a moment. Between two strokes, that is on the straight way from one to the next. */
export function penAt({ xy, moments }, moment) {
  if (!moments.length) return null;
  let [low, high] = [0, moments.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (moments[middle] <= moment) low = middle;
    else high = middle;
  }
  const share = Math.min(Math.max((moment - moments[low]) / (moments[high] - moments[low] || 1), 0), 1);
  return [0, 1].map((axis) => xy[2 * low + axis] + share * (xy[2 * high + axis] - xy[2 * low + axis]));
}
