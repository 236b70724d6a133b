import { address, get } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { pager, tabs } from "../parameters.js";
import * as ui from "../widgets.js";

/** @import {Hunt, HuntSummary, Reply, View, Visit} from "../../types.js" */

export const GOALS = {
  culprit: "Find the culprit",
  reproduce: "Reproduce",
  fix: "Find the fix",
  verify: "Verify the fix",
};
const REFRESH_MS = 3000;

/** @param {HuntSummary} hunt */
export function outcome({ state, verdict, note, goal }) {
  if (state === "running") return note ? ui.badge("waiting") : ui.badge(state);
  if (verdict === "culprit") return ui.badge(goal === "fix" ? "fix found" : "culprit found", "good");
  return ui.badge(verdict ?? state);
}

/**
 * The answer inside a submodule that the culprit moves. A culprit in a companion is the hunt's own answer.
 * @param {Pick<Hunt, "within" | "commits">} hunt
 */
export function innerAnswer({ within, commits = [] }) {
  return within && within.commits.length > 0 && within.commits.join() !== commits.join() ? within : null;
}

/** @param {HuntSummary[]} hunts */
function huntTable(hunts) {
  return ui.table(hunts, [
    [
      "Hunt",
      (hunt) => [
        ui.huntLink(hunt.id, h("span", "signature", hunt.signature ?? hunt.test ?? "The first failure that it meets")),
        ui.detail(
          `Hunt ${hunt.id}`,
          hunt.origin === "nightly" ? "Nightly" : GOALS[hunt.goal],
          hunt.project,
          hunt.platform,
        ),
      ],
      "wide",
    ],
    ["Outcome", (hunt) => [outcome(hunt), ui.detail(hunt.culprit && ui.commit(hunt.culprit))]],
    ["Runs", ({ runs }) => format.number(runs), "number optional"],
    ["Machine time", ({ seconds }) => format.duration(seconds), "number optional"],
    ["Started", ({ created_at: started }) => ui.time(started), "optional"],
  ]);
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function huntsPage({ query, project }) {
  const state = query.get("state");
  /** @type {Reply<"/api/v1/hunts">} */
  const { hunts, next } = await get("/hunts", { project, state, cursor: query.get("cursor"), nightly: false });
  return {
    title: "Hunts",
    refreshMs: REFRESH_MS,
    content: [
      ui.heading(
        "Hunts",
        "Reruns that reproduce a cluster, find its culprit or verify its fix.",
        tabs(query, "state", [
          ["", "All"],
          ["running", "Running"],
          ["finished", "Finished"],
          ["failed", "Failed"],
        ]),
      ),
      h(
        "div",
        "card",
        hunts.length
          ? huntTable(hunts)
          : ui.empty(`No ${state ?? ""} hunts`, [
              "Once the configuration says how to build and test a project, heisen hunts its new failures. ",
              "An admin can also start a hunt from any ",
              ui.link(address("/", { project }), "cluster"),
              ".",
            ]),
      ),
      pager(query, next),
    ],
  };
}
