// Which flakes cost most, and whether it is getting better.

import { get } from "../api.js";
import { countChart } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { chooser, tabs } from "../parameters.js";
import * as ui from "../widgets.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/cost">} Cost */

const DAY_S = 86400;
const REFRESH_MS = 60_000;

/** @type {["jobs" | "pull_requests" | "retries" | "seconds", string, (value: number) => string][]} */
const MEASURES = [
  ["jobs", "Jobs failed", format.number],
  ["pull_requests", "Pull requests blocked", format.number],
  ["retries", "Retries", format.number],
  ["seconds", "Machine time", format.duration],
];

const CONCLUSIONS = {
  better: "It is getting better: flakes fail fewer jobs a day.",
  worse: "It is getting worse: flakes fail more jobs a day.",
  unclear: "There is no clear change in how often flakes fail jobs.",
};

/** @param {Cost} cost */
function stats({ total, days_before: days }) {
  return h(
    "dl",
    "stats",
    MEASURES.map(([key, label, show]) =>
      ui.stat(
        label,
        show(total[key]),
        days > 0 && `${show(total.before[key])} in the ${format.count(days, "day")} before`,
      ),
    ),
  );
}

/** @param {Cost} cost @param {URLSearchParams} query */
function clustersCard({ clusters, days_before: days }, query) {
  const mixed = new Set(clusters.map(({ project }) => project)).size > 1;
  return ui.card(
    "What costs most",
    chooser(
      query,
      "sort",
      MEASURES.map(([key, label]) => [key === "jobs" ? "" : key, `By ${label.toLowerCase()}`]),
    ),
    ui.table(clusters, [
      [
        "Cluster",
        ({ id, signature, project, test, state }) => [
          ui.clusterLink(id, h("span", "signature", signature)),
          ui.detail(ui.badge(state), mixed && project, test),
        ],
        "wide",
      ],
      ["Jobs failed", ({ jobs }) => format.number(jobs), "number"],
      ["Pull requests", ({ pull_requests: blocked }) => format.number(blocked), "number"],
      ["Retries", ({ retries }) => format.number(retries), "number"],
      ["Machine time", ({ seconds }) => (seconds ? format.duration(seconds) : ui.nothing()), "number"],
      ["By day", ({ trend }) => ui.trend(trend), "optional"],
      [
        days > 0 ? `Against ${format.count(days, "day")} before` : "Change",
        ({ change, before }) =>
          change
            ? ui.detail(change !== "unclear" && ui.badge(change), `was ${format.count(before.jobs, "job")}`)
            : ui.nothing(),
      ],
    ]),
    h(
      "p",
      "sub",
      "A job that several flakes failed counts for each, but once in the total. What failed only one pull request is left out. ",
      "Machine time is that of heisen's workers; the total includes nights.",
    ),
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function costPage({ query, project }) {
  /** @type {Cost} */
  const cost = await get("/cost", { project, days: query.get("days"), sort: query.get("sort") });
  const { since, total, clusters } = cost;
  const days = total.trend.map((count, index) => ({ label: format.day(since + index * DAY_S), count }));
  return {
    title: "Cost",
    refreshMs: REFRESH_MS,
    content: [
      ui.heading(
        "What flakes cost",
        total.change ? CONCLUSIONS[total.change] : "There are no earlier days to compare with yet.",
        tabs(query, "days", [
          ["7", "7 days"],
          ["", "30 days"],
        ]),
      ),
      stats(cost),
      clusters.length > 0
        ? [
            ui.card("Jobs failed by day", null, countChart("Jobs failed by day", days, "job")),
            clustersCard(cost, query),
          ]
        : h(
            "div",
            "card",
            ui.empty(
              `No flake has cost anything since ${format.day(since)}`,
              "Jobs and retries are told apart by the run, job and attempt that reports name.",
            ),
          ),
    ],
  };
}
