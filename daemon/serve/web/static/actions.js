// Asking before a change, making it, and saying how it went.

import { ApiError } from "./api.js";
import { h, nodes, part } from "./dom.js";
import { sentence } from "./format.js";
import { refresh } from "./navigation.js";
import { button, signInLink } from "./widgets.js";

const TOAST_MS = 12_000;
let toastTimer = 0;

/** @param {unknown} problem */
export function explain(problem) {
  return sentence(problem instanceof Error ? problem.message : String(problem));
}

/** @param {unknown} problem */
function complain(problem) {
  const signedOut = problem instanceof ApiError && problem.status === 401 && !document.querySelector("[name=token]");
  return signedOut ? nodes("Your session has ended. ", signInLink()) : nodes(explain(problem));
}

/** @param {Node[]} content */
function toast(content) {
  part("#toast").replaceChildren(h("p", {}, content));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => part("#toast").replaceChildren(), TOAST_MS);
}

/**
 * A button that changes something at once.
 * @param {string} label
 * @param {() => Promise<unknown>} change
 * @param {string} [kind]
 */
export function action(label, change, kind) {
  return button(label, () => change().then(refresh, (problem) => toast(complain(problem))), kind);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", "field", h("span", {}, label), control);
}

/**
 * A form that shows why it failed, and keeps what was typed. Spaces around a value are dropped.
 * @param {import("./dom.js").Child} fields
 * @param {import("./dom.js").Child} buttons
 * @param {(values: Record<string, string>) => Promise<unknown>} submit
 */
export function form(fields, buttons, submit) {
  const onsubmit = async (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const { target } = event;
    const complaint = /** @type {HTMLElement} */ (target.querySelector("[role=alert]"));
    if (target.ariaBusy) return;
    [target.ariaBusy, complaint.textContent] = ["true", ""];
    const values = [...new FormData(target)].map(([name, value]) => [name, String(value).trim()]);
    await submit(Object.fromEntries(values)).catch((problem) => complaint.replaceChildren(...complain(problem)));
    target.ariaBusy = null;
  };
  return h("form", { onsubmit }, fields, h("p", { role: "alert" }), h("div", "actions", buttons));
}

/**
 * @param {string} title
 * @param {string} verb
 * @param {import("./dom.js").Child} fields
 * @param {(values: Record<string, string>) => Promise<unknown>} change
 */
export function ask(title, verb, fields, change) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title));
  dialog.append(
    form(fields, [button("Cancel", () => dialog.close()), h("button", "primary", verb)], async (values) => {
      await change(values);
      dialog.close();
      refresh();
    }),
  );
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}
