import { address, get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { chooser, pager, searchBox } from "../parameters.js";
import * as ui from "../widgets.js";
import { quarantineBadge } from "./quarantine.js";

/** @import {ClusterSummary, Reply, View, Visit} from "../../types.js" */

const FILTERS = ["q", "state", "arch", "since", "branch", "test"];
const REFRESH_MS = 30_000;

/** @param {ClusterSummary} cluster */
export function issueLink({ issue }) {
  return (
    issue &&
    ui.outsideLink(issue.url, `#${issue.number}${issue.state === "open" ? "" : ` ${issue.state.replace("-", " ")}`}`)
  );
}

/** @param {ClusterSummary[]} clusters */
export function clusterTable(clusters) {
  const mixed = new Set(clusters.map(({ project }) => project)).size > 1;
  return ui.table(clusters, [
    [
      "Cluster",
      (cluster) => [
        ui.clusterLink(cluster.id, h("span", "signature", cluster.signature)),
        ui.detail(
          mixed && cluster.project,
          cluster.test,
          ["seen ", ui.time(cluster.last_seen)],
          cluster.infrastructure && "infrastructure",
        ),
      ],
      "wide",
    ],
    ["Last 30 days", ({ trend }) => ui.trend(trend), "optional"],
    [
      "Failures",
      ({ failures, all_failures: all = failures }) => [
        format.number(failures),
        all > failures && h("div", "sub", `of ${format.number(all)} in all`),
      ],
      "number",
    ],
    ["CI rate", ({ ci_rate: rate }) => ui.rate(rate, rate?.platform), "stacked optional"],
    ["Rerun rate", ({ rerun_rate: rate }) => ui.rate(rate, rate?.scenario ?? rate?.platform), "stacked optional"],
    [
      "State",
      (cluster) => [ui.badge(cluster.state), ui.detail(quarantineBadge(cluster.quarantine), issueLink(cluster))],
    ],
  ]);
}

/** @param {URLSearchParams} query @param {string[]} branches */
function filters(query, branches) {
  return h(
    "div",
    "toolbar",
    searchBox(query, "q", "Search signatures, logs and tests"),
    chooser(query, "state", [
      ["", "Any state"],
      ["open", "Open"],
      ["seen", "Seen"],
      ["hunting", "Hunting"],
      ["reproduced", "Reproduced"],
      ["blamed", "Blamed"],
      ["fixed", "Fixed"],
      ["muted", "Muted"],
    ]),
    chooser(query, "arch", [
      ["", "Any arch"],
      ["x86-64", "x86-64"],
      ["x86", "x86"],
      ["arm64", "arm64"],
      ["arm", "arm"],
    ]),
    chooser(query, "since", [
      ["", "Any time"],
      ["1d", "Last day"],
      ["7d", "Last 7 days"],
      ["30d", "Last 30 days"],
    ]),
    chooser(query, "branch", [
      ["", "Any branch"],
      ...branches.map((name) => /** @type {[string, string]} */ ([name, name])),
    ]),
    query.has("test") && chooser(query, "test", [["", "Any test"]]),
    chooser(query, "sort", [
      ["", "By recent impact"],
      ["failures", "By failures"],
      ["last_seen", "By last seen"],
      ["first_seen", "By newest"],
    ]),
  );
}

/** @param {URLSearchParams} query */
function counting(query) {
  const places = [query.get("arch"), query.get("branch")].filter(Boolean).join(" and ");
  const parts = [places && `on ${places}`, query.get("since") && "in that time, by whole days of UTC"].filter(Boolean);
  return parts.length > 0 ? `, counting failures ${parts.join(" ")}` : "";
}

export function nothingIngested() {
  return ui.empty(
    "No failures yet",
    [
      "Send a CI log or a folder of test results, with a token from ",
      h("code", {}, "heisen token create --role report"),
      ".",
    ],
    `HEISEN_TOKEN=… heisen ingest --server ${location.origin} test-results/`,
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function clustersPage({ query, project }) {
  const parameters = [...FILTERS, "project", "sort", "cursor"].map((name) => [name, query.get(name)?.trim()]);
  /** @type {[Reply<"/api/v1/clusters">, Reply<"/api/v1/branches">]} */
  const [{ clusters, total, next }, { branches }] = await Promise.all([
    get("/clusters", Object.fromEntries(parameters)),
    get("/branches", { project }),
  ]);
  const filtered = FILTERS.some((name) => query.get(name));
  const none = filtered
    ? ui.empty("No cluster matches", [
        ui.link(address("/", { project }), "Clear the filters"),
        ", or ",
        ui.link(address("/lookup", { project }), "look up a whole log"),
        ".",
      ])
    : nothingIngested();
  return {
    title: "Clusters",
    refreshMs: REFRESH_MS,
    content: [
      ui.heading(
        "Clusters",
        total > 0 && `${format.count(total, "cluster")}${filtered ? ` found${counting(query)}` : ", one for each bug"}`,
      ),
      (filtered || total > 0) && filters(query, branches),
      h("div", "card", clusters.length ? clusterTable(clusters) : none),
      pager(query, next),
    ],
  };
}
