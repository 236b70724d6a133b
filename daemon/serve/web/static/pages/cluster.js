import { action } from "../actions.js";
import { address, ApiError, get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { here } from "../navigation.js";
import { pager, tabs } from "../parameters.js";
import { ciRateCard, heatMap } from "../rates.js";
import * as ui from "../widgets.js";
import { adminActions, confirmMerge } from "./cluster-admin.js";
import { issueLink } from "./clusters.js";
import { innerAnswer, outcome } from "./hunts.js";
import { quarantineNotice } from "./quarantine.js";
import { timelineCard } from "./timeline.js";

/** @import {Cluster, Failure, Hunt, Reply, RerunRate, View, Visit} from "../../types.js" */

const FAILURES_PER_PAGE = 8;
const [HUNTING_REFRESH_MS, REFRESH_MS] = [2000, 30_000];

/**
 * For a cluster whose rate no rerun has measured.
 * @param {Cluster} cluster
 */
function reproduction({ hunts, rerun_failures: hits }) {
  const hunt = hunts.find(({ reproduced }) => reproduced);
  if (hunt) return ["Reproduced by ", ui.huntLink(hunt.id), ", but not measured"];
  return hits > 0 ? "Met in reruns, but not measured" : "Not reproduced yet";
}

/** @param {Cluster} cluster */
function sightings({ failures, nightly_failures: nightly, first_seen: first, last_seen: last }) {
  if (failures === 0) return "Only reruns have met it";
  const split = `${format.number(failures - nightly)} in CI, ${format.number(nightly)} in nights`;
  return [nightly > 0 && h("div", {}, split), "First seen ", ui.time(first), ", last ", ui.time(last)];
}

/** @param {Cluster} cluster */
function blame({ culprit, hunts }) {
  if (!culprit) return "Not known yet";
  const hunt = hunts.find(({ id }) => id === culprit.hunt) ?? /** @type {Partial<Hunt>} */ ({});
  const inside = innerAnswer(hunt);
  return [
    hunt.within && !inside && `In ${hunt.within.path}: `,
    culprit.author && `${culprit.subject} (${culprit.author})`,
    inside?.commits.length === 1 && h("div", {}, "It brings in ", ui.commit(inside.commits[0]), ` in ${inside.path}`),
  ];
}

/** @param {Cluster} cluster */
function stats(cluster) {
  const { failures, test, ci_rate: ci, rerun_rate: rerun, culprit } = cluster;
  return h(
    "dl",
    "stats",
    ui.stat(
      cluster.nightly_failures > 0 ? "Failures in CI and nightly runs" : "Failures in CI",
      format.number(failures),
      sightings(cluster),
    ),
    ui.stat(
      "CI rate, 30 days",
      ui.rate(ci),
      ci ? [ci.platform && `${ci.platform}, `, `in ${test}`] : "No passes were reported",
    ),
    ui.stat(
      "Rerun rate",
      ui.rate(rerun),
      rerun
        ? [rerun.platform, rerun.scenario && `, under ${rerun.scenario}`, rerun.neighbours && ", among other tests"]
        : reproduction(cluster),
    ),
    ui.stat(
      "Culprit",
      culprit
        ? [
            ui.huntLink(culprit.hunt, ui.commit(culprit.commit)),
            h("span", "sub", ` ${format.confidence(culprit.confidence)} sure`),
          ]
        : ui.nothing(),
      blame(cluster),
    ),
  );
}

/** @param {Cluster} cluster @param {boolean} admin */
function reproCard({ id, command, recipe_hunt: hunt, hunts, state }, admin) {
  const finder = hunts.find((other) => other.id === hunt);
  if (command && finder)
    return ui.card(
      "Make it fail",
      [`On ${finder.platform}, from `, ui.huntLink(finder.id)],
      ...ui.causes(finder),
      ui.commandBox(command),
    );
  if (state === "hunting")
    return ui.card("Make it fail", null, ui.note("A hunt is looking for a way. The command will appear here."));
  return ui.card(
    "Make it fail",
    null,
    ui.note(`No way is known yet. A hunt looks for one: ${admin ? "press “Hunt…”, or" : "an admin can"} run`),
    ui.commandBox(`heisen hunt ${id}`),
  );
}

/** @param {Failure} failure */
function origin({ hunt, url, job, run }) {
  return hunt ? ui.huntLink(hunt) : ui.outsideLink(url, [job, run && `run ${run}`].filter(Boolean).join(", ") || "CI");
}

/** @param {Failure} failure */
function evidenceCard(failure) {
  return ui.card(
    "Evidence",
    ui.detail(
      origin(failure),
      failure.platform,
      failure.commit && ui.commit(failure.commit),
      ui.time(failure.created_at),
    ),
    ui.log(failure.excerpt),
    failure.stress.length > 0 && ui.chips(failure.stress),
  );
}

/** @param {Cluster} cluster */
function ciHeat({ scenarios }) {
  return heatMap(
    scenarios.map(({ arch, stress, failures }) => ({
      row: stress.join(" ") || "no stress",
      column: arch ?? "unknown",
      heat: failures,
      content: h("b", {}, format.number(failures)),
    })),
    "Failures in CI and nightly runs",
  );
}

/**
 * Runs that stopped at a hit, or chose the scenario, would overstate a rate, so they only show their counts.
 * @param {RerunRate[]} rates
 */
function rerunHeat(rates) {
  return heatMap(
    rates.map((rate) => ({
      row: (rate.scenario ?? "no stress") + (rate.neighbours ? ", among other tests" : ""),
      column: rate.platform + (rate.emulated ? " (emulated)" : ""),
      href: `/hunts/${rate.hunt}`,
      heat: rate.unbiased ? rate.rate : (rate.interval[0] ?? 0),
      content: rate.unbiased
        ? ui.rate(rate)
        : h("span", "sub", `${format.count(rate.hits, "hit")} in ${format.count(rate.runs, "run")}`),
    })),
    "Reruns",
  );
}

/** @param {Cluster} cluster @param {RerunRate[]} reruns */
function whereCard(cluster, reruns) {
  return ui.card(
    "Where it fails",
    null,
    cluster.scenarios.length > 0 && ciHeat(cluster),
    reruns.length > 0 ? rerunHeat(reruns) : h("p", "sub", "A hunt adds rates for each platform and stress scenario."),
  );
}

/** @param {Reply<"/api/v1/clusters/{id}/failures">} page @param {URLSearchParams} query */
function failuresCard({ failures, next }, query) {
  return ui.card(
    "Failures",
    tabs(query, "reruns", [
      ["", "In CI and nightly runs"],
      ["true", "With reruns"],
    ]),
    failures.length === 0
      ? ui.note("Only reruns have met it.")
      : ui.table(failures, [
          [
            "When",
            (failure) =>
              h(
                "a",
                { href: here({ failure: failure.id, cursor: query.get("cursor") }), onclick: () => scrollTo(0, 0) },
                ui.time(failure.created_at),
              ),
          ],
          ["Where", origin],
          ["Platform", ({ platform }) => platform ?? ui.nothing()],
          [
            "Commit",
            ({ commit, branch, pull_request: pull }) => [
              ui.commit(commit),
              " ",
              h("span", "sub", pull ? "pull request" : branch),
            ],
          ],
          ["Stress", ({ stress }) => ui.chips(stress), "optional"],
        ]),
    pager(query, next),
  );
}

/** @param {Cluster} cluster */
function fixCard({ fix }) {
  return (
    fix &&
    ui.card(
      "The fix",
      ui.commit(fix.commit),
      fix.branches.length > 0 &&
        ui.list(
          fix.branches.map(({ branch, has_fix: fixed }) =>
            h("div", "pair", h("span", {}, branch), fixed ? ui.badge("has it", "good") : ui.badge("lacks it", "warn")),
          ),
        ),
      fix.branches.some(({ has_fix: fixed }) => !fixed) &&
        h("p", "sub", "Where the fix is lacking, the failure is still known."),
    )
  );
}

/** @param {Cluster} cluster @param {boolean} admin */
function sideCards(cluster, admin) {
  const { project, tests, signatures, similar = [], branches } = cluster;
  const hunts = cluster.hunts.filter((hunt) => hunt.origin !== "nightly");
  return [
    fixCard(cluster),
    hunts.length > 0 &&
      ui.card(
        "Hunts",
        null,
        ui.list(
          hunts.map((hunt) =>
            h(
              "div",
              "pair",
              h("span", {}, ui.huntLink(hunt.id, `Hunt ${hunt.id}`), ui.detail(hunt.platform)),
              outcome(hunt),
            ),
          ),
        ),
      ),
    tests.length > 0 &&
      ui.card(
        "Tests",
        null,
        ui.list(tests.map(({ name, failures }) => ui.counted(ui.testLink(project, name), failures))),
      ),
    branches.length > 1 &&
      ui.card(
        "Branches",
        null,
        ui.list(
          branches.map(({ branch, failures }) =>
            ui.counted(ui.link(address("/", { project, branch }), branch), failures),
          ),
        ),
      ),
    signatures.length > 1 &&
      ui.card("Signatures", null, ui.list(signatures.map(({ line, failures }) => ui.counted(line, failures)))),
    similar.length > 0 &&
      ui.card(
        "Perhaps the same bug",
        null,
        ui.list(
          similar.map((other) => [
            ui.clusterLink(other.id, other.signature),
            ui.detail(
              `shares its ${other.shares.join(", ")}`,
              admin && action("Merge…", () => confirmMerge(cluster, other.id), "plain"),
            ),
          ]),
        ),
      ),
    timelineCard(cluster, admin),
  ];
}

/**
 * The failure that the address names. Null if it names none, or one that retention has removed.
 * @param {string | null} failureId
 * @returns {Promise<Failure | null>}
 */
async function chosenFailure(failureId) {
  try {
    return failureId ? await get(`/failures/${Number(failureId)}`) : null;
  } catch (problem) {
    if (problem instanceof ApiError && problem.status === 404) return null;
    throw problem;
  }
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function clusterPage({ id, query, admin }) {
  /**
   * @type {[Cluster, Reply<"/api/v1/clusters/{id}/history">, Reply<"/api/v1/clusters/{id}/failures">, Failure | null]}
   */
  const [cluster, past, failures, chosen] = await Promise.all([
    get(`/clusters/${id}`),
    get(`/clusters/${id}/history`),
    get(`/clusters/${id}/failures`, {
      reruns: query.get("reruns") ?? false,
      limit: FAILURES_PER_PAGE,
      cursor: query.get("cursor"),
    }),
    chosenFailure(query.get("failure")),
  ]);
  const evidence = chosen?.cluster === cluster.id ? chosen : cluster.evidence;
  return {
    title: cluster.signature,
    refreshMs: cluster.hunts.some(({ state }) => state === "running") ? HUNTING_REFRESH_MS : REFRESH_MS,
    content: [
      ui.heading(
        h("span", "signature", cluster.signature),
        [
          ui.badge(cluster.state),
          h("code", {}, cluster.id),
          ui.link(address("/", { project: cluster.project }), cluster.project),
          h("span", {}, cluster.infrastructure ? "infrastructure" : cluster.kind),
          issueLink(cluster),
          cluster.owners?.length ? h("span", {}, `Owned by ${cluster.owners.join(", ")}`) : null,
        ],
        admin && adminActions(cluster),
      ),
      h("div", {}, quarantineNotice(cluster.quarantine, admin, cluster.id)),
      stats(cluster),
      h(
        "div",
        "columns",
        h(
          "div",
          {},
          reproCard(cluster, admin),
          evidence && evidenceCard(evidence),
          ciRateCard(past.ci, query, past.test),
          whereCard(cluster, past.reruns.scenarios),
          failuresCard(failures, query),
        ),
        h("div", {}, sideCards(cluster, admin)),
      ),
    ],
  };
}
