import { get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { chooser, pager, searchBox } from "../parameters.js";
import { ciRateCard } from "../rates.js";
import * as ui from "../widgets.js";
import { nothingIngested } from "./clusters.js";
import { quarantineBadge, quarantineButton, quarantineNotice } from "./quarantine.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/tests/history">["results"][number]} Result */

/** @param {Result} result */
function verdict({ passed, failed }) {
  return failed ? (passed ? "passed on a retry" : "failed") : "passed";
}

/** @param {Result} result */
function source({ commit, branch, pull_request: pull }) {
  return [ui.commit(commit), " ", pull && ui.badge("pull request"), " ", h("span", "sub", branch)];
}

/** @param {Result} result */
function firstFailureCard(result) {
  return ui.card(
    "First failure",
    ui.time(result.created_at),
    h("div", {}, source(result)),
    ui.detail(
      ui.outsideLink(result.url, result.job ?? "CI"),
      result.platform,
      result.cluster && ui.clusterLink(result.cluster),
    ),
  );
}

/** @param {Result[]} results newest first */
function resultsCard(results) {
  const failed = results.filter((result) => result.failed);
  const inPulls = failed.filter((result) => result.pull_request).length;
  return ui.card(
    `Latest ${format.count(results.length, "result")}`,
    `${failed.length} failed${inPulls > 0 ? `, ${inPulls} of them in pull requests` : ""}`,
    h(
      "div",
      { class: "strip", role: "img", "aria-label": `${failed.length} of them failed` },
      results.toReversed().map((result) =>
        h("span", {
          class: `${result.failed ? "bad" : ""} ${result.pull_request ? "pull" : ""}`,
          title: [
            verdict(result),
            result.pull_request && "pull request",
            result.platform,
            format.age(result.created_at),
          ]
            .filter(Boolean)
            .join(" · "),
        }),
      ),
    ),
    results.some((result) => result.pull_request) && h("p", "sub", "Oldest first. The short marks are pull requests."),
    failed.length > 0 &&
      ui.table(failed, [
        ["Result", (result) => ui.badge(verdict(result), "bad")],
        ["When", ({ created_at: time }) => ui.time(time)],
        ["Job", ({ url, job }) => ui.outsideLink(url, job ?? "CI"), "optional"],
        ["Platform", ({ platform }) => platform ?? ui.nothing()],
        ["Commit", source],
        ["Cluster", ({ cluster }) => cluster && ui.clusterLink(cluster)],
      ]),
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
async function testPage({ query, project, admin }) {
  /** @type {Reply<"/api/v1/tests/history">} */
  const test = await get("/tests/history", { project, name: query.get("name") });
  return {
    title: test.name,
    content: [
      ui.heading(
        h("span", "signature", test.name),
        `A test of ${test.project}`,
        admin &&
          (!test.quarantine || test.quarantine.cluster) &&
          quarantineButton({ project: test.project, test: test.name }),
      ),
      h("div", {}, quarantineNotice(test.quarantine, admin)),
      h(
        "div",
        "columns",
        h("div", {}, ciRateCard(test, query, test.name), test.results.length > 0 && resultsCard(test.results)),
        h(
          "div",
          {},
          test.first_failure && firstFailureCard(test.first_failure),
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
  const { tests, next } = await get("/tests", {
    project,
    q: query.get("q")?.trim(),
    sort: query.get("sort") || "failures",
    cursor: query.get("cursor"),
  });
  const mixed = new Set(tests.map((test) => test.project)).size > 1;
  const none = query.get("q") ? ui.empty("No test matches", "Try a shorter part of its name.") : nothingIngested();
  return {
    title: "Tests",
    content: [
      ui.heading("Tests", "Every test that a report has named. The last 30 days leave out pull requests and nights."),
      h(
        "div",
        "toolbar",
        searchBox(query, "q", "Search tests"),
        chooser(query, "sort", [
          ["", "By recent failures"],
          ["rate", "By rate"],
          ["id", "By first reported"],
        ]),
      ),
      h(
        "div",
        "card",
        tests.length === 0
          ? none
          : ui.table(tests, [
              [
                "Test",
                (test) => [
                  ui.testLink(test.project, test.name),
                  ui.detail(mixed && test.project, quarantineBadge(test.quarantine)),
                ],
                "wide",
              ],
              ["Worst rate, 30 days", ({ ci_rate: rate }) => ui.rate(rate, rate?.platform), "stacked"],
              [
                "Failures, 30 days",
                ({ recent_failures: failures }) => (failures ? format.number(failures) : ui.nothing()),
                "number",
              ],
              ["All failures", ({ failures }) => (failures ? format.number(failures) : ui.nothing()), "number"],
            ]),
      ),
      pager(query, next),
    ],
  };
}
