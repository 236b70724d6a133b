// The address is the whole state of a view. Changing it, or the data, makes main.js draw again.

import { address } from "./api.js";

const WANTED = "heisen-wanted-page";
const WANTED_FOR_MS = 30 * 60_000;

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

/** A link that signs in is opened in a new tab, so the page to come back to cannot be kept in this one. */
export function rememberPage() {
  localStorage.setItem(WANTED, JSON.stringify({ url: location.href, until: Date.now() + WANTED_FOR_MS }));
}

/** The page that was last remembered, once; or the first page. */
export function recallPage() {
  /** @type {{url?: string, until?: number}} */
  const { url = "", until = 0 } = JSON.parse(localStorage.getItem(WANTED) ?? "{}");
  localStorage.removeItem(WANTED);
  return until > Date.now() && url.startsWith(`${location.origin}/`) ? url : "/";
}
