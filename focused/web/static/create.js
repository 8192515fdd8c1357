// The form that creates a topic.

import { post } from "./api.js";
import { chosen, created } from "./created.js";
import { el, fill } from "./dom.js";
import { checkedForm, field, list, markMistake, recordsField } from "./forms.js";
import { t } from "./i18n.js";
import { route } from "./links.js";

const LARGEST_FILE_MB = 10;
const STORED_DRAFT = "new topic";
// These outlive the view, so that a look at another one, or a switch of language, loses nothing.
let draft = storedDraft();
let pending;
let preview;
let mistake;
let finished;
let lastMade;
let onChange = () => {};

/** The typed text also outlives a reload. A browser may forbid that, and keeps no files. */
function storedDraft() {
  const values = new FormData();
  try {
    for (const [name, value] of JSON.parse(sessionStorage.getItem(STORED_DRAFT)) ?? []) values.set(name, value);
  } catch {
    // The form starts empty.
  }
  return values;
}

function keep(values) {
  draft = values;
  try {
    sessionStorage.setItem(STORED_DRAFT, JSON.stringify([...values].filter(([, value]) => typeof value === "string")));
  } catch {
    // It lasts until the page is closed.
  }
}

const hasFile = () => Boolean(draft.get("table")?.name || draft.get("bookmarks")?.name);
const needsTerms = () => Boolean(draft.get("about")?.trim()) && !draft.has("terms");
/** What a file chooses, and what a sentence comes to, has to be shown before anything is fetched. */
const isUnseen = () => !preview && (hasFile() || needsTerms());

async function send() {
  const dry_run = isUnseen();
  [pending, mistake] = [dry_run ? "Reading what you gave" : "Fetching samples and training", null];
  onChange();
  try {
    const answer = await post("new", { ...(await request(draft)), dry_run, needs_start: true }, { topic: "" });
    if (dry_run && needsTerms() && answer.terms) {
      draft.set("terms", answer.terms);
      draft.set("queries", answer.queries.join("\n"));
    }
    [preview, finished] = dry_run ? [answer, null] : [null, { ...answer, name: answer.topic }];
    keep(dry_run ? draft : new FormData());
  } catch (error) {
    mistake = error;
  }
  pending = null;
  onChange();
}

/** Moves to the new topic's own address, so that the back button leads to that topic and "New topic" to the form. */
function showMade() {
  [lastMade, finished] = [finished, null];
  location.replace(route("new", { topic: lastMade.name, made: 1 }));
}

export function create(root, params, signal) {
  if (params.made) return created(root, lastMade, signal);
  if (finished) return showMade();
  const [outcome, submitter] = [el("div.stack", { role: "status" }), el("button.primary")];
  const fields = el("fieldset.stack", inputs(), outcome, el("div.buttons", submitter));
  const form = checkedForm("form", submit, fields);
  form.addEventListener("input", edited);
  const derived = form.querySelector(".derived");

  function edited({ target }) {
    if (["about", "language"].includes(target.name)) derived.disabled = true;
    if (!derived.contains(target)) preview = null;
    mistake = null;
    keep(new FormData(form));
    draw();
  }

  function submit() {
    keep(new FormData(form));
    send();
  }

  function draw() {
    fields.disabled = Boolean(pending);
    derived.disabled = derived.hidden = !draft.has("terms");
    fill(submitter, t(!isUnseen() ? "Create the topic" : hasFile() ? "Show what is chosen" : "Show its terms"));
    fill(outcome, pending ? el("p", el("span.badge.live", t(pending))) : preview && chosen(preview));
    markMistake(form, mistake, outcome);
  }

  onChange = () => {
    if (signal.aborted) return;
    if (finished) return showMade();
    restore(form);
    draw();
    if (!mistake) submitter.scrollIntoView({ block: "nearest" });
  };
  root.append(
    el("h1", t("New topic")),
    el("p.note", t("Give a name and whatever you have. Any one kind of example is enough, and they combine.")),
    form,
  );
  restore(form);
  draw();
}

function inputs() {
  const file = (name, accept) => el("input", { type: "file", name, accept });
  return [
    field(
      "What is it about?",
      el("textarea", { name: "about", rows: 2, maxlength: 2000 }),
      "One sentence, such as: solid-state battery research and makers, not phone reviews.",
    ),
    field(
      "Its language",
      el("input", { name: "language", maxlength: 20, spellcheck: "false", autocapitalize: "off" }),
      "Optional. A code such as de or ja, if the sentence is read as the wrong language.",
    ),
    el(
      "fieldset.pair.derived",
      field("Its terms", list("terms", 8), "Edit them as you like. A negative weight counts against the topic."),
      field("Search queries", list("queries", 8), "Optional. A search engine is asked these first, one a line."),
    ),
    field("Name", el("input", { name: "name", required: "", maxlength: 60, autocapitalize: "off" })),
    el(
      "div.pair",
      field("Pages like it", list("like", 4), "URLs, one a line. Five or more work best."),
      field("Pages unlike it", list("unlike", 4), "Optional. Near misses teach the most."),
    ),
    field("Keywords", el("textarea", { name: "keywords", rows: 2 }), "Words or phrases, with commas between them."),
    el(
      "div.pair",
      field("Seeds", list("seeds", 3), "Where the crawl starts. With none, it starts from the pages like it."),
      field("A schema.org type", el("input", { name: "schema" }), "To collect pages with such data, as in Recipe."),
    ),
    el(
      "div.pair",
      recordsField(),
      field(
        "Contact address",
        el("input", { name: "contact", inputmode: "email", spellcheck: "false", autocapitalize: "off" }),
        "Optional. It goes to every site, for all your topics, and Wikipedia asks for one. Empty keeps any that you gave before.",
      ),
    ),
    field(
      "A search engine",
      el("input", { name: "engine", spellcheck: "false", autocapitalize: "off" }),
      "Optional. It finds start URLs, as in mediawiki:https://en.wikipedia.org or searxng:http://localhost:8888.",
    ),
    el(
      "div.pair",
      field("Exported bookmarks", file("bookmarks", ".html,.htm"), "The HTML file that a browser exports."),
      field("Bookmark folder", el("input", { name: "folder" }), "The one that holds the pages on the topic."),
    ),
    field(
      "A table or a list",
      file("table"),
      "CSV, TSV, xlsx or JSON Lines, with URLs or texts and a label. Or keywords, in a sheet or a .txt file.",
    ),
  ];
}

function restore(form) {
  for (const [name, value] of draft) {
    if (!form.elements[name]) continue;
    if (typeof value === "string") form.elements[name].value = value;
    else if (value.name) {
      const carrier = new DataTransfer();
      carrier.items.add(value);
      form.elements[name].files = carrier.files;
    }
  }
}

async function request(values) {
  const body = Object.fromEntries(values);
  // The server reads the lines as it does a file's, and names them by their numbers.
  for (const name of ["like", "unlike", "seeds"]) body[name] = body[name].split("\n");
  for (const name of ["table", "bookmarks"]) body[name] = body[name]?.name ? await encoded(body[name], name) : null;
  return body;
}

function encoded(file, field) {
  const mistaken = (message) => Object.assign(new Error(message), { field });
  const { name, size } = file;
  if (size > LARGEST_FILE_MB * 2 ** 20) {
    throw mistaken(t("{name} is larger than the limit of {n} MB.", { name, n: LARGEST_FILE_MB }));
  }
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name, base64: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(mistaken(t("{name} can't be read; choose it again.", { name })));
    reader.readAsDataURL(file);
  });
}
