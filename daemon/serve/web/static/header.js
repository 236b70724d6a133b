import { action } from "./actions.js";
import { address, ApiError, call } from "./api.js";
import { h } from "./dom.js";
import { go } from "./navigation.js";
import { options } from "./parameters.js";
import { signInLink } from "./widgets.js";

/** @typedef {import("../types.js").Reply<"/api/v1/session"> & {projects: string[]}} Identity */

/** @type {[string, string][]} */
const SECTIONS = [
  ["/", "Clusters"],
  ["/cost", "Cost"],
  ["/hunts", "Hunts"],
  ["/tests", "Tests"],
  ["/nightly", "Nightly"],
  ["/workers", "Workers"],
  ["/lookup", "Look up a log"],
];

function currentSection() {
  return SECTIONS.findLast(([path]) => location.pathname.startsWith(path))?.[0] ?? "/";
}

/** @param {string[]} projects @param {string | null} chosen */
function projectMenu(projects, chosen) {
  return h(
    "select",
    {
      "aria-label": "Project",
      onchange: (/** @type {{target: HTMLSelectElement}} */ { target }) =>
        go(address(currentSection(), { project: target.value })),
    },
    options([["", "All projects"]], chosen),
    options(
      projects.map((name) => [name, name]),
      chosen,
    ),
  );
}

async function signOut() {
  await call("DELETE", "/session").catch((problem) => {
    if (!(problem instanceof ApiError && problem.status === 401)) throw problem;
  });
  location.assign("/");
}

/** @param {Identity | undefined} identity */
export function header(identity) {
  const project = new URLSearchParams(location.search).get("project");
  const brand = h("a", { class: "brand", href: "/" }, h("img", { src: "/static/icon.svg", alt: "" }), "heisen");
  return h(
    "div",
    "bar",
    brand,
    identity && [
      h(
        "nav",
        { "aria-label": "Sections" },
        SECTIONS.map(([path, name]) =>
          h("a", { href: address(path, { project }), "aria-current": path === currentSection() }, name),
        ),
      ),
      h(
        "div",
        "actions",
        identity.projects.length > 1 && projectMenu(identity.projects, project),
        identity.signed_in ? action("Sign out", signOut, "plain") : signInLink(),
      ),
    ],
  );
}
