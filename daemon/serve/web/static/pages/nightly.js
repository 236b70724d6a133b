import { address, get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { go, here } from "../navigation.js";
import { chooser } from "../parameters.js";
import { heatMap } from "../rates.js";
import * as ui from "../widgets.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Required<Reply<"/api/v1/nightly/{id}">>} Night */

const [RUNNING_REFRESH_MS, ENDED_REFRESH_MS] = [2000, 60_000];
const MENU_NIGHTS = 60;
const UNNAMED_TEST = "The project's test";
const BAD_NEWS = ["new", "back", "worse"];

/** @type {Record<string, string>} */
const MEANINGS = {
  new: "no night had met it",
  back: "an older night had met it",
  unseen: "too few runs to call it fixed",
};

/** @param {Night["cells"][number]} cell @param {Night["changes"]} news */
function tile({ platform, scenario, hunt, state, note, runs, failures, clusters }, news) {
  const counts = failures
    ? h("b", {}, `${format.number(failures)} of ${format.number(runs)} failed`)
    : runs > 0 && h("span", "sub", `${format.number(runs)} passed`);
  const change = news.find(({ cluster }) => clusters.includes(cluster))?.change;
  return {
    row: scenario,
    column: platform,
    href: hunt ? `/hunts/${hunt}` : undefined,
    heat: failures && failures / runs,
    content: [
      counts,
      change && h("span", "badge flag", change),
      state !== "finished" && h("div", { class: "sub", title: note }, state.replace("-", " ")),
    ],
  };
}

/** @param {string} test @param {Night["cells"]} cells @param {Night["changes"]} news */
function testCard(test, cells, news) {
  const clusters = [...new Set(cells.flatMap((cell) => cell.clusters))];
  return ui.card(
    test || UNNAMED_TEST,
    clusters.length > 0 && ui.detail("Clusters", ...clusters.map((id) => ui.clusterLink(id))),
    heatMap(
      cells.map((cell) => tile(cell, news)),
      "Scenario",
    ),
  );
}

/**
 * Tests that failed come first, and those with nothing to show share one card.
 * @param {Night} night
 */
function matrix({ cells, changes, against }) {
  const news = against ? changes.filter(({ change }) => BAD_NEWS.includes(change)) : [];
  const tests = [...Map.groupBy(cells, ({ test }) => test)]
    .map(([test, own]) => ({
      test,
      own,
      failures: format.sum(own, (cell) => cell.failures),
      ended: own.every(({ state }) => state === "finished"),
    }))
    .sort((one, other) => other.failures - one.failures);
  const quiet = tests.filter(({ failures, ended }) => ended && !failures);
  return [
    tests.filter(({ failures, ended }) => failures || !ended).map(({ test, own }) => testCard(test, own, news)),
    quiet.length > 0 &&
      ui.card(
        "Passed everywhere",
        null,
        ui.table(quiet, [
          ["Test", ({ test }) => test || UNNAMED_TEST, "wide"],
          ["Cells", ({ own }) => own.length, "number"],
          ["Runs", ({ own }) => format.number(format.sum(own, ({ runs }) => runs)), "number"],
        ]),
      ),
  ];
}

/**
 * A cell that did not run has no failures, which is no good news.
 * @param {Night} night
 */
function tally({ cells }) {
  const ran = cells.filter(({ runs }) => runs > 0);
  const idle = [
    ...Map.groupBy(
      cells.filter(({ runs }) => runs === 0),
      ({ state }) => state,
    ),
  ];
  const failing = ran.filter(({ failures }) => failures).length;
  return [
    h(
      "span",
      {},
      ran.length > 0
        ? `${failing} of ${format.count(ran.length, "cell")}${idle.length > 0 ? " that ran" : ""} had failures`
        : "No cell has run",
    ),
    idle.map(([state, own]) =>
      ui.badge(`${format.number(own.length)} ${state}`, ["waiting", "running"].includes(state) ? "live" : "bad"),
    ),
  ];
}

/** @param {Night} night */
function obstacles({ cells, note }) {
  const untestable = cells.find(({ state }) => state === "untestable");
  const notes = new Set([
    note,
    ...cells.filter(({ state }) => state !== "finished" && state !== "untestable").map((cell) => cell.note),
  ]);
  return [
    untestable?.hunt &&
      h(
        "p",
        "warning",
        `The build or the test could not run on ${untestable.platform}. `,
        ui.huntLink(untestable.hunt, "See why"),
        ".",
      ),
    [...notes]
      .filter((text) => text !== null)
      .slice(0, 3)
      .map((text) => h("p", "warning", format.sentence(text))),
  ];
}

/** @param {Reply<"/api/v1/nightly">["nights"]} nights @returns {[string, string][]} */
function choices(nights) {
  return nights.map(({ id, project, created_at: time }) => [
    String(id),
    `${format.day(time)}: night ${id} of ${project}`,
  ]);
}

/** @param {Night} night @param {Reply<"/api/v1/nightly">["nights"]} earlier @param {URLSearchParams} query */
function changesCard({ changes, against }, earlier, query) {
  const counts = (/** @type {number} */ hits, /** @type {number} */ runs) =>
    runs > 0 ? `${format.number(hits)} of ${format.number(runs)}` : h("span", "sub", "not run");
  return (
    against &&
    ui.card(
      `Against night ${against}`,
      chooser(query, "against", [["", "The night before"], ...choices(earlier)]),
      changes.length === 0
        ? ui.note("Neither night met a failure.")
        : ui.table(changes, [
            [
              "Cluster",
              ({ cluster, signature, change }) => [
                ui.clusterLink(cluster, h("span", "signature", signature)),
                ui.detail(ui.badge(change), MEANINGS[change]),
              ],
              "wide",
            ],
            ["This night", ({ hits, runs }) => counts(hits, runs), "number"],
            [`Night ${against}`, ({ hits_before: hits, runs_before: runs }) => counts(hits, runs), "number"],
          ]),
    )
  );
}

/** @param {string | null} project @param {number} [before] */
async function listNights(project, before) {
  /** @type {Reply<"/api/v1/nightly">} */
  const { nights } = await get("/nightly", { project, cells: false, limit: MENU_NIGHTS, cursor: before });
  return nights;
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function nightlyPage({ query, project }) {
  const nights = await listNights(project);
  const id = query.get("night") ?? nights[0]?.id;
  /** @type {Night | undefined} */
  const night = id ? await get(`/nightly/${encodeURIComponent(id)}`, { against: query.get("against") }) : undefined;
  if (!night) {
    return {
      title: "Nightly",
      content: [
        ui.heading("Nightly"),
        h(
          "div",
          "card",
          ui.empty(
            "No night has run yet",
            [
              "A night runs your tests under every stress scenario on every platform. ",
              "Give a project a “nightly” section in the configuration, and start one from cron:",
            ],
            `heisen nightly --project ${project?.match(/^[\w.-]+$/) ? project : "NAME"}`,
          ),
        ),
      ],
    };
  }
  const earlier = await listNights(night.project, night.id);
  const older = [night, ...earlier].filter((other) => other.id < (nights.at(-1)?.id ?? 0));
  const step = (/** @type {number | null} */ to, /** @type {string} */ text) =>
    to && ui.link(here({ night: to, against: null }), text);
  const menu = chooser(query, "night", [["", "The latest night"], ...choices([...nights, ...older])]);
  menu.onchange = () => go(address("/nightly", { project, night: menu.value }));
  return {
    title: "Nightly",
    refreshMs: night.state === "running" ? RUNNING_REFRESH_MS : ENDED_REFRESH_MS,
    content: [
      ui.heading(
        `Night ${night.id} of ${night.project}`,
        [
          ui.badge(night.state),
          h("span", {}, ui.commit(night.commit), night.branch && ` on ${night.branch}`),
          ui.time(night.created_at),
          tally(night),
        ],
        [step(night.earlier, "← Earlier"), menu, step(night.later, "Later →")],
      ),
      h("div", {}, obstacles(night), changesCard(night, earlier, query)),
      matrix(night),
    ],
  };
}
