// What to draw: files that are chosen, dropped, pasted or photographed, or words that are typed.

import { changeDraft, setOptions, upload } from "../api.js";
import { button, chooseFiles, fill, h, iconButton } from "../dom.js";
import { page, setPage, state, watch } from "../store.js";
import { count, errorLine } from "../words.js";

const EXAMPLE = "lighthouse.png";
const TYPING_MS = 250;

const errors = errorLine();
const sending = h("p", { class: "help", role: "status" });

export const hasSource = () => state.draft.sources.length > 0 || "text" in state.draft.options;
const isWriting = () => !state.draft.sources.length && (page.writing || hasSource());

function open(files) {
  if (!files.length) return;
  location.hash = "prepare";
  return errors.attempt(async () => {
    const sources = [];
    try {
      for (const file of files) {
        fill(sending, `Sending ${file.name}…`);
        sources.push((await upload(file)).id);
      }
    } finally {
      fill(sending);
    }
    await changeDraft({ sources });
    setPage({ writing: false, sheet: 0 });
  });
}

export const choose = () => chooseFiles(open, { multiple: true });

export async function openExample() {
  open([new File([await (await fetch(`static/${EXAMPLE}`)).blob()], EXAMPLE)]);
}

export function sourceCard() {
  let timer;
  const sendText = () => errors.attempt(() => setOptions({ text: words.value || null }));
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(sendText, TYPING_MS);
  };
  const words = h("textarea", { rows: 4, "aria-label": "The text to write", placeholder: "Dear Ada,", oninput });
  const write = async () => {
    if (!isWriting()) await errors.attempt(() => changeDraft({ sources: [] }));
    setPage({ writing: true, sheet: 0 });
    words.hidden = false;
    words.focus();
  };
  const ways = h(
    "div",
    { class: "ways" },
    button("Open a file", choose, { picture: "file" }),
    button("Take a photo", () => chooseFiles(open, { accept: "image/*", capture: "environment" }), { picture: "camera", look: "touch-only" }),
    button("Write text", write, { picture: "text" }),
  );
  const chosen = h("div", { class: "chosen-file boxed" });
  watch(
    () => state.draft.sources,
    (sources) => {
      const clear = iconButton("close", "Put it away", () => errors.attempt(() => changeDraft({ sources: [] })), "quiet");
      const name = sources.length > 1 ? `${count(sources.length, "file")}, a sheet each` : sources[0]?.name;
      fill(chosen, name && [h("span", {}, name), clear]);
    },
  );
  watch(isWriting, (isShown) => (words.hidden = !isShown));
  watch(
    () => state.draft.options.text ?? "",
    (text) => document.activeElement !== words && (words.value = text),
  );
  const problem = errorLine();
  watch(() => ([null, "text"].includes(state.planning.option) ? state.planning.error : ""), problem.say);
  acceptDrops();
  return h("section", { class: "source", "aria-label": "What to draw" }, ways, sending, errors, chosen, words, problem);
}

function acceptDrops() {
  const hover = (isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    hover(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || hover(false));
  addEventListener("drop", (event) => {
    hover(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    open([...event.dataTransfer.files]);
  });
  addEventListener("paste", (event) => event.target.matches?.("input, textarea") || open([...event.clipboardData.files]));
}
