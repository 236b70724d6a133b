// The pieces that pages are made of.

import { address } from "./api.js";
import { h, svg } from "./dom.js";
import * as format from "./format.js";
import { rememberPage } from "./navigation.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "bad" | "warn" | "live" | "quiet"} Tone */

/** @type {Record<string, Tone>} */
const TONES = {
  failed: "bad",
  untestable: "bad",
  reproduced: "warn",
  resting: "warn",
  silent: "bad",
  new: "bad",
  back: "bad",
  worse: "bad",
  better: "good",
  "backing-off": "warn",
  blamed: "bad",
  running: "live",
  hunting: "live",
  busy: "live",
  fixed: "good",
  passed: "good",
  ready: "good",
};

/** @param {string} state @param {Tone} [tone] */
export function badge(state, tone = TONES[state] ?? "quiet") {
  return h("span", `badge ${tone}`, state.replaceAll("-", " "));
}

/** @param {Child} title @param {Child} [more] @param {Child} [actions] */
export function heading(title, more, actions) {
  return h("div", "heading", h("div", {}, h("h1", {}, title), h("div", "facts", more)), h("div", "actions", actions));
}

/** @param {string} title @param {Child} aside @param {Child[]} content */
export function card(title, aside, ...content) {
  return h(
    "section",
    { class: "card", "aria-label": title },
    h("div", "card-head", h("h2", {}, title), h("div", "aside", aside)),
    ...content,
  );
}

/** @param {string} label @param {Child} value @param {Child} [more] */
export function stat(label, value, more) {
  return h("div", "stat", h("dt", {}, label), h("dd", "value", value), h("dd", "sub", more));
}

/** @param {string} title @param {Child} advice @param {string} [command] */
export function empty(title, advice, command) {
  return h("div", "empty", h("h2", {}, title), h("p", {}, advice), command && commandBox(command));
}

/** @param {Child[]} content */
export function note(...content) {
  return h("p", "note", ...content);
}

/**
 * Each column is its title, what a row shows in it, and its class.
 * @template R
 * @param {R[]} rows
 * @param {[string, (row: R) => Child, string?][]} columns
 */
export function table(rows, columns) {
  return h(
    "div",
    "scroll",
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map(([title, , kind]) => h("th", { class: kind, scope: "col" }, title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            {},
            columns.map(([title, cell, kind]) => h("td", { class: kind, "data-column": title }, cell(row))),
          ),
        ),
      ),
    ),
  );
}

/** @param {string} href @param {Child[]} content */
export function link(href, ...content) {
  return h("a", { href }, ...content);
}

export function signInLink() {
  return h("a", { href: "/sign-in", onclick: rememberPage }, "Sign in");
}

/**
 * For an address from a report or a tracker, which is only a link if it is http(s).
 * @param {string | null | undefined} url
 * @param {Child} text
 */
export function outsideLink(url, text) {
  return url && /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer" }, text) : h("span", {}, text);
}

/** @param {string} id @param {Child} [text] */
export function clusterLink(id, text) {
  return link(`/clusters/${encodeURIComponent(id)}`, text ?? h("code", {}, id));
}

/** @param {number} id @param {Child} [text] */
export function huntLink(id, text = `hunt ${id}`) {
  return link(`/hunts/${id}`, text);
}

/** @param {string} project @param {string} name */
export function testLink(project, name) {
  return link(address("/tests", { project, name }), name);
}

/** @param {string | null | undefined} id */
export function commit(id) {
  return id ? h("code", { title: id }, format.shortCommit(id)) : nothing();
}

export function nothing() {
  return h("span", "faint", "–");
}

/** @param {number} seconds */
export function time(seconds) {
  const date = new Date(seconds * 1000);
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, format.age(seconds));
}

/** @param {string[] | null | undefined} words */
export function chips(words) {
  return h(
    "span",
    "chips",
    words?.map((word) => h("code", "chip", word)),
  );
}

/**
 * A rate never appears without its count and interval. Where passes are not reported, there are only failures to show.
 * @param {import("../types.js").Rate | null | undefined} value
 * @param {string | null} [where]
 */
export function rate(value, where) {
  if (!value || value.hits + value.passes === 0) return nothing();
  const [figure, basis] =
    value.rate === null
      ? [`${format.number(value.hits)} failed`, "no pass reported"]
      : [format.percent(value.rate), format.rateBasis(value)];
  return h(
    "span",
    "rate",
    h("b", {}, figure),
    " ",
    where && h("span", "sub", where),
    " ",
    h("span", "sub basis", basis),
  );
}

/** @param {number} share */
export function meter(share) {
  return h(
    "span",
    { class: "meter", "aria-hidden": "true" },
    h("span", { style: `width: ${Math.min(100 * share, 100)}%` }),
  );
}

/** @param {number[]} counts for each day, oldest first */
export function trend(counts) {
  const [step, height] = [6, 24];
  const most = Math.max(...counts, 3);
  const bars = (/** @type {boolean} */ lit) =>
    counts
      .map((value, index) =>
        value > 0 === lit ? `M${index * step + step / 2} ${height}v${-Math.max(1.5, (height * value) / most)}` : "",
      )
      .join("");
  const label = `Failures by day, oldest first: ${counts.join(", ")}`;
  return svg(
    "svg",
    { class: "trend", viewBox: `0 0 ${counts.length * step} ${height}`, preserveAspectRatio: "none", role: "img" },
    svg("title", {}, label),
    svg("path", { d: bars(false) }),
    svg("path", { class: "lit", d: bars(true) }),
  );
}

/**
 * The second click of a double click is ignored, since the first may have put another button in this one's place.
 * @param {string} text
 * @param {(event: MouseEvent) => unknown} press
 * @param {string} [kind]
 */
export function button(text, press, kind) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.detail < 2) press(event);
  };
  return h("button", { type: "button", class: kind, onclick }, text);
}

/** @param {string} command */
export function commandBox(command) {
  // Left to itself, a browser would break lines inside "--option".
  const words = command.split(/( )/).map((word) => (word.startsWith("-") ? h("span", {}, word) : word));
  return h(
    "div",
    "command",
    h("pre", {}, words),
    button("Copy", async (event) => {
      const pressed = /** @type {HTMLElement} */ (event.currentTarget);
      getSelection()?.selectAllChildren(/** @type {Element} */ (pressed.previousElementSibling));
      await navigator.clipboard.writeText(command);
      pressed.textContent = "Copied";
      setTimeout(() => (pressed.textContent = "Copy"), 1500);
    }),
  );
}

/** @param {string} text */
export function log(text) {
  return h("pre", { class: "log", tabindex: 0 }, text);
}

/**
 * The pauses and the earlier tests that a hunt's answer has, if any.
 * @param {{ on_demand?: string, source_lines?: string, polluters?: string[] }} hunt
 */
export function causes({ on_demand: sentence, source_lines: lines, polluters = [] }) {
  return [
    sentence && h("p", {}, `It ${sentence}${lines ? ":" : "."}`),
    lines && log(lines),
    polluters.length > 0 && h("p", {}, "It depends on the order of the tests, and fails after:"),
    polluters.length > 0 && log(polluters.join("\n")),
  ];
}

/** @param {Child[]} items */
export function list(items) {
  return h(
    "ul",
    "list",
    items.map((item) => h("li", {}, item)),
  );
}

/** @param {Child} name @param {number} failures */
export function counted(name, failures) {
  return h("div", "pair", h("span", {}, name), h("span", "sub", format.number(failures)));
}

/**
 * A second, quieter line.
 * @param {Child[]} parts
 */
export function detail(...parts) {
  return h(
    "div",
    "facts sub",
    parts.map((part) => (part ? h("span", {}, part) : null)),
  );
}
