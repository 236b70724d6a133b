// Controls for the parameters of the page's address.

import { h } from "./dom.js";
import * as format from "./format.js";
import { go, here } from "./navigation.js";
import { link } from "./widgets.js";

const TYPING_PAUSE_MS = 150;
let typingTimer = 0;

/**
 * Keeps a parameter of the address equal to what is typed.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string} label
 */
export function searchBox(query, name, label) {
  return h("input", {
    type: "search",
    name,
    placeholder: label,
    "aria-label": label,
    value: query.get(name) ?? "",
    autocomplete: "off",
    oninput: (/** @type {{target: HTMLInputElement}} */ { target }) => {
      const typedAt = location.href;
      clearTimeout(typingTimer);
      typingTimer = setTimeout(
        () => target.isConnected && location.href === typedAt && go(here({ [name]: target.value }), { replace: true }),
        TYPING_PAUSE_MS,
      );
    },
  });
}

/** @param {[string, string][]} choices each value and its label @param {string | null} [chosen] */
export function options(choices, chosen) {
  return choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

/**
 * A menu for a parameter of the address. The empty value stands for its absence.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {[string, string][]} choices
 */
export function chooser(query, name, choices) {
  const chosen = query.get(name) ?? "";
  const unlisted = choices.some(([value]) => value === chosen) ? [] : options([[chosen, chosen]], chosen);
  return h(
    "select",
    {
      name,
      "aria-label": format.sentence(name),
      onchange: (/** @type {{target: HTMLSelectElement}} */ { target }) => go(here({ [name]: target.value })),
    },
    options(choices, chosen),
    unlisted,
  );
}

/**
 * The same, as a row of links.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {[string, string][]} choices
 */
export function tabs(query, name, choices) {
  return h(
    "nav",
    { class: "tabs", "aria-label": format.sentence(name) },
    choices.map(([value, text]) =>
      h("a", { href: here({ [name]: value }), "aria-current": value === (query.get(name) ?? "") }, text),
    ),
  );
}

/** @param {URLSearchParams} query @param {string | null} next the cursor of the next page */
export function pager(query, next) {
  const onclick = (/** @type {{target: Element}} */ { target }) => target.closest(".card") ?? scrollTo(0, 0);
  return (
    (next || query.has("cursor")) &&
    h(
      "nav",
      { class: "pager", "aria-label": "Pages", onclick },
      query.has("cursor") && link(here({}), "← First page"),
      next && link(here({ cursor: next }), "Next page →"),
    )
  );
}
