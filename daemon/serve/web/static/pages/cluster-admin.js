// What admins can do to a cluster.

import { action, ask, field } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { go } from "../navigation.js";
import { options } from "../parameters.js";
import { button, note } from "../widgets.js";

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

/** @param {Cluster} cluster @param {string} [into] */
export function askMerge({ id }, into) {
  ask(
    "Merge into another cluster",
    "Merge",
    [
      note("Its failures and hunts move there, and its links lead there. The timeline can undo this."),
      field(
        "The other cluster's id or address",
        h("input", { name: "into", required: true, value: into, autocomplete: "off" }),
      ),
    ],
    async (values) => {
      /** @type {{cluster: string}} */
      const { cluster } = await call("POST", `/clusters/${id}/merge`, {
        into: values.into?.trim().replace(/^.*\/|[?#].*$/g, ""),
      });
      go(`/clusters/${cluster}`);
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
    button("Merge…", () => askMerge(cluster)),
    cluster.signatures.length > 1 && button("Split…", () => askSplit(cluster)),
    button("Hunt…", () => askHunt(cluster), "primary"),
  ];
}
