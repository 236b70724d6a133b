// What admins can do to a cluster.

import { action, ask, field } from "../actions.js";
import { call, get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { go } from "../navigation.js";
import { options } from "../parameters.js";
import { badge, button, detail, note } from "../widgets.js";
import { quarantineButton } from "./quarantine.js";

/** @import {Cluster, Hunt} from "../../types.js" */

/** @param {string} label @param {string} name @param {string} placeholder */
function textField(label, name, placeholder) {
  return field(label, h("input", { name, placeholder, autocomplete: "off" }));
}

/** @param {Cluster} cluster */
function askHunt({ id }) {
  ask(
    "Start a hunt",
    "Start",
    [
      field(
        "Goal",
        h(
          "select",
          { name: "goal" },
          options([
            ["culprit", "Reproduce it, and find the commit that caused it"],
            ["reproduce", "Only reproduce it"],
            ["verify", "Check whether it is fixed"],
            ["fix", "Find the commit that fixed it"],
          ]),
        ),
      ),
      h(
        "details",
        {},
        h("summary", {}, "Commits, platform and budget"),
        textField("Older commit", "old", "chosen from the history"),
        textField("Newer commit", "new", "chosen from the history"),
        textField("Variable whose values to search", "vary", "none: search the commits"),
        textField("Platform", "platform", "where it last failed"),
        textField("Budget of machine time", "budget", "the project's; or such as 30m"),
      ),
    ],
    async (values) => {
      /** @type {Hunt} */
      const hunt = await call("POST", `/clusters/${id}/hunts`, values);
      go(`/hunts/${hunt.id}`);
    },
  );
}

/** @param {Cluster} cluster @param {string} into an id or the start of one */
export async function confirmMerge({ id, muted }, into) {
  /** @type {Cluster} */
  const target = await get(`/clusters/${encodeURIComponent(into)}`);
  if (target.id === id) throw new Error("that is this cluster");
  ask(
    "Merge into this cluster?",
    "Merge",
    [
      h(
        "div",
        "quoted",
        h("b", "signature", target.signature),
        detail(badge(target.state), h("code", {}, target.id), target.project, count(target.failures, "failure")),
      ),
      target.muted !== muted &&
        h(
          "p",
          "warning",
          target.muted
            ? "It is muted, so merging mutes this bug too: it will be neither hunted nor filed."
            : "It is not muted, so this bug will no longer be.",
        ),
      note("This cluster's failures and hunts move there, and its links lead there. The timeline can undo this."),
    ],
    async () => {
      await call("POST", `/clusters/${id}/merge`, { into: target.id });
      go(`/clusters/${target.id}`);
    },
  );
}

/** @param {Cluster} cluster */
function askMerge(cluster) {
  ask(
    "Merge into another cluster",
    "Show it",
    field("The other cluster's id or address", h("input", { name: "into", required: true, autocomplete: "off" })),
    async ({ into = "" }) => {
      const id = into.replace(/\/*([?#].*)?$/, "").replace(/^.*\//, "");
      if (!id) throw new Error("that names no cluster");
      await confirmMerge(cluster, id);
    },
  );
}

/** @param {Cluster} cluster */
function askSplit({ id, signatures }) {
  ask(
    "Split off a signature",
    "Split",
    [
      note("It becomes a cluster of its own. The timeline can undo this."),
      field("Signature", h("select", { name: "signature" }, options(signatures.map(({ key, line }) => [key, line])))),
    ],
    (values) => call("POST", `/clusters/${id}/split`, values),
  );
}

/** @param {Cluster} cluster */
export function adminActions(cluster) {
  return [
    action(cluster.muted ? "Unmute" : "Mute", () =>
      call("POST", `/clusters/${cluster.id}/mute`, { muted: !cluster.muted }),
    ),
    !cluster.quarantine && quarantineButton({ project: cluster.project, cluster: cluster.id }),
    button("Merge…", () => askMerge(cluster)),
    cluster.signatures.length > 1 && button("Split…", () => askSplit(cluster)),
    button("Hunt…", () => askHunt(cluster), "primary"),
  ];
}
