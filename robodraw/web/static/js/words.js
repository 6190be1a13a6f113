// Figures and messages as the page words them.

import { fill, h } from "./dom.js";
import { page } from "./store.js";

export function duration(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  if (hours) return `${hours} h ${minutes} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

export const percent = (share) => `${share < 1 ? Math.min(Math.round(share * 100), 99) : 100}%`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Messages name options and commands as a terminal has them; here they get the names of the controls. */
export function message(text) {
  const styles = page.form.find(({ name }) => name === "style").choices;
  const named = new RegExp(`((?:[Rr]un )?\`[^\`]+\`|--style (?:${styles.map(({ value }) => value).join("|")})\\b|--[a-z-]+)`);
  return text.split(named).map((part, index) => {
    if (index % 2 === 0) return part;
    const control =
      styles.find(({ value }) => part === `--style ${value}`) ?? page.form.find(({ name }) => part === `--${name.replaceAll("_", "-")}`);
    if (control) return h("b", {}, control.label);
    const [, verb = "", command = part] = part.match(/^([Rr]un )?`(.+)`$/) ?? [];
    if (/^robodraw resume( --list)?$/.test(command)) return [verb && "use ", h("a", { href: "#draw" }, "Resume")];
    if (command === "robodraw plot PICTURE") return [verb && "go to ", h("a", { href: "#prepare" }, "Prepare")];
    if (command === "robodraw continue") return [verb && "use ", h("a", { href: "#together" }, "Together")];
    if (/^robodraw (setup|calibrate)/.test(command)) return [verb && "go to ", h("a", { href: "#setup" }, "Set up")];
    return [verb, h("code", {}, command)];
  });
}

/** A place for what goes wrong with the controls beside it. It shows only when it has something to say. */
export function errorLine() {
  const element = h("p", { class: "error", role: "alert" });
  element.say = (text) => {
    fill(element, text && message(text));
    if (text) requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  };
  element.attempt = async (action) => {
    element.say("");
    try {
      return await action();
    } catch (error) {
      element.say(error.message);
    }
  };
  return element;
}

export function remarkList(remarks) {
  const items = remarks.map(({ text, caution }) => h("li", { class: caution && "caution" }, message(text)));
  return items.length > 0 && h("ul", { class: "remarks" }, items);
}
