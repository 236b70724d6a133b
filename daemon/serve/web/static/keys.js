// Keyboard shortcuts, besides what Tab and Enter do.

/** @param {number} step */
function moveAmongRows(step) {
  const rows = [...document.querySelectorAll("main tbody tr:has(a)")];
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  rows[current < 0 ? 0 : current + step]?.querySelector("a")?.focus();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => /** @type {HTMLElement | null} */ (document.querySelector("main [type=search], main textarea"))?.focus(),
  j: () => moveAmongRows(1),
  k: () => moveAmongRows(-1),
};

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const typing = event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
  const shortcut = SHORTCUTS[event.key];
  if (!shortcut || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
}
