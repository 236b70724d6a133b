import { action, ask, field } from "../actions.js";
import { address, call, get } from "../api.js";
import { probabilityChart } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { here } from "../navigation.js";
import * as ui from "../widgets.js";
import { GOALS, innerAnswer, outcome } from "./hunts.js";

/** @import {Hunt, Observation, Reply, View, Visit} from "../../types.js" */

/** One that has ended may be resumed from elsewhere. */
const [RUNNING_REFRESH_MS, ENDED_REFRESH_MS] = [1000, 4000];
const LATEST_JOBS = 15;
const SHOWN_SUSPECTS = 5;
const OBSERVATIONS_PER_CALL = 1000;

/** @type {Record<string, string>} */
const PHASES = {
  reproduce: "trying to make it fail",
  amplify: "trying stress scenarios",
  measure: "measuring its rate",
  bisect: "narrowing the commits",
  prove: "proving it on clean builds",
  confirm: "checking the answer",
  minimise: "finding the settings that matter",
  verify: "checking the fix",
};

/** @param {Hunt} hunt */
function pointName({ variable }) {
  return variable ? "value" : "commit";
}

/** @param {Hunt} hunt */
function title({ id, state, note, phase, summary, variable }) {
  const doing = variable && phase === "bisect" ? `narrowing the values of ${variable}` : PHASES[phase ?? ""];
  return `Hunt ${id}: ${state === "running" && !note ? (doing ?? phase ?? "starting") : summary}`;
}

/** @param {string} id @param {string} [cursor] @returns {Promise<Observation[]>} */
async function observationsOf(id, cursor) {
  /** @type {Reply<"/api/v1/hunts/{id}/observations">} */
  const { observations, next } = await get(`/hunts/${id}/observations`, { cursor, limit: OBSERVATIONS_PER_CALL });
  return next ? observations.concat(await observationsOf(id, next)) : observations;
}

/** @param {Hunt} hunt */
function controls({ id, state, origin, verdict }) {
  if (origin === "local") return null;
  if (state === "running") return action("Cancel the hunt", () => call("POST", `/hunts/${id}/cancel`));
  const unsettled = !verdict || ["inconclusive", "not-reproduced", "untestable", "range"].includes(verdict);
  return (
    unsettled &&
    origin !== "nightly" &&
    ui.button("Resume…", () =>
      ask(
        "Resume the hunt",
        "Resume",
        field("Machine time to add", h("input", { name: "budget", value: "30m" })),
        (values) => call("POST", `/hunts/${id}/resume`, values),
      ),
    )
  );
}

/** @param {Hunt} hunt */
function stats(hunt) {
  const {
    runs,
    hits,
    builds,
    seconds,
    budget_seconds: budget,
    seconds_to_go: toGo,
    searched = 0,
    remaining,
    best,
  } = hunt;
  return h(
    "dl",
    "stats",
    ui.stat("Runs", format.number(runs), `${format.count(hits, "hit")}, ${format.count(builds, "build")}`),
    ui.stat("Machine time", format.duration(seconds), [
      `Of ${format.duration(budget)}`,
      toGo ? `; about ${format.duration(toGo)} to go` : null,
    ]),
    searched > 2 &&
      ui.stat(
        `${format.sentence(pointName(hunt))}s in question`,
        format.number(remaining || searched),
        `Of ${format.number(searched)} searched`,
      ),
    ui.stat(
      "Rerun rate",
      ui.rate(best?.unbiased ? best : null),
      hunt.stress?.length
        ? ui.chips(hunt.stress)
        : (hunt.scenario ?? (best ? (best.runs > 0 ? "No stress" : "Nothing ran") : "Shown when the hunt ends")),
    ),
  );
}

/**
 * A long history comes in bins of several commits.
 * @param {Hunt} hunt
 */
function bins(hunt) {
  const { distribution = [], searched = 0, suspects = [] } = hunt;
  const noun = format.sentence(pointName(hunt));
  const edge = (/** @type {number} */ bin) => Math.floor((bin * searched) / distribution.length);
  return distribution.map((probability, bin) => {
    const [first, end] = [edge(bin), edge(bin + 1)];
    const inside = suspects.filter(({ position }) => position >= first && position < end);
    const place = end - first > 1 ? `${noun}s ${first + 1} to ${end}` : `${noun} ${end}`;
    return {
      label: String(first + 1),
      probability,
      tip: [
        `${place}: ${format.percent(probability)}`,
        ...inside.map(({ commit, subject = "" }) => `${format.shortCommit(commit)} ${subject}`),
      ],
    };
  });
}

/** @param {NonNullable<Hunt["suspects"]>} suspects */
function suspectTable(suspects) {
  return ui.table(suspects, [
    [
      "Suspect",
      ({ commit, path, subject, author }) => [
        ui.commit(commit),
        path && ` in ${path}`,
        author && [" ", subject, " ", h("span", "sub", author)],
      ],
      "wide",
    ],
    ["Probability", ({ probability }) => [format.confidence(probability), ui.meter(probability)], "number"],
  ]);
}

/** @param {Hunt} hunt */
function beliefCard(hunt) {
  const question = `Which ${pointName(hunt)} ${hunt.goal === "fix" ? "fixed" : "caused"} it`;
  if (!hunt.distribution?.some(Boolean)) {
    return (
      hunt.state === "running" &&
      ui.card(question, null, ui.note("The search starts once the failure has been reproduced."))
    );
  }
  const suspects = hunt.suspects?.slice(0, SHOWN_SUSPECTS) ?? [];
  return ui.card(
    question,
    `Probability by ${pointName(hunt)}, oldest first`,
    probabilityChart(`${question}: the probability of each ${pointName(hunt)}`, bins(hunt)),
    suspects.length > 0 && suspectTable(suspects),
  );
}

/** @param {Hunt} hunt */
function submoduleCard(hunt) {
  const inside = innerAnswer(hunt);
  return (
    inside &&
    ui.card(
      `Inside the submodule ${inside.path}`,
      "Among the commits that the culprit brings in",
      suspectTable(inside.suspects?.slice(0, SHOWN_SUSPECTS) ?? []),
    )
  );
}

/** @param {Hunt} hunt */
function proofCard({ proof, proof_lines: lines = [] }) {
  if (!proof) return null;
  const settings = proof.stress ?? [`${proof.scenario}, with random seeds`];
  return ui.card("Proof", settings.length > 0 ? ui.chips(settings) : "With no stress", ui.list(lines));
}

/** @param {Hunt} hunt @param {boolean} admin */
function companionsCard({ id, state, started_with_it: hunts = [] }, admin) {
  const outlive = state !== "running" && hunts.some((other) => other.state === "running");
  return (
    hunts.length > 0 &&
    ui.card(
      "Started with it, to measure other platforms",
      admin && outlive && action("Cancel these", () => call("POST", `/hunts/${id}/cancel`), "plain"),
      ui.list(
        hunts.map((other) =>
          h("div", "pair", ui.huntLink(other.id, `Hunt ${other.id} on ${other.platform}`), outcome(other)),
        ),
      ),
    )
  );
}

/**
 * A job's commit, with the commits of companions or the value that it had.
 * @param {Observation} observation
 */
function point({ commit, pins }) {
  const pinned = Object.entries(pins ?? {}).map(
    ([name, value]) => `${name}=${/^[0-9a-f]{40}$/.test(value) ? format.shortCommit(value) : value}`,
  );
  return [ui.commit(commit), pinned.length > 0 && ui.chips(pinned)];
}

/** @param {Hunt} hunt @param {Observation} observation */
function isAnswer({ culprit, variable, within }, { commit, pins }) {
  if (!culprit) return false;
  if (variable) return `${variable}=${pins?.[variable]}` === culprit;
  const pin = within && pins?.[within.path];
  return pin ? within.commits.length === 1 && within.commits[0] === pin : commit === culprit;
}

/**
 * Counts and no rates, since a commit's runs differ in their stress, and many stop at a hit.
 * @param {Hunt} hunt
 * @param {Observation[]} observations
 */
function commitsCard(hunt, observations) {
  const commits = [...Map.groupBy(observations, ({ commit, pins }) => JSON.stringify([commit, pins])).values()].flatMap(
    (jobs) => (jobs[0] ? { first: jobs[0], jobs } : []),
  );
  const total = (/** @type {Observation[]} */ jobs, /** @type {"hits" | "runs" | "others"} */ key) =>
    format.sum(jobs, (job) => job[key]);
  return (
    commits.length > 0 &&
    ui.card(
      `Totals by ${pointName(hunt)}`,
      "This hunt's own runs, under any stress, in the order tried",
      ui.table(commits, [
        [
          "Commit",
          ({ first }) => h("div", "facts", point(first), isAnswer(hunt, first) && ui.badge("the answer", "good")),
        ],
        [
          "Hits",
          ({ jobs }) =>
            result({
              status: jobs.some(({ status }) => status === "ran") ? "ran" : (jobs.at(-1)?.status ?? "ran"),
              message: null,
              hits: total(jobs, "hits"),
              runs: total(jobs, "runs"),
              others: total(jobs, "others"),
            }),
        ],
        ["Jobs", ({ jobs }) => jobs.length, "number"],
        [
          "Machine time",
          ({ jobs }) => format.duration(format.sum(jobs, (job) => job.setup_seconds + job.run_seconds)),
          "number",
        ],
      ]),
    )
  );
}

/** @param {Pick<Observation, "status" | "message" | "hits" | "runs" | "others">} observation */
function result({ status, message, hits, runs, others }) {
  if (status !== "ran") return h("span", { title: message }, ui.badge(status));
  if (!runs) return h("span", "sub", "built only");
  return [
    h(hits ? "b" : "span", hits ? "hit" : "", `${format.number(hits)} of ${format.number(runs)}`),
    others > 0 && h("span", "sub", ` and ${format.count(others, "other failure")}`),
  ];
}

/** @param {Observation[]} observations @param {URLSearchParams} query */
function jobsCard(observations, query) {
  const shown = (query.has("jobs") ? observations : observations.slice(-LATEST_JOBS)).toReversed();
  const untestable = observations.findLast(({ status, message }) => status === "untestable" && message);
  return ui.card(
    "Finished jobs",
    shown.length < observations.length && ui.link(here({ jobs: "all" }), `Show all ${observations.length}`),
    shown.length === 0
      ? ui.note("Nothing has run yet. ", ui.link("/workers", "See the workers and the queue"), ".")
      : ui.table(shown, [
          ["Phase", ({ phase }) => phase],
          ["Commit", (job) => h("div", "facts", point(job))],
          [
            "Stress",
            ({ scenario, stress }) => (stress.length ? h("span", { title: scenario }, ui.chips(stress)) : ui.nothing()),
            "optional",
          ],
          ["Hits", result],
          [
            "Setup",
            ({ setup_seconds: seconds, built }) => [built && h("span", "sub", "built, "), format.duration(seconds)],
            "number optional",
          ],
          ["Running", ({ run_seconds: seconds }) => format.duration(seconds), "number"],
          ["Worker", ({ worker }) => worker, "optional"],
        ]),
    untestable &&
      h(
        "details",
        {},
        h("summary", {}, "Why ", ui.commit(untestable.commit), " is untestable"),
        ui.log(untestable.message ?? ""),
      ),
  );
}

/** @param {string} heading @param {NonNullable<Hunt["other_failures"]>} others @param {boolean} stillFails */
function failuresCard(heading, others, stillFails) {
  const rows = others
    .filter((other) => other.still_fails === stillFails)
    .map(({ cluster, signature, failures }) => ui.counted(ui.clusterLink(cluster, signature), failures));
  return rows.length > 0 && ui.card(heading, null, ui.list(rows));
}

/**
 * What qualifies the answer comes before it. The title may have said it already.
 * @param {Hunt} hunt
 */
function remarks(hunt) {
  const { note, warning } = hunt;
  return [note, warning && !note?.includes(warning) && warning].map(
    (text) => text && !title(hunt).includes(text) && h("p", { class: "warning", role: "note" }, format.sentence(text)),
  );
}

/** @param {Hunt} hunt */
function findings(hunt) {
  const { command, workarounds = [], other_failures: others = [] } = hunt;
  return [
    command && ui.card("Make it fail", `On ${hunt.platform}`, ...ui.causes(hunt), ui.commandBox(command)),
    workarounds.length > 0 && ui.card("It goes away with", null, ui.list(workarounds.map(ui.chips))),
    failuresCard("How the test still fails", others, true),
    failuresCard("Other failures that it met", others, false),
  ];
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function huntPage({ id, query, admin }) {
  /** @type {[Hunt, Observation[]]} */
  const [hunt, observations] = await Promise.all([get(`/hunts/${id}`), observationsOf(id)]);
  return {
    title: title(hunt),
    refreshMs: hunt.state === "running" ? RUNNING_REFRESH_MS : ENDED_REFRESH_MS,
    content: [
      ui.heading(
        h("span", { "aria-live": "polite" }, title(hunt)),
        [
          outcome(hunt),
          [
            hunt.night
              ? ui.link(address("/nightly", { project: hunt.project, night: hunt.night }), `Night ${hunt.night}`)
              : hunt.origin === "nightly"
                ? "Nightly"
                : GOALS[hunt.goal],
            hunt.cell_scenario,
            hunt.project,
            hunt.test,
            hunt.platform + (hunt.emulated ? " (emulated)" : ""),
          ].map((fact) => fact && h("span", {}, fact)),
          ui.time(hunt.created_at),
        ],
        admin && controls(hunt),
      ),
      h("p", "subject", hunt.cluster && ui.clusterLink(hunt.cluster, h("span", "signature", hunt.signature))),
      h("div", {}, remarks(hunt)),
      stats(hunt),
      h("div", {}, proofCard(hunt)),
      h("div", {}, (hunt.goal === "culprit" || hunt.goal === "fix") && beliefCard(hunt), submoduleCard(hunt)),
      h("div", {}, findings(hunt)),
      h("div", {}, companionsCard(hunt, admin), commitsCard(hunt, observations)),
      jobsCard(observations, query),
    ],
  };
}
