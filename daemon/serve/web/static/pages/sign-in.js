import { explain, field, form } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { recallPage, rememberPage } from "../navigation.js";
import { commandBox, note } from "../widgets.js";

/**
 * Loads the pages afresh, so that nothing of another session stays.
 * @param {string} credential
 */
async function signIn(credential) {
  if (!/^[\x21-\x7e]+$/.test(credential)) throw new Error("that is not a token");
  await call("POST", "/session", {}, { headers: { Authorization: `Bearer ${credential}` } });
  const wanted = recallPage();
  if (location.pathname === "/sign-in") location.replace(wanted);
  else location.reload();
}

/**
 * Shown in place of any page that needs a session.
 * @returns {Promise<import("../../types.js").View>}
 */
export async function signInPage() {
  const code = location.pathname === "/sign-in" ? location.hash.slice(1) : "";
  if (location.pathname !== "/sign-in") rememberPage();
  if (code) history.replaceState(null, "", "/sign-in");
  const refusal = code && (await signIn(code).then(() => "", explain));
  if (code && !refusal) return { title: "Signing in", content: [] };
  return {
    title: "Sign in",
    content: [
      h(
        "div",
        "card narrow",
        h("h1", {}, "Sign in"),
        refusal && h("p", { role: "alert" }, refusal),
        note("This command prints a link that signs you in:"),
        commandBox("heisen sign-in"),
        form(
          field(
            "Or paste a link, or a token with the role read or admin",
            h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" }),
          ),
          h("button", "primary", "Sign in"),
          ({ token = "" }) => signIn(token.replace(/^.*#/, "")),
        ),
      ),
    ],
  };
}
