// The server's state as it arrives, what only this page knows, and who is watching either.

import { call, UNREACHABLE, url } from "./api.js";

const SILENCE_MS = 10_000; // the server speaks every three seconds
const RETRY_MS = 1500;

export const state = {};
export const page = {
  view: "prepare",
  exhibit: false,
  writing: false, // the text box is open, though it may be empty
  sheet: 0, // of a batch, the one in view
  played: null, // the seconds of the plan that the player has reached
  shownPlan: null, // the revision whose strokes are on the stage
  dismissedJob: null,
  offline: "",
  form: [],
};

const watchers = [];

/** Calls `render` now, and whenever what `read` returns has changed. */
export function watch(read, render) {
  let seen;
  const check = () => {
    const value = read();
    const text = JSON.stringify([value]);
    if (text === seen) return;
    seen = text;
    render(value);
  };
  watchers.push(check);
  check();
}

export function setPage(changes) {
  Object.assign(page, changes);
  for (const check of watchers) check();
}

export const isBusy = () => state.job?.state === "running";
export const planIsPresent = () => state.plan != null && state.plan.revision === state.draft.revision;

/** Resolves with the first state. A hidden tab lets go: a browser allows a server only six connections. */
export function follow() {
  return new Promise((resolve) => {
    let stream;
    let timer;
    const close = () => {
      stream?.close();
      clearTimeout(timer);
    };
    const lost = () => {
      close();
      timer = setTimeout(open, RETRY_MS);
      call("GET", "state").catch((error) => setPage({ offline: error.message }));
    };
    // On a network that only drops what is sent, asking for the reason would get no answer either.
    const silent = () => (setPage({ offline: UNREACHABLE }), lost());
    const open = () => {
      close();
      timer = setTimeout(silent, SILENCE_MS);
      stream = new EventSource(url("events"));
      stream.onerror = lost;
      stream.onmessage = (event) => {
        clearTimeout(timer);
        timer = setTimeout(silent, SILENCE_MS);
        Object.assign(state, JSON.parse(event.data));
        setPage({ offline: "" });
        resolve();
        if (document.hidden) close();
      };
    };
    document.addEventListener("visibilitychange", () => (document.hidden ? close() : open()));
    open();
  });
}
