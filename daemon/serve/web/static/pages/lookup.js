// Is this failure known? The log is matched against the clusters, and not stored.

import { form } from "../actions.js";
import { call } from "../api.js";
import { h, nodes, part } from "../dom.js";
import * as format from "../format.js";
import * as ui from "../widgets.js";
import { clusterTable } from "./clusters.js";

/** @import {Matches, View, Visit} from "../../types.js" */

const MAX_BODY_BYTES = 8 << 20;

/**
 * For whoever comes back from a cluster. A verdict goes as soon as its log or project does.
 * @type {{text: string, project?: string | null, matches?: Matches}}
 */
let last = { text: "" };

/** @param {Matches} matches */
function results({ failures, total, similar }) {
  if (total === 0 && similar.length === 0)
    return h(
      "div",
      "card",
      ui.empty("Nothing failed in this log", "If the job did fail, paste the lines around the error too."),
    );
  const distinct = [...new Map(failures.map((failure) => [failure.signature, failure])).values()];
  const known = [
    ...new Map(distinct.flatMap(({ clusters }) => clusters).map((cluster) => [cluster.id, cluster])).values(),
  ];
  const unknown = distinct.filter(({ clusters }) => clusters.length === 0);
  return [
    known.length > 0 && ui.card("Seen before", null, clusterTable(known)),
    unknown.length > 0 &&
      ui.card(
        "Never seen before",
        "Perhaps from your change",
        ui.list(unknown.map(({ signature, test }) => [h("span", "signature", signature), ui.detail(test)])),
      ),
    similar.length > 0 && ui.card("Similar", "Their evidence has much of this text", clusterTable(similar)),
    total > failures.length &&
      ui.note(`These are from the first ${failures.length} of ${format.count(total, "failure")}.`),
  ];
}

function fileInput() {
  return /** @type {HTMLInputElement} */ (part("[type=file]"));
}

/** @param {string | null} project */
function forgetVerdict(project) {
  last = { text: /** @type {HTMLTextAreaElement} */ (part("textarea")).value, project };
  part("#matches").replaceChildren();
}

/** @param {string | null} project */
async function lookUp(project) {
  forgetVerdict(project);
  const asked = last;
  const file = fileInput().files?.[0];
  const body = file ?? new Blob([last.text]);
  if (body.size === 0) throw new Error("paste a log, or choose a file");
  if (body.size > MAX_BODY_BYTES)
    throw new Error("this page takes up to 8 MiB: compress the file, or use “heisen search”");
  /** @type {Matches} */
  const matches = await call("POST", "/search", { project }, { body });
  if (last !== asked) return;
  last.matches = matches;
  document.querySelector("#matches")?.replaceChildren(...nodes(results(matches)));
}

/** @param {KeyboardEvent & {target: HTMLTextAreaElement}} event */
function submitOnControlEnter({ key, ctrlKey, metaKey, target }) {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
}

/** @param {Visit} visit @returns {View} */
export function lookupPage({ project }) {
  if (last.project !== project) last = { text: last.text, project };
  const box = h(
    "textarea",
    {
      rows: 12,
      autofocus: true,
      spellcheck: "false",
      "aria-label": "Log",
      placeholder: "Paste the output of the failed job",
      onkeydown: submitOnControlEnter,
      oninput: () => {
        fileInput().value = "";
        forgetVerdict(project);
      },
    },
    last.text,
  );
  return {
    title: "Look up a log",
    content: [
      ui.heading("Look up a log", "Is your red build a known failure? The log is not stored."),
      h(
        "div",
        "card",
        form(
          box,
          [
            h("input", { type: "file", "aria-label": "Or a file", onchange: () => forgetVerdict(project) }),
            h("button", "primary", "Look up"),
          ],
          () => lookUp(project),
        ),
      ),
      h("div", { id: "matches", "aria-live": "polite" }, last.matches && results(last.matches)),
    ],
  };
}
