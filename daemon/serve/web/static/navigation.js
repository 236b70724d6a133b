// The address is the whole state of a view. Changing it, or the data, makes main.js draw again.

import { address } from "./api.js";

export function refresh() {
  dispatchEvent(new Event("heisen-changed"));
}

/** @param {string} url @param {{replace?: boolean}} [how] */
export function go(url, { replace = false } = {}) {
  history.replaceState({ scrollY }, "");
  history[replace ? "replaceState" : "pushState"](null, "", url);
  refresh();
}

/**
 * This page's address with some parameters changed, on the first page of results.
 * @param {import("./api.js").Query} changes
 */
export function here(changes) {
  return address(location.pathname, {
    ...Object.fromEntries(new URLSearchParams(location.search)),
    cursor: null,
    ...changes,
  });
}
