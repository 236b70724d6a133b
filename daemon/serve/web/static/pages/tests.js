import { get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { pager, searchBox } from "../parameters.js";
import { ciRateCard } from "../rates.js";
import * as ui from "../widgets.js";
import { nothingIngested } from "./clusters.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/tests/history">["results"][number]} Result */

/** @param {Result} result */
function verdict({ passed, failed }) {
  return failed ? (passed ? "passed on a retry" : "failed") : "passed";
}

/** @param {Result[]} results newest first */
function resultsCard(results) {
  const failed = results.filter((result) => result.failed);
  return ui.card(
    `Latest ${format.count(results.length, "result")}`,
    `${failed.length} failed`,
    h(
      "div",
      { class: "strip", role: "img", "aria-label": `${failed.length} of them failed` },
      results.toReversed().map((result) =>
        h("span", {
          class: result.failed ? "bad" : "",
          title: [verdict(result), result.platform, format.age(result.created_at)].filter(Boolean).join(" · "),
        }),
      ),
    ),
    failed.length > 0 &&
      ui.table(failed, [
        ["Result", (result) => ui.badge(verdict(result), "bad")],
        ["When", ({ created_at: time }) => ui.time(time)],
        ["Job", ({ url, job }) => ui.outsideLink(url, job ?? "CI"), "optional"],
        ["Platform", ({ platform }) => platform ?? ui.nothing()],
        ["Commit", ({ commit }) => ui.commit(commit), "optional"],
        ["Cluster", ({ cluster }) => cluster && ui.clusterLink(cluster)],
      ]),
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
async function testPage({ query, project }) {
  /** @type {Reply<"/api/v1/tests/history">} */
  const test = await get("/tests/history", { project, name: query.get("name") });
  return {
    title: test.name,
    content: [
      ui.heading(h("span", "signature", test.name), `A test of ${test.project}`),
      h(
        "div",
        "columns",
        h("div", {}, ciRateCard(test, query, test.name), test.results.length > 0 && resultsCard(test.results)),
        h(
          "div",
          {},
          ui.card(
            "How it fails",
            null,
            test.clusters.length === 0
              ? ui.note("It has never failed.")
              : ui.list(
                  test.clusters.map(({ id, signature, failures }) =>
                    ui.counted(ui.clusterLink(id, signature), failures),
                  ),
                ),
          ),
        ),
      ),
    ],
  };
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function testsPage(visit) {
  const { query, project } = visit;
  if (query.get("name")) return testPage(visit);
  /** @type {Reply<"/api/v1/tests">} */
  const { tests, next } = await get("/tests", { project, q: query.get("q"), cursor: query.get("cursor") });
  const none = query.get("q") ? ui.empty("No test matches", "Try a shorter part of its name.") : nothingIngested();
  return {
    title: "Tests",
    content: [
      ui.heading("Tests", "Every test that a report has named."),
      h("div", "toolbar", searchBox(query, "q", "Search tests")),
      h(
        "div",
        "card",
        tests.length === 0
          ? none
          : ui.table(tests, [
              ["Test", (test) => ui.testLink(test.project, test.name), "wide"],
              ["Project", (test) => test.project],
              ["Failures", ({ failures }) => (failures ? format.number(failures) : ui.nothing()), "number"],
            ]),
      ),
      pager(query, next),
    ],
  };
}
