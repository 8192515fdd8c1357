// The form that creates a topic.

import { post } from "./api.js";
import { chosen, created } from "./created.js";
import { el, fill } from "./dom.js";
import { t } from "./i18n.js";

const LARGEST_FILE_MB = 10;
// These outlive the view, so that a look at another one, or a switch of language, loses nothing.
let draft = new FormData();
let finished;

export function create(root, params, signal) {
  if (finished) {
    const click = () => {
      finished = null;
      create(fill(root), params, signal);
    };
    fill(root, created(finished), el("div.buttons", el("button", { click }, t("Create another topic"))));
    return;
  }
  const [outcome, submitter] = [el("div.stack", { role: "status" }), el("button.primary")];
  const fields = el("fieldset.stack", inputs(), outcome, el("div.buttons", submitter));
  const form = el("form", { submit, input: edited }, fields);
  let unseen;

  const derived = form.querySelector(".derived");

  /** What a file chooses, and what a sentence comes to, has to be shown before anything is fetched. */
  function edited(event) {
    if (event?.target.name === "about") derived.disabled = true;
    derived.hidden = derived.disabled;
    draft = new FormData(form);
    if (derived.contains(event?.target)) return;
    const hasFile = Boolean(draft.get("table").name || draft.get("bookmarks").name);
    unseen = hasFile || Boolean(draft.get("about").trim() && derived.disabled);
    fill(submitter, t(hasFile ? "Show what is chosen" : unseen ? "Show its terms" : "Create the topic"));
    fill(outcome);
  }

  function showTerms({ terms, queries }) {
    if (!terms || !derived.disabled) return;
    derived.disabled = derived.hidden = false;
    form.elements.terms.value = terms;
    form.elements.queries.value = queries.join("\n");
  }

  async function submit(event) {
    event.preventDefault();
    const values = new FormData(form);
    fields.disabled = true;
    fill(outcome, el("p", el("span.badge.live", t(unseen ? "Reading what you gave" : "Fetching samples and training"))));
    try {
      const answer = await post("new", { ...(await request(values)), dry_run: unseen });
      if (unseen) {
        unseen = false;
        showTerms(answer);
        fill(outcome, chosen(answer));
        fill(submitter, t("Create the topic"));
      } else {
        [draft, finished] = [new FormData(), { ...answer, name: values.get("name") }];
        dispatchEvent(new Event("topicchange"));
      }
    } catch (error) {
      fill(outcome, el("p.error", { role: "alert" }, error.message));
    }
    fields.disabled = false;
    if (!finished) draft = new FormData(form);
    if (!signal.aborted) submitter.scrollIntoView({ block: "nearest" });
  }

  root.append(
    el("h1", t("New topic")),
    el("p.note", t("Give a name and whatever you have. Any one kind of example is enough, and they combine.")),
    form,
  );
  restore(form);
  derived.disabled = !draft.has("terms");
  edited();
}

function inputs() {
  const field = (label, control, hint) => el("div", el("label", t(label), control), hint && el("small", hint));
  const list = (name, rows) => el("textarea", { name, rows, wrap: "off", spellcheck: "false", autocapitalize: "off" });
  const file = (name, accept) => el("input", { type: "file", name, accept });
  return [
    field(
      "What is it about?",
      el("textarea", { name: "about", rows: 2, maxlength: 2000 }),
      t("One sentence, such as: solid-state battery research and makers, not phone reviews."),
    ),
    el(
      "fieldset.pair.derived",
      field("Its terms", list("terms", 8), t("Edit them as you like. A negative weight counts against the topic.")),
      field("Search queries", list("queries", 8), t("Optional. A search engine is asked these first, one a line.")),
    ),
    field("Name", el("input", { name: "name", required: "", maxlength: 60, autocapitalize: "off" })),
    el(
      "div.pair",
      field("Pages like it", list("like", 4), t("URLs, one a line. Five or more work best.")),
      field("Pages unlike it", list("unlike", 4), t("Optional. Near misses teach the most.")),
    ),
    field("Keywords", el("textarea", { name: "keywords", rows: 2 }), t("Words or phrases, with commas between them.")),
    el(
      "div.pair",
      field("Seeds", list("seeds", 1), t("Where the crawl starts. With none, it starts from the pages like it.")),
      field("A schema.org type", el("input", { name: "schema" }), t("To collect pages with such data, as in Recipe.")),
    ),
    field(
      "A search engine",
      el("input", { name: "engine", spellcheck: "false", autocapitalize: "off" }),
      t("Optional. It finds start URLs, as in mediawiki:https://en.wikipedia.org or searxng:http://localhost:8888."),
    ),
    el(
      "div.pair",
      field("Exported bookmarks", file("bookmarks", ".html,.htm"), t("The HTML file that a browser exports.")),
      field("Bookmark folder", el("input", { name: "folder" }), t("The one that holds the pages on the topic.")),
    ),
    field(
      "A labelled table",
      file("table"),
      t("CSV, TSV, xlsx or JSON Lines, with URLs or texts and a label."),
    ),
  ];
}

function restore(form) {
  for (const [name, value] of draft) {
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
  for (const name of ["table", "bookmarks"]) body[name] = body[name].name ? await encoded(body[name]) : null;
  return body;
}

function encoded(file) {
  const { name, size } = file;
  if (size > LARGEST_FILE_MB * 2 ** 20) {
    throw new Error(t("{name} is larger than the limit of {n} MB.", { name, n: LARGEST_FILE_MB }));
  }
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name, base64: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(t("{name} can't be read; choose it again.", { name })));
    reader.readAsDataURL(file);
  });
}
