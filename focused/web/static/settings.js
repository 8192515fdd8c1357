// Edits a topic's keywords, seeds, scope and schedule, and deletes it.

import { get, post } from "./api.js";
import { el, fill } from "./dom.js";
import { askBeforeLeaving, checkedForm, field, list, markMistake, recordsField } from "./forms.js";
import { t } from "./i18n.js";
import { nextRefresh } from "./jobs.js";
import { go } from "./links.js";
import { lastSave, rememberSave, saveReport } from "./saving.js";
import { forgetSheets } from "./sheet.js";

const LISTS = ["allowed_domains", "denied_domains", "allowed_urls", "denied_urls", "engines"];
const NUMBERS = ["max_depth", "refresh_pages"];
const TEXTS = ["languages", "schedule", "max_disk", "webhook", "records"];

export async function settings(root, params, signal, topic) {
  const outcome = el("div.stack", { role: "status" });
  // What the edit began from. As a control, it stays with the typed text when a change of language redraws the form.
  const before = el("input", { name: "before", hidden: "" });
  const form = checkedForm("form.stack", submit, inputs());
  form.addEventListener("input", () => fill(outcome));
  const controls = [...form.querySelectorAll("[name]")];
  form.append(el("div.buttons", el("button.primary", t("Save"))), outcome, before);
  const opened = () => JSON.parse(before.value);
  const typed = () => Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));

  /** The value that each control has when it shows these settings. */
  function valuesOf({ options, ...texts }) {
    const values = { ...texts, ...options, ...upperCase(options.settings) };
    const asShown = (control) => valueOf(put(control.cloneNode(), values[control.name] ?? ""));
    return Object.fromEntries(controls.map((control) => [control.name, asShown(control)]));
  }

  function show(stored, where = controls) {
    before.value = JSON.stringify({ ...textsIn(stored), options: stored.options });
    const values = valuesOf(stored);
    for (const control of where) put(control, values[control.name]);
  }

  /** Keeps what was typed, with the stored value beside it where that has changed too. The rest is brought up to date. */
  function showBoth(stored, began) {
    const now = valuesOf(stored);
    const edited = controls.filter((control) => valueOf(control) !== began[control.name]);
    show(stored, controls.filter((control) => !edited.includes(control)));
    const clashing = edited.filter((control) => ![began[control.name], valueOf(control)].includes(now[control.name]));
    for (const control of clashing) control.closest("label").after(conflict(control, now[control.name]));
    clashing[0]?.focus();
  }

  /** Says what a save changed, by the labels of the fields that differ. */
  function tell(save) {
    const [from, to] = [valuesOf(save.from), valuesOf(save.to)];
    const labels = controls.filter(({ name }) => from[name] !== to[name]).map((control) => control.closest("label").textContent);
    fill(outcome, labels.length ? saveReport(save, labels, (edit) => send(edit, true), signal) : el("p.saved", t("Nothing has changed.")));
    return labels.length > 0;
  }

  async function send(edit, isUndo) {
    markMistake(form, null);
    fill(outcome);
    for (const old of form.querySelectorAll(".conflict")) old.remove();
    const from = opened();
    try {
      const { items, crawled } = await get("job", {});
      const to = await post("settings", { ...edit, before: from });
      show(to);
      const save = { from, to, edit, items, crawled, isUndo };
      if (tell(save)) rememberSave(topic, save);
      outcome.scrollIntoView({ block: "center" });
    } catch (error) {
      markMistake(form, error, outcome);
      if (error.stored) showBoth(error.stored, valuesOf(from));
    }
  }

  /** Sends only what was edited, so that the rest stays as it is written. */
  function submit() {
    const began = valuesOf(opened());
    const options = changed(optionsIn(typed(), opened().options), optionsIn(began, opened().options));
    return send({ ...changed(textsIn(typed()), textsIn(began)), options });
  }

  const [stored, job] = await Promise.all([get("settings", {}, signal), get("job", {}, signal)]);
  show(stored);
  const save = lastSave(topic, stored);
  if (save) tell(save);
  else if (nextRefresh(job)) fill(outcome, el("p.next", t("Schedule: {next}.", { next: nextRefresh(job) })));
  askBeforeLeaving(() => Object.keys(changed(typed(), valuesOf(opened()))).length > 0, signal);
  root.append(el("h1", t("Settings of {name}", topic)), form, deletion(topic, () => show(opened())));
}

const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value);

function put(control, value) {
  if (control.type === "checkbox") control.checked = value === true;
  else control.value = Array.isArray(value) ? value.join(control.rows ? "\n" : ", ") : value;
  return control;
}

/** Shows the stored value of a control, and offers to take it. */
function conflict(control, stored) {
  function take() {
    put(control, stored).focus();
    card.remove();
  }

  const card = el(
    "div.conflict.card.stack",
    el("p.error", t("It now has this. Save again to replace it with what you typed.")),
    el("pre", String(stored) || t("(nothing)")),
    el("div.buttons", el("button", { type: "button", click: take }, t("Use this instead"))),
  );
  return card;
}

const changed = (now, then) =>
  Object.fromEntries(Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(then[name])));
const textsIn = ({ keywords, seeds, contact }) => ({ keywords, seeds, contact });
const upperCase = (table = {}) => Object.fromEntries(Object.entries(table).map(([name, value]) => [name.toUpperCase(), value]));
const asNumber = (text) => (/^\d+(\.\d+)?$/.test(text) && !/\.\d{3}$/.test(text) ? Number(text) : text);

/** Null takes an option out. */
function optionsIn(values, before) {
  const text = (name) => values[name].trim();
  const lines = (name) => text(name).split("\n").map((line) => line.trim()).filter(Boolean);
  const table = { ...upperCase(before.settings), USER_AGENT: text("USER_AGENT"), DOWNLOAD_DELAY: asNumber(text("DOWNLOAD_DELAY")) };
  const set = Object.entries(table).filter(([, value]) => value !== "");
  return Object.fromEntries([
    ...LISTS.map((name) => [name, text(name) ? lines(name) : null]),
    ...NUMBERS.map((name) => [name, text(name) ? asNumber(text(name)) : null]),
    ...TEXTS.map((name) => [name, text(name) || null]),
    ["same_site", values.same_site || null],
    ["settings", set.length ? Object.fromEntries(set) : null],
  ]);
}

function inputs() {
  const input = (name, more) => el("input", { name, autocapitalize: "off", spellcheck: "false", ...more });
  const pair = (...fields) => el("div.pair", fields);
  return [
    pair(
      field("Keywords", list("keywords", 8), "One a line. A negative weight, as in phone: -1, counts against the topic."),
      field("Seeds", list("seeds", 8), "Start URLs, one a line."),
    ),
    field("Search engines", list("engines", 1), "They find more pages when the crawl runs dry."),
    recordsField(),
    el("h2", t("Scope")),
    el("label.tick", input("same_site", { type: "checkbox" }), t("Stay on the seeds' sites")),
    pair(field("Only these domains", list("allowed_domains", 2)), field("Never these domains", list("denied_domains", 2))),
    pair(
      field("Only URLs that match", list("allowed_urls", 2), "Regular expressions, one a line."),
      field("Never URLs that match", list("denied_urls", 2), "Regular expressions, one a line."),
    ),
    pair(
      field("Languages", input("languages", { placeholder: "zh, en" }), "Two-letter codes."),
      field("Greatest depth, in links from a seed", input("max_depth", { inputmode: "numeric" })),
    ),
    el("h2", t("Keeping it fresh")),
    pair(
      field("Schedule", input("schedule"), "How often to refresh: 6 hours, daily, monday, or a crontab line."),
      field("Pages for each refresh", input("refresh_pages", { inputmode: "numeric", placeholder: "1000" })),
    ),
    pair(
      field("Disk budget", input("max_disk", { placeholder: "20GB" }), "Past it, the oldest dropped pages lose their bodies."),
      field("Webhook", input("webhook"), "It is told of new items and of failures."),
    ),
    el("h2", t("Towards the sites")),
    field(
      "Contact address",
      input("contact", { inputmode: "email", placeholder: "you@example.org" }),
      "Your email address or web page. It goes to every site in the user agent, for all your topics. Wikipedia asks for one.",
    ),
    pair(
      field("User agent", input("USER_AGENT"), "One of your own is sent as it is, so add a way to reach you."),
      field("Seconds between requests to a host", input("DOWNLOAD_DELAY", { inputmode: "decimal", placeholder: "1" })),
    ),
  ];
}

function deletion({ name }, dropChanges) {
  async function submit() {
    try {
      await post("delete", Object.fromEntries(new FormData(form)));
      forgetSheets();
      dropChanges();
      go("topics", { topic: "" });
    } catch (error) {
      markMistake(form, error, form);
    }
  }

  const form = checkedForm(
    "form.stack",
    submit,
    el("p", t("This deletes the samples, the verdicts and every stored page of {name}. It can't be undone.", { name })),
    field("Type its name to confirm", el("input", { name: "confirm", required: "", autocomplete: "off", autocapitalize: "off" })),
    el("div.buttons", el("button.off", t("Delete for good"))),
  );
  return el("details.card", el("summary", t("Delete this topic")), form);
}
