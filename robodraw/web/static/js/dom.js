// Making elements. Text only ever becomes text nodes, so nothing that a user wrote can become markup.

const ICONS = {
  file: "M12 16V4m0 0L7 9m5-5 5 5M4 15v4a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-4",
  camera: "M4 8h3l2-3h6l2 3h3v11H4zM12 16.5a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7",
  text: "M5 7V5h14v2M12 5v14M9 19h6",
  crop: "M7 2v15h15M2 7h15v15",
  turn: "M20 12a8 8 0 1 1-2.6-5.9M20 3v5h-5",
  undo: "M9 5 4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  outline: "M4 7V5h3M10 5h4M17 5h3v2M20 10v4M20 17v2h-3M14 19h-4M7 19H4v-2M4 14v-4",
  screen: "M3 5h18v11H3zM9 20h6M12 16v4",
  play: "M8 5v14l11-7z",
  pause: "M8 5v14M16 5v14",
  stop: "M6 6h12v12H6z",
  pen: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  check: "M5 13l4 4L19 7",
  save: "M12 4v12m0 0-5-5m5 5 5-5M5 20h14",
  sheet: "M6 3h8l4 4v14H6zM14 3v4h4",
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  left: "M15 6l-6 6 6 6",
  right: "M9 6l6 6-6 6",
};

/** `on...` properties are listeners; a false or missing value leaves an attribute out. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(label, onclick, { look = "", picture, ...more } = {}) {
  return h("button", { type: "button", class: look, onclick, ...more }, picture && icon(picture), h("span", {}, label));
}

export function iconButton(picture, label, onclick, look = "") {
  const properties = { type: "button", class: `icon ${look}`, "aria-label": label, title: label, onclick };
  return h("button", properties, icon(picture));
}

export function select(choices, value, onchange, more = {}) {
  const element = h("select", { onchange: () => onchange(element.value), ...more });
  fill(element, choices.map((choice) => h("option", { value: choice.value }, choice.label)));
  element.value = value ?? "";
  return element;
}

export function labelled(label, control) {
  return h("label", { class: "field" }, h("span", { class: "label" }, label), control);
}

export function toggle(label, input) {
  return h("label", { class: "toggle" }, h("span", {}, label), input);
}

export function checkbox(onchange = () => {}) {
  return h("input", { type: "checkbox", role: "switch", onchange: (event) => onchange(event.target.checked) });
}

/** Opens the system's file chooser, or with `capture`, a phone's camera. */
export function chooseFiles(onchosen, properties = {}) {
  const input = h("input", { type: "file", ...properties, onchange: () => onchosen([...input.files]) });
  input.click();
}

/** Not the browser's modal one, which would also put Pause and Stop out of reach. */
export function dialog(title, ...children) {
  const [opener, behind] = [document.activeElement, document.querySelectorAll("header.top, main")];
  const closed = new AbortController();
  const onclose = () => {
    closed.abort();
    backdrop.remove();
    for (const part of behind) part.inert = false;
    opener?.focus();
  };
  const heading = h("header", {}, h("h2", {}, title), iconButton("close", "Close", () => element.close(), "quiet"));
  const element = h("dialog", { "aria-label": title, onclose }, heading, children);
  const backdrop = h("div", { class: "backdrop" }, element);
  addEventListener("keydown", ({ key }) => key === "Escape" && element.close(), { signal: closed.signal });
  for (const part of behind) part.inert = true;
  document.body.append(backdrop);
  element.show();
  return element;
}
