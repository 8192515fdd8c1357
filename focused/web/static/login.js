// Asks for the token, and then goes on to the view that the address names.

import { el, fill } from "./dom.js";
import { followLanguage, t } from "./i18n.js";

const box = el("input", { type: "password", autocomplete: "current-password", required: "" });

/** A right token sets the cookie. The address has to change, or the browser would not load it again. */
async function enter(token) {
  const { ok } = await fetch(`api/topic?${new URLSearchParams({ token })}`);
  if (ok) location.replace(`${location.pathname}?${Date.now()}${location.hash}`);
  return ok;
}

function draw() {
  const problem = el("p.error", { role: "alert", hidden: "" });

  async function submit(event) {
    event.preventDefault();
    const entered = await enter(box.value.trim()).catch(() => null);
    problem.hidden = Boolean(entered);
    fill(problem, t(entered === null ? "The server does not answer." : "That is not the token."));
  }

  box.setAttribute("aria-label", t("Token"));
  fill(
    document.querySelector("main"),
    el(
      "form.view",
      { submit },
      el("h1", t("This collection needs a token")),
      el("p", t("Ask whoever runs it. It is also in the address that focused serve printed.")),
      el("div.bar", box, el("button.primary", t("Go on"))),
      problem,
    ),
  );
  box.focus();
}

// A link from another site comes without the cookie, though the browser may have one.
if (!(await enter("").catch(() => false))) followLanguage(draw);
