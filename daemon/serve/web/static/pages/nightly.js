import { get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { chooser } from "../parameters.js";
import { heatMap } from "../rates.js";
import * as ui from "../widgets.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/nightly">["nights"][number]} Night */

const REFRESH_MS = 2000;
const UNNAMED_TEST = "The project's test";

/** @type {{key: string, choices: [string, string][]}} */
let menu = { key: "", choices: [] };

/** @param {Night["cells"][number]} cell */
function tile({ platform, scenario, hunt, state, note, runs, failures }) {
  const counts = failures
    ? h("b", {}, `${format.number(failures)} of ${format.number(runs)} failed`)
    : runs > 0 && h("span", "sub", `${format.number(runs)} passed`);
  return {
    row: scenario,
    column: platform,
    href: hunt ? `/hunts/${hunt}` : undefined,
    heat: failures && failures / runs,
    content: [counts, state !== "finished" && h("div", { class: "sub", title: note }, state.replace("-", " "))],
  };
}

/** @param {string} test @param {Night["cells"]} cells */
function testCard(test, cells) {
  const clusters = [...new Set(cells.flatMap((cell) => cell.clusters))];
  return ui.card(
    test || UNNAMED_TEST,
    clusters.length > 0 && ui.detail("Clusters", ...clusters.map((id) => ui.clusterLink(id))),
    heatMap(cells.map(tile), "Scenario"),
  );
}

/**
 * Tests that failed come first, and those with nothing to show share one card.
 * @param {Night} night
 */
function matrix({ cells }) {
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
    tests.filter(({ failures, ended }) => failures || !ended).map(({ test, own }) => testCard(test, own)),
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
 * Nights can be large, so the earlier ones are fetched again only when a new one starts.
 * @param {string | null} project
 * @param {number | undefined} latest
 */
async function choices(project, latest) {
  if (menu.key !== `${project} ${latest}`) {
    /** @type {Reply<"/api/v1/nightly">} */
    const { nights } = await get("/nightly", { project });
    menu = {
      key: `${project} ${latest}`,
      choices: nights.map((night) => [
        String(night.id),
        `${format.day(night.created_at)}: night ${night.id} of ${night.project}`,
      ]),
    };
  }
  return menu.choices;
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function nightlyPage({ query, project }) {
  /** @type {Reply<"/api/v1/nightly">} */
  const { nights } = await get("/nightly", { project, limit: 1 });
  const id = query.get("night");
  /** @type {Night | undefined} */
  const night = id ? await get(`/nightly/${encodeURIComponent(id)}`) : nights[0];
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
  const failing = night.cells.filter(({ failures }) => failures).length;
  return {
    title: "Nightly",
    refreshMs: night.state === "running" ? REFRESH_MS : undefined,
    content: [
      ui.heading(
        `Night ${night.id} of ${night.project}`,
        [
          ui.badge(night.state),
          ui.commit(night.commit),
          ui.time(night.created_at),
          h("span", {}, `${failing} of ${format.count(night.cells.length, "cell")} had failures`),
          night.note && h("span", {}, night.note),
        ],
        chooser(query, "night", [["", "The latest night"], ...(await choices(project, nights[0]?.id))]),
      ),
      matrix(night),
    ],
  };
}
