import { get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { heatMap } from "../rates.js";
import * as ui from "../widgets.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/nightly">["nights"][number]} Night */

const REFRESH_MS = 2000;
/** So that one failure in a thousand runs still stands out. */
const LEAST_HEAT = 0.2;

/** @param {Night["cells"][number]} cell */
function tile({ platform, scenario, hunt, state, note, runs, failures }) {
  const counts = failures ? h("b", {}, `${format.number(failures)} of ${format.number(runs)} failed`) : runs > 0 && h("span", "sub", `${format.number(runs)} passed`);
  return {
    row: scenario, column: platform, href: hunt ? `/hunts/${hunt}` : undefined, heat: failures ? Math.max(failures / runs, LEAST_HEAT) : 0,
    content: [counts, state !== "finished" && h("div", { class: "sub", title: note }, state.replace("-", " "))],
  };
}

/** @param {string} test @param {Night["cells"]} cells */
function testCard(test, cells) {
  const clusters = [...new Set(cells.flatMap((cell) => cell.clusters))];
  return ui.card(test || "The project's test", clusters.length > 0 && ui.detail("Clusters", ...clusters.map((id) => ui.clusterLink(id))),
    heatMap(cells.map(tile), "Scenario"));
}

/** Tests that failed come first. @param {Night} night */
function matrix({ cells }) {
  const failures = (/** @type {Night["cells"]} */ some) => some.reduce((sum, cell) => sum + cell.failures, 0);
  return [...Map.groupBy(cells, ({ test }) => test)]
    .sort(([, some], [, others]) => failures(others) - failures(some)).map(([test, some]) => testCard(test, some));
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function nightlyPage({ query, project }) {
  /** @type {Reply<"/api/v1/nightly">} */
  const { nights } = await get("/nightly", { project });
  const id = query.get("night");
  /** @type {Night | undefined} */
  const night = id ? await get(`/nightly/${encodeURIComponent(id)}`) : nights[0];
  if (!night) {
    return { title: "Nightly", content: [ui.heading("Nightly"), h("div", "card", ui.empty("No night has run yet",
      "A night runs your tests under every stress scenario on every platform. Give a project a “nightly” section in the configuration, and start one from cron:",
      `heisen nightly --project ${project?.match(/^[\w.-]+$/) ? project : "NAME"}`))] };
  }
  const failing = night.cells.filter(({ failures }) => failures).length;
  return {
    title: "Nightly",
    refreshMs: night.state === "running" ? REFRESH_MS : undefined,
    content: [
      ui.heading(`Night ${night.id} of ${night.project}`, [
        ui.badge(night.state), ui.commit(night.commit), ui.time(night.created_at),
        h("span", {}, `${failing} of ${format.count(night.cells.length, "cell")} had failures`), night.note && h("span", {}, night.note),
      ], ui.chooser(query, "night", [["", "The latest night"], ...nights.map((each) =>
        /** @type {[string, string]} */ ([String(each.id), `${format.day(each.created_at)}: night ${each.id} of ${each.project}`]))])),
      matrix(night),
    ],
  };
}
