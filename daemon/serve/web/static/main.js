// Draws the page that the address names, and keeps it fresh.

import { explain } from "./actions.js";
import { ApiError, get } from "./api.js";
import { nodes, part, patch } from "./dom.js";
import { header } from "./header.js";
import { onKey } from "./keys.js";
import { go } from "./navigation.js";
import { clusterPage } from "./pages/cluster.js";
import { clustersPage } from "./pages/clusters.js";
import { costPage } from "./pages/cost.js";
import { huntPage } from "./pages/hunt.js";
import { huntsPage } from "./pages/hunts.js";
import { lookupPage } from "./pages/lookup.js";
import { nightlyPage } from "./pages/nightly.js";
import { signInPage } from "./pages/sign-in.js";
import { testsPage } from "./pages/tests.js";
import { workersPage } from "./pages/workers.js";
import { empty, link } from "./widgets.js";

/** @import {Reply, View, Visit} from "../types.js" */
/** @import {Identity} from "./header.js" */

/**
 * By the start of the path, as daemon/serve/web/pages.c serves them.
 * @type {Record<string, (visit: Visit) => View | Promise<View>>}
 */
const PAGES = {
  "/": clustersPage,
  "/clusters/": clusterPage,
  "/cost": costPage,
  "/hunts": huntsPage,
  "/hunts/": huntPage,
  "/tests": testsPage,
  "/nightly": nightlyPage,
  "/workers": workersPage,
  "/lookup": lookupPage,
};
const RETRY_MS = 3000;

/** @type {Identity | undefined} */
let identity;
/** @type {string | undefined} */
let shownPage;
let live = false;
let latestDraw = 0;
let refreshTimer = 0;

/** @returns {Promise<Identity>} */
async function identify() {
  /** @type {[Reply<"/api/v1/session">, Reply<"/api/v1/projects">]} */
  const [session, { projects }] = await Promise.all([get("/session"), get("/projects")]);
  return { ...session, projects: projects.map(({ name }) => name) };
}

/** @returns {Promise<View>} */
async function load() {
  const path = location.pathname.replace(/(\/|%20)+$/, "").replace(/^(\/clusters)?$/, "/");
  if (path !== location.pathname) history.replaceState(history.state, "", path + location.search + location.hash);
  if (path === "/sign-in") {
    identity = undefined;
    return signInPage();
  }
  const [, start = "", id = ""] = /^(\/[^/]*\/?)(?:%20)*([^/]*)$/.exec(path) ?? [];
  const query = new URLSearchParams(location.search);
  identity ??= await identify();
  const page = PAGES[start];
  if (!page) throw new ApiError(404, "there is no such page");
  return page({ id, query, project: query.get("project"), admin: identity.role === "admin" });
}

/** @param {unknown} problem @returns {View | Promise<View>} */
function viewOfProblem(problem) {
  const status = problem instanceof ApiError ? problem.status : null;
  if (status === 401) {
    identity = undefined;
    return signInPage();
  }
  const title = status === 404 ? "Not found" : "This page could not be shown";
  return { title, content: [empty(title, [explain(problem), ". ", link("/", "Go to the clusters")])] };
}

/** @param {View} view */
function show({ title, content }) {
  const main = part("main");
  document.title = `${title} · heisen`;
  patch(part("header"), nodes(header(identity)));
  const page = `${location.pathname} ${new URLSearchParams(location.search).get("name")}`;
  if (shownPage === page) {
    patch(main, nodes(...content));
    return;
  }
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  part("#toast").replaceChildren();
  main.replaceChildren(...nodes(...content));
  if (shownPage) main.focus({ preventScroll: true });
  /** @type {HTMLElement | null} */ (main.querySelector("[autofocus]"))?.focus();
  scrollTo(0, history.state?.scrollY ?? 0);
  shownPage = page;
}

async function draw() {
  const thisDraw = ++latestDraw;
  clearTimeout(refreshTimer);
  part("main").ariaBusy = "true";
  // While the daemon is away, what was on the page stays.
  const view = await load().catch((problem) =>
    problem instanceof ApiError && (problem.status === 0 || problem.status > 500) ? null : viewOfProblem(problem),
  );
  if (thisDraw !== latestDraw) return;
  part("main").ariaBusy = null;
  part("#offline").hidden = view !== null;
  if (view) show(view);
  const pauseMs = view ? view.refreshMs : RETRY_MS;
  live = Boolean(pauseMs);
  if (live) refreshTimer = setTimeout(drawIfWatched, pauseMs);
}

/** A control that has the focus keeps what was typed into it, which would contradict the address that came back. */
function drawAfterBack() {
  if (document.activeElement instanceof HTMLElement && document.activeElement.matches("input, select"))
    document.activeElement.blur();
  draw();
}

function drawIfWatched() {
  if (live && !document.hidden) draw();
}

/** @param {MouseEvent} event */
function followLink(event) {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (!anchor?.getAttribute("href")?.startsWith("/") || modified) return;
  event.preventDefault();
  go(anchor.href);
}

addEventListener("click", followLink);
addEventListener("keydown", onKey);
addEventListener("popstate", drawAfterBack);
addEventListener("heisen-changed", draw);
addEventListener("visibilitychange", drawIfWatched);
draw();
