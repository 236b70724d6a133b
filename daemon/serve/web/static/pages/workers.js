import { get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import * as ui from "../widgets.js";

/** @import {Reply, View, Visit} from "../../types.js" */
/** @typedef {Reply<"/api/v1/workers">} Fleet */

const REFRESH_MS = 2000;

/** @param {Fleet} fleet */
function workersCard({ workers }) {
  if (workers.length === 0) {
    return h(
      "div",
      "card",
      ui.empty(
        "No workers",
        [
          "Start one on any machine that can build the project, with a token from ",
          h("code", {}, "heisen token create --role worker"),
          ".",
        ],
        `heisen-worker --server ${location.origin} --token-file worker.token`,
      ),
    );
  }
  return ui.card(
    "Workers",
    null,
    ui.table(workers, [
      ["Name", ({ name, host, pool, fault }) => [name, ui.detail(host, pool && `pool ${pool}`, fault)]],
      ["State", ({ state }) => ui.badge(state)],
      [
        "Last heard",
        ({ seen_at: seen }) => `${format.duration(Math.max(1, Math.round(Date.now() / 1000 - seen)))} ago`,
      ],
      [
        "Platforms",
        ({ platforms, labels }) =>
          ui.chips([...platforms.map(({ name, emulated }) => name + (emulated ? " (emulated)" : "")), ...labels]),
        "optional",
      ],
      [
        "Working on",
        ({ jobs }) =>
          jobs.length
            ? ui.detail(...[...new Set(jobs.map(({ hunt }) => hunt))].map((hunt) => ui.huntLink(hunt)))
            : ui.nothing(),
      ],
      ["Slots in use", ({ busy, slots }) => [`${busy} of ${slots}`, ui.meter(busy / slots)], "number"],
      ["Builds kept", ({ builds }) => builds, "number optional"],
    ]),
  );
}

/** @param {Fleet} fleet */
function queueCard({ queue }) {
  return ui.card(
    "Queue",
    null,
    queue.length === 0
      ? ui.note("Nothing is waiting. Hunts and nights put their jobs here.")
      : ui.table(queue, [
          ["Platform", ({ platform, project, note }) => [platform, ui.detail(project, note)], "wide"],
          ["Hunts", ({ hunts }) => hunts, "number"],
          ["Jobs running", ({ running }) => running, "number"],
          ["Jobs waiting", ({ waiting }) => waiting, "number"],
        ]),
  );
}

/** @param {Fleet} fleet */
function poolsCard({ pools }) {
  return (
    pools.length > 0 &&
    ui.card(
      "Pools",
      null,
      ui.table(pools, [
        ["Pool", ({ name, platform, problem }) => [name, ui.detail(platform, problem)], "wide"],
        ["State", ({ state }) => ui.badge(state)],
        ["Starting", ({ starting }) => starting, "number"],
        ["Workers", ({ workers, most_workers: most }) => `${workers} of ${most}`, "number"],
      ]),
    )
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function workersPage({ project }) {
  /** @type {Fleet} */
  const fleet = await get("/workers", { project });
  const { queue } = fleet;
  const workers = fleet.workers.filter(({ state }) => state !== "silent");
  const silent = fleet.workers.length - workers.length;
  return {
    title: "Workers",
    refreshMs: REFRESH_MS,
    content: [
      ui.heading("Workers", "The machines that build commits and rerun tests."),
      h(
        "dl",
        "stats",
        ui.stat("Workers", format.number(workers.length), silent > 0 && `And ${format.number(silent)} silent`),
        ui.stat(
          "Slots in use",
          `${format.sum(workers, ({ busy }) => busy)} of ${format.sum(workers, ({ slots }) => slots)}`,
        ),
        ui.stat(
          "Hunts running",
          format.sum(queue, ({ hunts }) => hunts),
        ),
        ui.stat(
          "Jobs waiting",
          format.sum(queue, ({ waiting }) => waiting),
        ),
      ),
      workersCard(fleet),
      queueCard(fleet),
      poolsCard(fleet),
    ],
  };
}
