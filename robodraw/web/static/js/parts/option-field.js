// The control for one option, of whatever kind the server's form says.

import { changeDraft, setOptions, upload } from "../api.js";
import { button, checkbox, chooseFiles, fill, h, iconButton, select } from "../dom.js";
import { state, watch } from "../store.js";
import { errorLine, message } from "../words.js";

const TYPING_MS = 500; // after the last key, when what was typed counts
const OTHER = "…";

// Each returns its element, the part of it that the label is for, and how to show a value.
const CONTROLS = {
  switch(field, set) {
    const input = checkbox((isOn) => set(isOn || null));
    return { element: input, show: (value) => (input.checked = Boolean(value)) };
  },
  maybe(field, set) {
    const choices = [{ value: "", label: "Automatic" }, { value: "true", label: "Yes" }, { value: "false", label: "No" }];
    const menu = select(choices, "", (value) => set(value ? value === "true" : null));
    return { element: menu, show: (value) => (menu.value = String(value ?? "")) };
  },
  choice(field, set) {
    const choices = field.default ? field.choices : [{ value: "", label: "Automatic" }, ...field.choices];
    const menu = select(choices, field.default, (value) => set(value === field.default ? null : value));
    return { element: menu, show: (value) => (menu.value = value ?? field.default) };
  },
  slider({ stops, default: usual }, set) {
    const shown = h("output");
    const tell = (value) => fill(shown, (input.ariaValueText = String(value)));
    const chosen = () => stops[input.valueAsNumber];
    const onchange = () => set(chosen() === Number(usual) ? null : chosen());
    const input = h("input", { type: "range", min: 0, max: stops.length - 1, oninput: () => tell(chosen()), onchange });
    const show = (value = Number(usual)) => {
      input.value = Math.max(stops.findLastIndex((stop) => stop <= value), 0);
      tell(value);
    };
    return { element: h("div", { class: "slider-row" }, input, shown), target: input, show };
  },
  number(field, set) {
    const asNumber = (text) => (text && Number.isFinite(Number(text.replace(",", "."))) ? Number(text.replace(",", ".")) : text);
    return typed(field, (text) => set(asNumber(text)), { inputmode: "decimal" });
  },
  text(field, set) {
    if (!field.choices.length) return typed(field, set);
    const other = typed(field, set, { "aria-label": `Another ${field.label.toLowerCase()}`, placeholder: "" });
    const choices = [{ value: "", label: "Automatic" }, ...field.choices, { value: OTHER, label: "Other…" }];
    const menu = select(choices, "", (value) => {
      other.element.hidden = value !== OTHER;
      if (value === OTHER) other.element.focus();
      else set(value || null);
    });
    const show = (value) => {
      if (document.activeElement === other.element) return;
      const isListed = choices.some((choice) => choice.value === String(value ?? ""));
      menu.value = isListed ? (value ?? "") : OTHER;
      other.element.hidden = isListed;
      other.show(isListed ? null : value);
    };
    return { element: h("div", { class: "stack" }, menu, other.element), target: menu, show };
  },
  file: () => ({ element: null, show: () => {} }),
};

function typed(field, set, more = {}) {
  let timer;
  let sent = "";
  const send = () => {
    clearTimeout(timer);
    if (input.value.trim() !== sent) set((sent = input.value.trim()) || null);
  };
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(send, TYPING_MS);
  };
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = h("input", { placeholder: field.default || "Automatic", ...plain, oninput, onchange: send, ...more });
  const show = (value) => {
    if (document.activeElement !== input) input.value = sent = String(value ?? "");
  };
  return { element: input, show };
}

export function optionField(field) {
  const errors = errorLine();
  const set = (value) => errors.attempt(() => setOptions({ [field.name]: value }));
  const control = CONTROLS[field.control](field, set);
  const [id, target] = [`option-${field.name}`, control.target ?? control.element];
  const help = h("p", { class: "help", id: `${id}-help` }, message(field.help));
  target?.setAttribute("id", id);
  target?.setAttribute("aria-describedby", help.id);
  const label = h("label", { for: id, class: "label" }, field.label);
  const element = h("div", { class: `option ${field.control}`, title: field.help }, label, control.element);
  element.append(...[field.takes_file && fileControl(field, errors), help, errors].filter(Boolean));

  watch(() => state.draft.options[field.name], control.show);
  watch(
    () => (state.planning.option === field.name ? state.planning.error : ""),
    (error) => {
      errors.say(error);
      if (target) target.ariaInvalid = String(Boolean(error));
      for (let fold = element.closest("details"); error && fold; fold = fold.parentElement.closest("details")) fold.open = true;
    },
  );
  return element;
}

function fileControl({ name, label, control }, errors) {
  const setFile = (id) => changeDraft({ files: { [name]: id } });
  const choose = () => chooseFiles(([file]) => errors.attempt(async () => setFile((await upload(file)).id)));
  const element = h("div", { class: "chosen-file" });
  watch(
    () => state.draft.files[name],
    (file) => {
      const remove = iconButton("close", `Remove ${file?.name}`, () => errors.attempt(() => setFile(null)), "quiet");
      const pick = button(control === "file" ? "Choose a file…" : "Or from a file…", choose, { look: "link", "aria-label": `Choose a file for ${label}` });
      fill(element, file ? [h("span", {}, file.name), remove] : pick);
    },
  );
  return element;
}
