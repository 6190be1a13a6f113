// What the stage shows in each view: the plan, the ink of a job, or the simulated paper.

import { viewOfJob } from "../parts/job-card.js";
import { isBusy, page, setPage, state, watch } from "../store.js";
import { fetchStrokes, penAt } from "./strokes.js";

const REPAIR_COLOUR = "#12a150";
const RETRY_MS = 2000;

const whole = (strokes) => ({ strokes, until: Infinity });

/** Keeps the strokes that are in use, and fetches the others once. */
class Shelf {
  #held = new Map();
  #used = new Set();

  constructor(onload) {
    this.onload = onload;
  }

  /** Null until they have come. */
  get(path, edition = "") {
    const key = `${path} ${edition}`;
    this.#used.add(key);
    if (!this.#held.has(key)) {
      this.#held.set(key, null);
      const settle = (change) => this.#held.has(key) && (change(), this.onload());
      fetchStrokes(path).then(
        (strokes) => settle(() => this.#held.set(key, strokes)),
        () => setTimeout(() => settle(() => this.#held.delete(key)), RETRY_MS),
      );
    }
    return this.#held.get(key);
  }

  dropUnused() {
    for (const key of this.#held.keys()) if (!this.#used.has(key)) this.#held.delete(key);
    this.#used.clear();
  }
}

export function showScenes(stage) {
  const shelf = new Shelf(render);
  let paper = null; // the latest that has come, which stands in while a newer is fetched

  function planScene() {
    const { plan } = state;
    if (!plan) return { sheet: state.machine.sheet };
    const number = Math.min(page.sheet, plan.sheets.length - 1);
    const strokes = shelf.get(`plans/${plan.revision}/sheets/${number}`);
    if (!strokes) return null;
    const isPlaying = page.played != null;
    return {
      shownPlan: plan.revision,
      sheet: plan.sheets[number].sheet,
      margins: plan.margins,
      penWidth: plan.pen_width,
      paper: plan.paper_colour,
      ghost: isPlaying ? [whole(strokes)] : [],
      ink: [{ strokes, until: page.played ?? Infinity }],
      pen: isPlaying ? penAt(strokes, page.played) : null,
    };
  }

  function jobScene() {
    const scene = { sheet: state.job.sheet, penWidth: state.job.pen_width, paper: state.job.paper_colour, ghost: [], ink: [], marks: [] };
    for (const { id, role, steps } of state.progress.layers) {
      const strokes = shelf.get(`job/layers/${id}`);
      if (!strokes) continue;
      if (role === "plan") {
        scene.ghost.push(whole(strokes));
        scene.ink.push({ strokes, until: steps });
      } else {
        scene.marks.push(role === "repair" ? { strokes, until: steps, colour: REPAIR_COLOUR } : whole(strokes));
      }
      if (state.job.drawing && role !== "missing") scene.pen = penAt(strokes, steps);
    }
    const awaitsStart = isBusy() && !state.progress.layers.length && state.job.plan != null;
    if (awaitsStart && state.job.plan === state.plan?.revision) {
      scene.ghost = [shelf.get(`plans/${state.job.plan}/sheets/0`)].filter(Boolean).map(whole);
    }
    return scene;
  }

  function deskScene() {
    const hasJob = state.job?.sheet && viewOfJob(state.job) === page.view;
    if (!state.simulator || page.view === "draw") return hasJob ? jobScene() : { sheet: state.machine.sheet };
    const fresh = shelf.get("simulator/paper", state.simulator.paper);
    if (fresh) stage.sketch = stage.sketch.filter((line) => !(line.edition <= state.simulator.paper));
    paper = fresh ?? paper;
    // The paper is fetched again whenever the machine comes to rest; until then, the job's own ink adds to it.
    const scene = hasJob && isBusy() && (state.job.drawing || !fresh) ? jobScene() : { ink: [], penWidth: 0.5 };
    return { ...scene, sheet: state.simulator.sheet, ink: [...(paper ? [whole(paper)] : []), ...scene.ink] };
  }

  function render() {
    const scene = page.view === "prepare" ? planScene() : deskScene();
    shelf.dropUnused();
    if (!scene) return; // the old plan stays until the new one's strokes have come
    stage.showSheet(scene.sheet, page.view === "together" || page.view === "setup");
    for (const [name, ink] of Object.entries(stage.inks)) ink.show(scene[name] ?? [], scene.penWidth);
    Object.assign(stage, { paper: scene.paper, margins: scene.margins, pen: scene.pen });
    stage.repaint();
    if ((scene.shownPlan ?? null) !== page.shownPlan) setPage({ shownPlan: scene.shownPlan ?? null });
  }

  watch(() => {
    const { job, plan, progress, simulator, machine } = state;
    const ofJob = page.view === "prepare" ? null : [job?.id, job?.state, job?.drawing, job?.sheet, job?.paper_colour, progress.layers];
    return [page.view, page.sheet, page.played, plan?.revision, ofJob, simulator?.paper, machine.sheet];
  }, render);
}
