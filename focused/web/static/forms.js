// What the forms share: labelled fields, marked mistakes, and typed text that outlasts a redraw.

import { el } from "./dom.js";
import { t } from "./i18n.js";

export const field = (label, control, hint) => el("div", el("label", t(label), control), hint && el("small", t(hint)));

export const list = (name, rows) => el("textarea", { name, rows, wrap: "off", spellcheck: "false", autocapitalize: "off" });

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
