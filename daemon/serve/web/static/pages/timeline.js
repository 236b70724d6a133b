// What has happened to a cluster.

import { action } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import * as ui from "../widgets.js";

/** @import {Cluster, ClusterEvent} from "../../types.js" */
/**
 * @typedef {Partial<{hunt: number, platform: string, verdict: string, culprit: string, note: string, from: string,
 * into: string, kind: string, number: number, url: string}>} Detail
 */

/**
 * A kind that is not listed is shown by its name.
 * @param {ClusterEvent} event
 * @returns {import("../dom.js").Child}
 */
function describe({ kind, detail }) {
  const {
    hunt,
    platform,
    verdict,
    culprit,
    from = "",
    into = "",
    number,
    url,
    kind: undone,
  } = /** @type {Detail} */ (detail);
  if (hunt && kind === "hunt-started") return [ui.huntLink(hunt, `Hunt ${hunt}`), ` started on ${platform}`];
  if (hunt && culprit) return [ui.huntLink(hunt, `Hunt ${hunt}`), " named ", ui.commit(culprit)];
  if (hunt && kind.startsWith("hunt-"))
    return [ui.huntLink(hunt, `Hunt ${hunt}`), ` ended: ${(verdict ?? kind.slice("hunt-".length)).replace("-", " ")}`];
  if (kind === "merged") return [h("code", {}, from), " merged into ", h("code", {}, into)];
  if (kind === "split") return [ui.clusterLink(into), " split off"];
  if (kind === "undone") return `Undone: ${undone}`;
  if (kind === "cluster-created") return "First report received";
  return [sentence(kind.replaceAll("-", " ")), number ? [" ", ui.outsideLink(url, `#${number}`)] : null];
}

/** @param {Cluster} cluster @param {boolean} admin */
export function timelineCard({ events }, admin) {
  return ui.card(
    "Timeline",
    null,
    h(
      "ol",
      "timeline",
      events.map((event) =>
        h(
          "li",
          {},
          h("div", {}, describe(event)),
          ui.detail(
            ui.time(event.created_at),
            event.undoable && `decision ${event.id}`,
            /** @type {Detail} */ (event.detail).note,
            admin && event.undoable && action("Undo", () => call("POST", `/decisions/${event.id}/undo`), "plain"),
          ),
        ),
      ),
    ),
  );
}
