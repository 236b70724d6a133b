// Rates in CI over time, and by platform and scenario.

import { rateChart } from "./charts.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { here } from "./navigation.js";
import { tabs } from "./parameters.js";
import * as ui from "./widgets.js";

/** @import {Child} from "./dom.js" */
/** @import {CiHistory, CiRate} from "../types.js" */

const DAY_S = 86400;
const LEAST_DAYS = 14;
const MOST_POINTS = 40;
/** So that one failure in a thousand runs still stands out. */
const LEAST_HEAT = 0.15;
const Z_95 = 1.959964;

/** @param {CiRate} rate */
function platformOf(rate) {
  return rate.platform ?? "unknown";
}

/**
 * Every day up to today, with or without runs.
 * @param {CiRate[]} rates
 */
function byDay(rates) {
  const days = new Map(rates.map((rate) => [Date.parse(rate.day ?? "") / 1000 / DAY_S, rate]));
  const today = Math.floor(Date.now() / 1000 / DAY_S);
  const first = Math.min(today - LEAST_DAYS, ...days.keys());
  return Array.from({ length: Math.max(today, ...days.keys()) - first + 1 }, (_, index) => ({
    label: format.day((first + index) * DAY_S),
    rate: days.get(first + index),
  }));
}

/**
 * With its Wilson interval.
 * @param {CiRate[]} rates of one platform
 */
function pooled(rates) {
  const [hits, passes] = [format.sum(rates, (rate) => rate.hits), format.sum(rates, (rate) => rate.passes)];
  const runs = hits + passes;
  if (!runs) return undefined;
  const [middle, spread] = [hits + Z_95 ** 2 / 2, Z_95 * Math.sqrt((hits * passes) / runs + Z_95 ** 2 / 4)];
  return {
    hits,
    passes,
    rate: hits / runs,
    interval: [middle - spread, middle + spread].map((end) => end / (runs + Z_95 ** 2)),
  };
}

/**
 * A commit seldom has runs enough for a rate, so in a long history neighbours share a point.
 * @param {CiRate[]} rates
 */
function byCommit(rates) {
  const size = Math.ceil(rates.length / MOST_POINTS);
  return [...Map.groupBy(rates, (_, index) => Math.floor(index / size)).values()].map((group) => {
    const label = format.shortCommit(group[0]?.commit ?? "");
    return { label, title: group.length > 1 ? `${group.length} commits from ${label}` : label, rate: pooled(group) };
  });
}

/**
 * Platforms are never pooled, so one is charted at a time.
 * @param {CiHistory} history
 * @param {URLSearchParams} query
 * @param {string | null} test
 */
export function ciRateCard({ platforms, days, commits }, query, test) {
  const chosen = platforms.find((rate) => platformOf(rate) === query.get("platform")) ?? platforms[0];
  if (!chosen || platforms.every(({ rate }) => rate === null)) {
    return ui.card(
      "Rate in CI",
      null,
      platforms.length > 0 && ui.list(platforms.map((rate) => ui.counted(platformOf(rate), rate.hits))),
      ui.note("A rate needs passes as well as failures. Ingest the result files of every run, green ones too."),
    );
  }
  const ofChosen = (/** @type {CiRate} */ rate) => rate.platform === chosen.platform;
  const overCommits = query.get("over") === "commits";
  return ui.card(
    "Rate in CI, 90 days",
    tabs(query, "over", [
      ["", "By day"],
      ["commits", "By commit"],
    ]),
    h(
      "nav",
      { class: "platforms", "aria-label": "Platform" },
      platforms.map((rate) =>
        h(
          "a",
          { href: here({ platform: platformOf(rate) }), "aria-current": rate === chosen },
          h("div", "sub", platformOf(rate)),
          ui.rate(rate),
        ),
      ),
    ),
    ...(chosen.rate === null
      ? [
          ui.note(
            `Every reported run of ${test} on ${platformOf(chosen)} failed. Either it always fails there, or passes are not uploaded.`,
          ),
        ]
      : [
          rateChart(
            `The rate on ${platformOf(chosen)} by ${overCommits ? "commit" : "day"}`,
            overCommits ? byCommit(commits.filter(ofChosen)) : byDay(days.filter(ofChosen)),
          ),
          h("p", "sub", `Runs of ${test} outside pull requests. Each dot is a rate, and its bar the 95% interval.`),
        ]),
  );
}

/**
 * Cells are coloured by their heat, relative to the hottest.
 * @param {{row: string, column: string, heat: number, content: Child, href?: string}[]} cells
 * @param {string} corner
 */
export function heatMap(cells, corner) {
  const [rows = [], columns = []] = /** @type {const} */ (["row", "column"]).map((axis) => [
    ...new Set(cells.map((cell) => cell[axis])),
  ]);
  columns.sort();
  const hottest = Math.max(...cells.map(({ heat }) => heat)) || 1;
  const placed = new Map(cells.map((cell) => [JSON.stringify([cell.row, cell.column]), cell]));
  const draw = (/** @type {string} */ row, /** @type {string} */ column) => {
    const cell = placed.get(JSON.stringify([row, column]));
    return cell
      ? h(
          "td",
          { style: `--heat: ${cell.heat && Math.max(cell.heat / hottest, LEAST_HEAT)}`, "data-column": column },
          cell.href ? ui.link(cell.href, cell.content) : cell.content,
        )
      : h("td", "absent", ui.nothing());
  };
  return h(
    "div",
    "scroll",
    h(
      "table",
      { class: "heat", style: `--columns: ${columns.length}` },
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th", {}, corner),
          columns.map((column) => h("th", { scope: "col" }, column)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            {},
            h("th", { scope: "row" }, row),
            columns.map((column) => draw(row, column)),
          ),
        ),
      ),
    ),
  );
}
