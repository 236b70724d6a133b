// The quarantine of a cluster or a test.

import { action, ask, field } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import * as ui from "../widgets.js";

/** @import {Quarantine} from "../../types.js" */
/** @typedef {{project: string, cluster?: string | null, test?: string | null}} Subject */

/** @param {Subject} subject @param {Quarantine | null} [present] which it replaces */
function askQuarantine(subject, present) {
  ask(
    `Quarantine this ${subject.cluster ? "cluster" : "test"}`,
    "Quarantine",
    [
      ui.note("Checks excuse it until its fix is verified or the time is up. It is still counted and hunted."),
      field("Reason", h("input", { name: "reason", required: true, value: present?.reason, autocomplete: "off" })),
      field(
        "For how long",
        h("input", { name: "for", placeholder: "the project's; or such as 7d", autocomplete: "off" }),
      ),
    ],
    (values) => call("POST", "/quarantines", { ...subject, ...values }),
  );
}

/** @param {Subject} subject */
export function quarantineButton(subject) {
  return ui.button("Quarantine…", () => askQuarantine(subject));
}

/**
 * A test's page may show the quarantine of a cluster that fails it.
 * @param {Quarantine | null} quarantine
 * @param {boolean} admin
 * @param {string} [shownCluster]
 */
export function quarantineNotice(quarantine, admin, shownCluster) {
  if (!quarantine) return null;
  const { project, cluster, test, reason, by, expires_at: end } = quarantine;
  const subject = cluster ? { project, cluster } : { project, test };
  return h(
    "section",
    { class: "warning", "aria-label": "Quarantine" },
    h("b", {}, `Quarantined until ${format.day(end)}`),
    cluster && cluster !== shownCluster && [", for the failure ", ui.clusterLink(cluster)],
    `: ${reason}`,
    ui.detail(
      `By ${by}`,
      admin && ui.button("Extend…", () => askQuarantine(subject, quarantine), "plain"),
      admin && action("Lift", () => call("DELETE", "/quarantines", subject), "plain"),
    ),
  );
}

/** @param {Quarantine | null} quarantine */
export function quarantineBadge(quarantine) {
  return (
    quarantine &&
    h("span", { title: `Until ${quarantine.until}: ${quarantine.reason}` }, ui.badge("quarantined", "warn"))
  );
}
