import { address, get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { chooser, pager, searchBox } from "../parameters.js";
import * as ui from "../widgets.js";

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
    ["Failures", ({ failures }) => format.number(failures), "number"],
    ["CI rate", ({ ci_rate: rate }) => ui.rate(rate, rate?.platform), "stacked optional"],
    ["Rerun rate", ({ rerun_rate: rate }) => ui.rate(rate, rate?.scenario ?? rate?.platform), "stacked optional"],
    ["State", (cluster) => [ui.badge(cluster.state), ui.detail(issueLink(cluster))]],
  ]);
}

/** @param {URLSearchParams} query */
function filters(query) {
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
    query.has("branch") && chooser(query, "branch", [["", "Any branch"]]),
    query.has("test") && chooser(query, "test", [["", "Any test"]]),
    chooser(query, "sort", [
      ["", "By recent impact"],
      ["failures", "By failures"],
      ["last_seen", "By last seen"],
      ["first_seen", "By newest"],
    ]),
  );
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
  /** @type {Reply<"/api/v1/clusters">} */
  const { clusters, total, next } = await get(
    "/clusters",
    Object.fromEntries([...FILTERS, "project", "sort", "cursor"].map((name) => [name, query.get(name)])),
  );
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
        total > 0 && `${format.count(total, "cluster")}${filtered ? " found" : ", one for each bug"}`,
      ),
      (filtered || total > 0) && filters(query),
      h("div", "card", clusters.length ? clusterTable(clusters) : none),
      pager(query, next),
    ],
  };
}
