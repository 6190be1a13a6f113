// Whatever a job asks: its words, its choices as buttons, and a jog pad, a picture or a length if it has one.

import { call, url } from "../api.js";
import { button, fill, h, labelled } from "../dom.js";
import { state, watch } from "../store.js";
import { capitalised, errorLine } from "../words.js";
import { jogPad } from "./jog-pad.js";

const LIKELIEST = ["yes", "done"];
const NO_LEANING = ["PenIs", "PenRose", "PatternIsWhole", "LengthIsRight", "SameMachine", "Unlock", "ViewIsClear"];
const PAIRED = ["TunePen", "WhichWay"]; // their choices come as opposites
const LONG_LABEL = 22; // characters, from which choices are listed one under the other

export function questionCard() {
  const errors = errorLine();
  const status = h("output", { class: "status" });
  const card = h("section", { class: "card question", tabindex: -1, role: "group", "aria-labelledby": "question" });
  let answered = null; // a held key must not send a second answer before the state tells of the first

  // A question that comes back after each jog keeps its buttons, and they keep the focus.
  function answer(given) {
    const { question } = state.job;
    if (!question?.open || question.id === answered) return;
    answered = question.id;
    errors.attempt(() =>
      call("POST", "job/answer", { question: question.id, answer: given }).catch((error) => {
        answered = null;
        throw error;
      }),
    );
  }

  watch(
    () => {
      const { type, text, choices, pad, has_picture } = state.job?.question ?? {};
      return type && { type, text, choices, pad, has_picture };
    },
    (question) => {
      card.hidden = !question;
      card.onkeydown = null;
      document.body.classList.toggle("asking", Boolean(question));
      if (!question) return fill(card);
      errors.say("");
      const address = url("job/pictures/question", { question: state.job.question.id });
      const picture = question.has_picture && h("a", { href: address, target: "_blank" }, h("img", { src: address, alt: "The point in question" }));
      const steering = [picture, question.pad && jogPad(question.pad, answer, card), status];
      const answers = [question.choices.length ? choices(question, answer) : lengthForm(answer, errors), errors];
      // Below a picture and a pad, a list of answers would be out of sight.
      const areAnswersFirst = question.type === "PlacePen" && question.choices.length > 2;
      fill(card, h("h2", { id: "question" }, question.text), hintFor(question), areAnswersFirst ? [answers, steering] : [steering, answers]);
      // The card and not a button, so that a key meant for something else starts nothing.
      if (!document.activeElement?.matches("input, textarea")) (card.querySelector("input") ?? card).focus({ preventScroll: true });
      card.parentElement?.scrollTo(0, 0);
    },
  );
  watch(
    () => [state.job?.question?.status, state.job?.question?.open],
    ([text, isOpen]) => {
      fill(status, text);
      card.ariaBusy = String(!isOpen);
    },
  );
  return card;
}

/** What the job waits to see through the camera. It needs no answer. */
export function promptCard() {
  const errors = errorLine();
  const words = h("h2");
  const wave = () => errors.attempt(() => call("POST", "simulator/hand", { at: state.simulator.sheet.size.map((side) => side / 2) }));
  const pass = button("Wave over the sheet", wave);
  const card = h("section", { class: "card prompt", role: "status" }, words, pass, errors);
  watch(
    () => state.job?.prompt,
    (prompt) => {
      card.hidden = !prompt;
      pass.hidden = !state.simulator || state.job?.kind !== "together";
      fill(words, prompt);
    },
  );
  return card;
}

function hintFor({ type }) {
  const hints = {
    PlacePen: state.simulator && "Say that the pen is at the origin, and the simulator puts it there.",
    MeasureLength: state.simulator && "The simulated machine draws true to size.",
    Start: state.job.kind === "together" && state.job.remarks.at(-1)?.text,
  };
  return hints[type] && h("p", { class: "help" }, hints[type]);
}

function choices({ type, text, choices: offered }, answer) {
  // Where the question has said which place, its button need not say it again.
  const onlyPlace = type === "PlacePen" && offered.length === 2 && text.includes(offered[0].label.split(" at ")[1]);
  const isListed = !onlyPlace && offered.some(({ label }) => label.length > LONG_LABEL);
  const buttons = offered.map(({ value, label }, index) => {
    const isFirstGuess = index === 0 && (onlyPlace || type === "ChooseSubject");
    const leads = isFirstGuess || (LIKELIEST.includes(value) && !NO_LEANING.includes(type));
    const words = type === "ChooseSubject" ? capitalised(label) : onlyPlace && leads ? "The pen is there" : label;
    return button(words, () => answer(value), { look: leads ? "primary" : "", "data-answer": value });
  });
  return h("div", { class: `choices ${isListed ? "listed" : PAIRED.includes(type) ? "paired" : ""}` }, buttons);
}

function lengthForm(answer, errors) {
  const input = h("input", { inputmode: "decimal", autocomplete: "off" });
  const submit = (event) => {
    event.preventDefault();
    const millimetres = Number(input.value.replace(",", ".").replace(/mm\s*$/, ""));
    if (millimetres > 0 && Number.isFinite(millimetres)) answer(millimetres);
    else errors.say("That is not a length; write it in millimetres, such as 99.5.");
  };
  return h("form", { class: "row", onsubmit: submit }, labelled("In millimetres", input), h("button", { class: "primary" }, "Next"));
}
