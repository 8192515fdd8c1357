// Edits a topic's keywords, seeds, scope and schedule, and deletes it.

import { get, post } from "./api.js";
import { el, fill } from "./dom.js";
import { field, list, markMistake } from "./forms.js";
import { t } from "./i18n.js";
import { go } from "./links.js";

const LISTS = ["allowed_domains", "denied_domains", "allowed_urls", "denied_urls", "engines"];
const NUMBERS = ["max_depth", "refresh_pages"];
const TEXTS = ["languages", "schedule", "max_disk", "webhook"];
const SETTINGS = ["USER_AGENT", "DOWNLOAD_DELAY"];

export async function settings(root, params, signal, topic) {
  let stored = await get("settings", {}, signal);
  const outcome = el("div.stack", { role: "status" });
  const form = el("form.stack", { submit, input: () => fill(outcome) }, inputs(), outcome);
  form.append(el("div.buttons", el("button.primary", t("Save"))));
  let untouched;

  function show() {
    const { options } = stored;
    const values = { keywords: stored.keywords, seeds: stored.seeds, ...options, ...upperCase(options.settings) };
    for (const control of form.querySelectorAll("[name]")) {
      const value = values[control.name] ?? "";
      if (control.type === "checkbox") control.checked = value === true;
      else control.value = Array.isArray(value) ? value.join(control.rows ? "\n" : ", ") : value;
    }
    untouched = optionsIn(form, options);
  }

  async function submit(event) {
    event.preventDefault();
    markMistake(form, null);
    const { keywords, seeds } = Object.fromEntries(new FormData(form));
    // Only what was edited is sent, so that the rest stays as it is written.
    const edited = ([name, value]) => JSON.stringify(value) !== JSON.stringify(untouched[name]);
    const options = Object.fromEntries(Object.entries(optionsIn(form, stored.options)).filter(edited));
    try {
      stored = await post("settings", { keywords, seeds, options });
      show();
      const saved = el("p.saved", t("Saved. A crawl that is running takes this up when you pause and resume it."));
      fill(outcome, saved, stored.notices.map((notice) => el("p.note", notice)));
    } catch (error) {
      markMistake(form, error, outcome);
    }
  }

  show();
  root.append(el("h1", t("Settings of {name}", topic)), form, deletion(topic));
}

const upperCase = (table = {}) => Object.fromEntries(Object.entries(table).map(([name, value]) => [name.toUpperCase(), value]));
const asNumber = (text) => (/^\d+(\.\d+)?$/.test(text) && !/\.\d{3}$/.test(text) ? Number(text) : text);

/** Null takes an option out. */
function optionsIn(form, before) {
  const text = (name) => form.elements[name].value.trim();
  const lines = (name) => text(name).split("\n").map((line) => line.trim()).filter(Boolean);
  const table = { ...upperCase(before.settings), ...Object.fromEntries(SETTINGS.map((name) => [name, asNumber(text(name))])) };
  const set = Object.entries(table).filter(([, value]) => value !== "");
  return Object.fromEntries([
    ...LISTS.map((name) => [name, text(name) ? lines(name) : null]),
    ...NUMBERS.map((name) => [name, text(name) ? asNumber(text(name)) : null]),
    ...TEXTS.map((name) => [name, text(name) || null]),
    ["same_site", form.elements.same_site.checked || null],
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
      field("Schedule", input("schedule"), "How often to refresh: 6h, daily, or a crontab line."),
      field("Pages for each refresh", input("refresh_pages", { inputmode: "numeric", placeholder: "1000" })),
    ),
    pair(
      field("Disk budget", input("max_disk", { placeholder: "20GB" }), "Past it, the oldest dropped pages lose their bodies."),
      field("Webhook", input("webhook"), "It is told of new items and of failures."),
    ),
    pair(
      field("User agent", input("USER_AGENT"), "Add a way to reach you."),
      field("Seconds between requests to a host", input("DOWNLOAD_DELAY", { type: "number", min: 0, step: "any", placeholder: "1" })),
    ),
  ];
}

function deletion({ name }) {
  async function submit(event) {
    event.preventDefault();
    try {
      await post("delete", Object.fromEntries(new FormData(form)));
      go("topics", { topic: "" });
    } catch (error) {
      markMistake(form, error, form);
    }
  }

  const form = el(
    "form.stack",
    { submit },
    el("p", t("This deletes the samples, the verdicts and every stored page of {name}. It can't be undone.", { name })),
    field("Type its name to confirm", el("input", { name: "confirm", required: "", autocomplete: "off", autocapitalize: "off" })),
    el("div.buttons", el("button.off", t("Delete for good"))),
  );
  return el("details.card", el("summary", t("Delete this topic")), form);
}
