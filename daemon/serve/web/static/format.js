// Numbers and times, in words.

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 365 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en");

/**
 * Never rounds up to certainty.
 * @param {number} share
 */
export function percent(share) {
  const value = 100 * share;
  if (value > 99 && value < 100) return `${Math.floor(value * 10) / 10}%`;
  return `${value >= 10 ? Math.round(value) : Number(value.toPrecision(2))}%`;
}

/** @param {number} share */
export function confidence(share) {
  return percent(Math.min(share, 0.999));
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/** @param {number} value @param {string} noun */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds === 0) return "0 s";
  if (seconds < 1) return `${Math.floor(seconds * 1000)} ms`;
  if (seconds < 10) return `${Number(seconds.toPrecision(2))} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

/** @param {number} time in Unix seconds */
export function age(time) {
  const seconds = Date.now() / 1000 - time;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

/**
 * The daemon's days are those of UTC.
 * @param {number} time
 */
export function day(time) {
  return new Date(time * 1000).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
}

/** @param {string} id */
export function shortCommit(id) {
  return id.includes("=") ? id : id.slice(0, 8);
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {import("../types.js").Rate} rate */
export function rateBasis({ hits, passes, interval }) {
  const [low = 0, high = 1] = interval ?? [];
  const range = hits ? `${percent(low).replace("%", "")}–${percent(high)}` : `below ${percent(high)}`;
  return `${number(hits)} of ${number(hits + passes)} · ${range}`;
}

/** @template R @param {R[]} rows @param {(row: R) => number} value */
export function sum(rows, value) {
  return rows.reduce((total, row) => total + value(row), 0);
}
