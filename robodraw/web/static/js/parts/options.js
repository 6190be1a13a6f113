// The options that matter for this source in view, and the rest folded away by group.

import { setOptions, url } from "../api.js";
import { fill, h } from "../dom.js";
import { page, state, watch } from "../store.js";
import { errorLine } from "../words.js";
import { optionField } from "./option-field.js";

const OWN_CONTROLS = ["text", "style"];

/** Of a file whose plan has yet to come, or has failed, the type is not known. */
const sourceType = () => state.plan?.source_type ?? (state.draft.sources.length ? null : "text");

const isUnreadable = () => Boolean(state.planning.error) && !state.plan && !state.previews.picture && !("style" in state.draft.options);

export function optionsForm() {
  const fields = page.form.filter(({ name }) => !OWN_CONTROLS.includes(name));
  const controls = new Map(fields.map((field) => [field, optionField(field)]));
  const inView = h("div", { class: "options" });
  const groups = h("div");
  watch(sourceType, (type) => {
    const isInView = (field) => field.in_view.includes(type ?? "vector") && (type || field.name === "paper");
    const isSet = (field) => field.name in state.draft.options || field.name in state.draft.files;
    const folded = fields.filter((field) => !isInView(field) && (!type || field.types.includes(type) || isSet(field)));
    fill(inView, fields.filter(isInView).map((field) => controls.get(field)));
    const names = [...new Set(folded.map(({ group }) => group))];
    fill(groups, names.map((name) => {
      const members = folded.filter(({ group }) => group === name).map((field) => controls.get(field));
      return h("details", { class: "group" }, h("summary", {}, name), h("div", { class: "options explained" }, members));
    }));
  });
  return [inView, h("details", { class: "more" }, h("summary", {}, "More options"), groups)];
}

/** What stands in the place of a thumbnail that will not come. */
function instead(style) {
  if (state.previews.needs_download.includes(style)) return "Needs a download";
  return style in state.previews.styles ? "Not for this picture" : null;
}

export function stylePicker() {
  const errors = errorLine();
  const field = page.form.find(({ name }) => name === "style");
  const tiles = field.choices.map(({ value, label }) => {
    const onchange = () => errors.attempt(() => setOptions({ style: value === field.default ? null : value }));
    const input = h("input", { type: "radio", name: "style", value, onchange });
    const picture = h("span", { class: "thumbnail" });
    watch(() => (state.draft.options.style ?? field.default) === value, (isChosen) => (input.checked = isChosen));
    watch(
      () => (value === field.default ? state.previews.picture : (state.previews.styles[value] ?? instead(value))),
      (name) => {
        const isPicture = name?.endsWith(".jpg");
        picture.classList.toggle("awaited", !name);
        fill(picture, isPicture ? h("img", { src: url(`previews/${name}`), alt: "" }) : name && h("small", {}, name));
      },
    );
    const tile = h("label", { class: "style" }, input, picture, h("span", {}, label));
    watch(() => value === field.default || (state.previews.offered?.includes(value) ?? true), (isOffered) => (tile.hidden = !isOffered));
    return tile;
  });
  const element = h("fieldset", { title: field.help }, h("legend", { class: "label" }, "Style"), h("div", { class: "styles" }, tiles), errors);
  watch(
    () => state.draft.sources.length > 0 && [null, "drawing", "photograph"].includes(sourceType()) && !isUnreadable(),
    (hasStyles) => (element.hidden = !hasStyles),
  );
  watch(() => (state.planning.option === "style" ? state.planning.error : ""), errors.say);
  watch(() => state.draft.sources.length > 1 || Boolean(state.planning.error), (isBare) => element.classList.toggle("bare", isBare));
  return element;
}
