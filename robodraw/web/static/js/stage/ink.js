// Ink on the stage. Strokes are drawn once into bitmaps, a few thousand points a frame, and a frame only
// copies those. So panning costs the same for any number of strokes, and new ink only what is new.

const POINTS_A_FRAME = 12_000;
const POINTS_A_PATH = 400; // browsers take more than linear time over one long path
const WHOLE_SIDE = 2048; // px, of the bitmap that stands in while the view moves
const THINNEST = 0.6; // px

/** A bitmap of some tracks, each `{ strokes, until, colour }`, that remembers how far it has got. */
class Bitmap {
  canvas = document.createElement("canvas");
  view = null; // px = mm * scale + (x, y)

  begin(view, width, height) {
    Object.assign(this.canvas, { width, height });
    Object.assign(this, { view, cursors: [], caughtUp: false });
  }

  /** Returns whether it has drawn all that is due. */
  advance(tracks, penWidth) {
    const context = this.canvas.getContext("2d");
    const { scale, x, y } = this.view;
    context.setTransform(scale, 0, 0, scale, x, y);
    context.lineWidth = Math.max(penWidth, THINNEST / scale);
    context.lineCap = context.lineJoin = "round";
    let budget = POINTS_A_FRAME;
    for (const [index, track] of tracks.entries()) {
      const cursor = (this.cursors[index] ??= { stroke: 0, point: 0, until: null });
      if (cursor.until !== track.until && budget > 0) budget = drawOn(context, track, cursor, budget);
    }
    this.caughtUp ||= budget > 0;
    return budget > 0;
  }
}

/** Draws from the cursor up to the track's moment, and returns what is left of the budget. */
function drawOn(context, { strokes, until, colour }, cursor, budget) {
  const { xy, moments, offsets, colourOf, colours } = strokes;
  let inPath = 0;
  const flush = () => {
    if (inPath) context.stroke();
    context.beginPath();
    inPath = 0;
  };
  flush();
  let style = null;
  while (cursor.stroke < colourOf.length && moments[cursor.point] <= until && budget > 0) {
    const wanted = colour ?? colours[colourOf[cursor.stroke]];
    if (wanted !== style || inPath > POINTS_A_PATH) flush();
    if (wanted !== style) context.strokeStyle = style = wanted;
    const last = offsets[cursor.stroke + 1] - 1;
    const limit = Math.min(last, cursor.point + POINTS_A_PATH);
    let at = cursor.point;
    context.moveTo(xy[2 * at], xy[2 * at + 1]);
    if (at === last) context.lineTo(xy[2 * at] + 0.001, xy[2 * at + 1]); // a dot
    while (at < limit && moments[at + 1] <= until) {
      at += 1;
      context.lineTo(xy[2 * at], xy[2 * at + 1]);
    }
    inPath += at - cursor.point + 1;
    budget -= at - cursor.point + 1;
    cursor.point = at === last ? at + 1 : at;
    if (at === last) cursor.stroke += 1;
    else if (at < limit) {
      const share = (until - moments[at]) / (moments[at + 1] - moments[at]);
      context.lineTo(...[0, 1].map((axis) => xy[2 * at + axis] * (1 - share) + xy[2 * at + 2 + axis] * share));
      break;
    }
  }
  flush();
  if (budget > 0) cursor.until = until;
  return budget;
}

export class Ink {
  #tracks = [];
  #penWidth = 0.5;
  #sharp = new Bitmap(); // of what is in view
  #whole = new Bitmap(); // of the sheet

  constructor(opacity = 1) {
    this.opacity = opacity;
  }

  /** More of the same tracks is added to the bitmaps; anything else begins them again. */
  show(tracks, penWidth = this.#penWidth) {
    const grows = ({ strokes, until }, index) => tracks[index]?.strokes === strokes && tracks[index].until >= until;
    if (penWidth !== this.#penWidth || !this.#tracks.every(grows)) this.forget();
    this.#tracks = tracks;
    this.#penWidth = penWidth;
  }

  forget() {
    this.#sharp.view = this.#whole.view = null;
  }

  /** `moved` is a matrix in millimetres, for ink that is being dragged. Returns whether it is complete. */
  paint(context, view, sheetSize, { isStill, moved }) {
    const points = this.#tracks.reduce((sum, { strokes }) => sum + strokes.moments.length, 0);
    if (!points) return true;
    const isLarge = points > POINTS_A_FRAME / 2;
    const [sharp, whole] = [this.#sharp, this.#whole];
    let complete = true;
    if (isLarge || moved) {
      const scale = WHOLE_SIDE / Math.max(...sheetSize);
      if (!whole.view) whole.begin({ scale, x: 0, y: 0 }, ...sheetSize.map((side) => Math.ceil(side * scale)));
      complete = whole.advance(this.#tracks, this.#penWidth);
    }
    const wantsSharp = !moved && (!isLarge || (isStill && whole.caughtUp));
    if (wantsSharp) {
      if (sharp.view !== view) sharp.begin(view, context.canvas.width, context.canvas.height);
      complete = sharp.advance(this.#tracks, this.#penWidth) && complete;
    }
    const shown = !moved && sharp.view === view && (sharp.caughtUp || !isLarge) ? sharp : whole;
    context.save();
    context.globalAlpha = this.opacity;
    if (shown === sharp) context.resetTransform();
    else context.setTransform(context.getTransform().multiply(moved ?? undefined).scale(1 / whole.view.scale));
    context.drawImage(shown.canvas, 0, 0);
    context.restore();
    return complete;
  }
}
