// Setting up, as steps. Each starts a job, whose questions then lead the way.

import { call, inTurn, startJob, url } from "../api.js";
import { button, fill, h, icon, labelled, select } from "../dom.js";
import { isBusy, page, state, watch } from "../store.js";
import { errorLine, message } from "../words.js";

const choose = (devices) => inTurn("PATCH", "machine", devices);

export function setupView() {
  const panel = h("div", { class: "panel" });
  const steps = [
    ["Connect the machine", machineStep],
    ["Tune the pen", penStep],
    ["Teach the paper", paperStep],
    ["Aim the camera", cameraStep],
  ].map(([title, build], index) => step(index + 1, title, build));
  fill(panel, steps, step(null, "Other tools", toolsStep));
  watch(isBusy, (busy) => (panel.hidden = busy));
  // Something may have been plugged in since the lists were made. A failure shows as the lost connection.
  watch(() => page.view === "setup", (isShown) => isShown && !isBusy() && choose({}).catch(() => {}));
  return { panel };
}

/** `build` returns whether the step is done, a few words on its state, and its content. */
function step(number, title, build) {
  const errors = errorLine();
  const [summary, body] = [h("summary"), h("div", { class: "panel" })];
  const element = h("details", { class: "card step", name: "step", open: number === 1 }, summary, body);
  watch(
    () => state.machine,
    (machine) => {
      const start = (label, task, look = "primary") =>
        button(label, () => errors.attempt(() => startJob(typeof task === "function" ? task() : task)), {
          look,
          disabled: task.kind !== "setup" && !(machine.name && machine.port),
        });
      const { done, status, content } = build({ machine, errors, start });
      const mark = number && h("span", { class: done ? "number done" : "number" }, done ? icon("check") : String(number));
      const focused = body.contains(document.activeElement) && document.activeElement.name;
      fill(summary, mark, h("span", {}, h("b", {}, title), h("small", {}, status)));
      fill(body, content, errors);
      if (focused) body.querySelector(`[name=${focused}]`)?.focus();
    },
  );
  return element;
}

const help = (text) => h("p", { class: "help" }, text);

function deviceMenu(kind, label, choices, value, errors) {
  return labelled(label, select(choices, value, (chosen) => errors.attempt(() => choose({ [kind]: chosen })), { name: kind }));
}

function machineStep({ machine, errors, start }) {
  const unchosen = (value, label) => (value ? [] : [{ value: "", label }]);
  const ports = [...unchosen(machine.port, machine.ports.length ? "Find it for me" : "None was found"), ...machine.ports];
  const done = Boolean(machine.name && machine.port);
  return {
    done,
    status: done ? `${machine.name}, ${state.simulator ? "simulated" : `on ${machine.port}`}` : "Plug it in by USB, and switch it on",
    content: [
      machine.problem && h("p", { class: "error" }, message(machine.problem)),
      deviceMenu("port", "Port", ports, machine.port, errors),
      deviceMenu("machine", "Machine", [...unchosen(machine.name, "Find it for me"), ...machine.machines], machine.name, errors),
      help("The check moves the pen a little and asks what you saw, to learn its directions and its reach."),
      h(
        "div",
        { class: "choices" },
        start("Connect and check", { kind: "setup", find: !machine.name }),
        button("Look for ports", () => errors.attempt(() => choose({}))),
      ),
    ],
  };
}

function penStep({ start }) {
  return {
    status: "Only if lines have gaps or tails",
    content: [help("Lay scrap paper under the pen. You set how high it lifts, and pick the cleanest of a few test rows."), start("Tune the pen", { kind: "pen" })],
  };
}

function paperInput() {
  return h("input", { placeholder: "The usual one, or a5, 200x150mm…", autocapitalize: "off" });
}

function paperStep({ machine, errors, start }) {
  const [size, inset] = [paperInput(), h("input", { placeholder: "0 mm" })];
  const forget = button("Forget it", () => errors.attempt(() => call("DELETE", "machine/paper")));
  const untaught = machine.needs_paper ? "This machine needs it before it can draw" : "Only if the sheet is not laid at the origin";
  return {
    done: machine.paper_taught,
    status: machine.paper_taught ? `Taught: ${machine.sheet?.label ?? "a sheet"}` : untaught,
    content: [
      help("Tape the sheet down. You steer the pen to its corners, so that robodraw knows where it lies and how it tilts."),
      labelled("Sheet", size),
      labelled("Teach points this far inside the corners", inset),
      h(
        "div",
        { class: "choices" },
        start("Teach the paper", () => ({ kind: "paper", paper: size.value || null, inset: inset.value })),
        machine.paper_taught && forget,
      ),
    ],
  };
}

function cameraStep({ machine, errors, start }) {
  const size = paperInput();
  const seen = url("camera/calibration", { saved: machine.camera_picture });
  const calibrate = start("Calibrate the camera", () => ({ kind: "camera", paper: size.value || null }));
  calibrate.disabled ||= !machine.camera;
  return {
    done: Boolean(machine.camera && machine.camera_calibrated),
    status: machine.camera && machine.camera_calibrated ? "Calibrated" : "For repairing gaps and drawing together",
    content: [
      deviceMenu("camera", "Camera", [{ value: "", label: "None" }, ...machine.cameras], machine.camera, errors),
      !machine.camera && help(message("For a phone or another network camera, start `robodraw serve --camera URL`.")),
      help("Fix the camera so that the live picture shows the whole sheet, sharp and evenly lit. The machine then draws rings on a scrap sheet."),
      labelled("Scrap sheet, as large as any you will use", size),
      calibrate,
      machine.camera_picture && h("img", { src: seen, alt: "What the last calibration saw, with the rings that it used in green" }),
    ],
  };
}

function toolsStep({ start }) {
  return {
    status: "Steer the pen, or check the scale",
    content: h("div", { class: "choices listed" }, start("Steer the pen", { kind: "jog" }, ""), start("Check the scale with a ruler", { kind: "scale" }, "")),
  };
}
