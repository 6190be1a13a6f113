// Panning and zooming the stage by mouse, finger and keyboard.

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_PAN = 40; // px
const KEY_ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

export function followGestures(stage) {
  const { canvas } = stage;
  const pointers = new Map();
  let tool = null; // that has the one pointer which is down

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, stage.within(event));
    tool?.cancel();
    tool = pointers.size === 1 && event.button === 0 ? stage.tool : null;
    tool?.down(stage.onSheet(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip(pointers);
    pointers.set(event.pointerId, stage.within(event));
    if (tool) return tool.move(stage.onSheet(event));
    const after = grip(pointers);
    stage.pan(after.middle[0] - before.middle[0], after.middle[1] - before.middle[1]);
    if (before.spread) stage.zoom(after.spread / before.spread, after.middle);
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    tool?.up();
    tool = null;
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) stage.pan(...ARROWS[event.key].map((way) => -way * KEY_PAN));
    else if (event.key in KEY_ZOOMS) stage.zoom(KEY_ZOOMS[event.key]);
    else if (event.key === "0") stage.fit();
    else return;
    event.preventDefault();
  });
  const zoomByWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 20 : 1);
    stage.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.0015)), stage.within(event)); // a pinch comes with Ctrl
  };
  stage.element.addEventListener("wheel", zoomByWheel, { passive: false });
}

function grip(pointers) {
  const [[x0, y0], [x1, y1] = [x0, y0]] = pointers.values();
  return { middle: [(x0 + x1) / 2, (y0 + y1) / 2], spread: Math.hypot(x1 - x0, y1 - y0) };
}
