// What the forms share: labelled fields, marked mistakes, one request for a double click, and care for typed text.

import { el } from "./dom.js";
import { t } from "./i18n.js";

export const field = (label, control, hint) => el("div", el("label", t(label), control), hint && el("small", t(hint)));

export const list = (name, rows) => el("textarea", { name, rows, wrap: "off", spellcheck: "false", autocapitalize: "off" });

const RECORD_KINDS = { product: "Products", job: "Jobs", event: "Events", recipe: "Recipes", article: "Articles" };

/** The field for the option `records`. It suggests the common kinds, and takes any other. */
export function recordsField() {
  const kinds = Object.entries(RECORD_KINDS).map(([value, label]) => el("option", { value }, t(label)));
  const box = el("input", { name: "records", list: "record-kinds", autocapitalize: "off", spellcheck: "false", autocomplete: "off" });
  const hint = "Optional. Makes a table of the pages: product, job, event, recipe, article or another schema.org type.";
  const whole = field("Kind of record", box, hint);
  whole.append(el("datalist", { id: "record-kinds" }, kinds));
  return whole;
}

/** Shows an error beside the field that it is about, or else in `elsewhere`. With no error, it clears the last. */
export function markMistake(form, error, elsewhere) {
  for (const old of form.querySelectorAll("#mistake")) old.remove();
  for (const old of form.querySelectorAll("[aria-invalid]")) old.removeAttribute("aria-invalid");
  if (!error) return;
  const message = el("p.error", { id: "mistake", role: "alert" }, error.message);
  const control = form.querySelector(`[name="${CSS.escape(error.field ?? "")}"]:enabled`);
  if (!control) return elsewhere.append(message);
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-errormessage", "mistake");
  control.closest("label").after(message);
  control.focus();
}

/** Wraps a listener so that it runs once for a double click, and not again while its last call is under way. */
export function singly(listener) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy || event.detail > 1) return;
    busy = true;
    try {
      await listener(event);
    } finally {
      busy = false;
    }
  };
}

/** A form that shows its own mistakes, since the browser's would be in the browser's language. */
export function checkedForm(name, submit, ...children) {
  // The answer to a double click's first half may have come before its second.
  const click = (event) => event.detail > 1 && event.target.matches("button") && event.preventDefault();
  return el(name, { novalidate: "", submit: singly(submit), click }, children);
}

let guarded;

/** Until the view is left, asks before any way of leaving it while `hasChanges` is true. */
export function askBeforeLeaving(hasChanges, signal) {
  if (signal.aborted) return;
  const address = location.href;
  let agreed = false;
  const mayLeave = () => (agreed ||= !hasChanges() || confirm(t("Your changes are not saved. Leave without them?")));
  const on = (type, listener) => addEventListener(type, listener, { capture: true, signal });
  on("beforeunload", (event) => hasChanges() && event.preventDefault());
  on("click", (event) => {
    const target = event.target.closest?.("a[href^='#']");
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (target && target.href !== address && !opensElsewhere && !mayLeave()) event.preventDefault();
  });
  guarded = { address, mayLeave, signal };
}

// The back button can't be stopped, so a refusal puts the address back. This listens before main.js, which imports it.
addEventListener("hashchange", (event) => {
  if (!guarded || guarded.signal.aborted || guarded.mayLeave()) return;
  event.stopImmediatePropagation();
  history.pushState(null, "", guarded.address);
});

const typedControls = () => document.querySelectorAll("main :is(input, textarea, select)[name]:not([type=file], [type=hidden])");

/** Notes what is typed in the view, and gives a function that puts it into the same view drawn anew. */
export function keepTyped() {
  const typed = new Map([...typedControls()].map(({ name, value, checked }) => [name, { value, checked }]));
  const open = [...document.querySelectorAll("main details")].map((details) => details.open);
  return () => {
    for (const control of typedControls()) Object.assign(control, typed.get(control.name));
    document.querySelectorAll("main details").forEach((details, number) => (details.open = open[number] ?? details.open));
  };
}
