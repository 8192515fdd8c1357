// Teaches a field on a stored page: the user selects a value and names it.

import { get, post } from "./api.js";
import { el, fill } from "./dom.js";
import { checkedForm, field, markMistake, singly } from "./forms.js";
import { t } from "./i18n.js";
import { columnsOf, grid } from "./grid.js";
import { link, readable } from "./links.js";
import { plain } from "./parts.js";

const LONGEST_VALUE = 1000;

/**
 * Returns the parts that the reading view shows: the `opener` button, the page's `wholeText` and the `panel`.
 * `name` is that of a field to correct here, and `onChange` is called when the page's records have changed.
 */
export function teaching(root, url, name, onChange, signal) {
  const names = el("datalist", { id: "field-names" });
  const nameBox = el("input", { name: "name", value: name, list: names.id, maxlength: 100, autocomplete: "off", autocapitalize: "off" });
  const values = valueBoxes();
  const [outcome, taught] = [el("div.stack", { role: "status" }), el("p.chips")];
  const controls = el(
    "fieldset.naming",
    values.fields,
    field("Name of the field", nameBox),
    el("div.buttons", el("button.primary", t("Teach")), el("button", { type: "button", click: close }, t("Close"))),
  );
  const panel = checkedForm("form.teach.card.stack", submit, controls, values.tick, names, outcome, taught);
  const lines = el("div.whole-text");
  const wholeText = el("details.card", { hidden: "" }, el("summary", t("All the text of the page, if the value is not above")), lines);
  let loaded;
  let isUnteachable = false;
  /** Whether the user has done more than select. Someone who only copies text gets rid of the panel by a click. */
  let inUse = false;

  function show() {
    panel.hidden = false;
    loaded ??= load().catch((error) => {
      // A PDF has no fields to teach, which is no news to someone who only selects its text.
      [loaded, isUnteachable] = [null, true];
      if (inUse) markMistake(panel, error, outcome);
      else close();
    });
  }

  function open(hint) {
    show();
    use();
    fill(outcome, el("p.note", hint));
  }

  function use() {
    inUse = true;
    wholeText.hidden = false;
  }

  function close() {
    panel.hidden = true;
    inUse = false;
    markMistake(panel, null);
    fill(outcome);
  }

  async function load() {
    const page = await get("fields", { url }, signal);
    if (!lines.hasChildNodes()) fill(lines, page.lines.map((line) => el("p", line)));
    fill(names, page.fields.map((one) => el("option", { value: one })));
    const remover = (one) => el("button", { type: "button", click: singly(() => forget(one, page.site)) }, t("Remove “{name}”", { name: one }));
    fill(taught, page.fields.map(remover)).hidden = !page.fields.length;
  }

  function follow() {
    const selection = getSelection();
    const holder = selection.anchorNode?.parentElement?.closest("article, h1, .whole-text");
    const text = holder && root.contains(holder) ? String(selection).replace(/\s+/g, " ").trim() : "";
    if (controls.disabled || (isUnteachable && !inUse)) return;
    if (text.length > LONGEST_VALUE) return inUse || close();
    values.takeSelection(text);
    if (text) show();
    else if (!inUse) close();
  }

  async function change(body, waiting, tell) {
    markMistake(panel, null);
    fill(outcome, el("p", el("span.badge.live", t(waiting))));
    controls.disabled = taught.inert = true;
    try {
      const answer = await post("fields", { url, ...body });
      await Promise.all([load(), onChange()]);
      fill(outcome, tell(answer));
    } catch (error) {
      controls.disabled = false;
      markMistake(panel, error, fill(outcome));
    } finally {
      controls.disabled = taught.inert = false;
    }
  }

  function submit() {
    const [typed, texts] = [nameBox.value.trim(), values.inUse().map((box) => box.value.trim())];
    const lacking = (box, message) => markMistake(panel, { field: box.name, message }, outcome);
    if (texts.includes("")) return lacking(values.inUse()[texts.indexOf("")], t("Select a value on the page, or type it."));
    if (!typed) return lacking(nameBox, t("Give the field a name, such as price."));
    return change({ values: { [typed]: texts.length > 1 ? texts : texts[0] } }, "Learning the rule and filling the records", (answer) => {
      // Left there, the name would make the next selection a correction of this field.
      nameBox.value = "";
      values.clear();
      return Object.entries(answer.fields).map(([one, result]) => preview(one, result, answer));
    });
  }

  function forget(one, site) {
    if (!confirm(t("Remove the rule for “{name}” from {site}? You can teach it again.", { name: one, site }))) return;
    return change({ values: { [one]: null } }, "Working", () => el("p.saved", t("The rule for “{name}” is removed.", { name: one })));
  }

  panel.hidden = true;
  for (const type of ["pointerdown", "focusin"]) panel.addEventListener(type, use);
  panel.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && close());
  document.addEventListener("selectionchange", follow, { signal });
  // When a new selection comes quickly, the browser sends no event for the end of the last one.
  root.addEventListener("mousedown", (event) => event.detail === 1 && !event.shiftKey && values.takeSelection(""));
  if (name) open(t("Select the right value of “{name}” on this page.", { name }));
  const click = () => {
    open(t("Select a value on the page and name it. The site's other pages get that field too."));
    values.inUse()[0].focus();
  };
  return { opener: el("button", { click }, t("Teach a field")), wholeText, panel };
}

/** Returns the box for a value, and a second one for a value that repeats. A selection goes into the one whose turn it is. */
function valueBoxes() {
  const box = (name) => el("input", { name, maxlength: LONGEST_VALUE, autocomplete: "off", focus: ({ target }) => aimAt(target) });
  const [first, second] = [box("values"), box("second")];
  const repeats = el("input", { type: "checkbox", change: () => aimAt(repeats.checked && first.value ? second : first) });
  const fields = [field("Value on this page", first), field("Its value in another row", second)];
  let target;
  let isFilling;

  function aimAt(next) {
    [target, isFilling] = [next, false];
    fields[1].hidden = !repeats.checked;
    for (const one of [first, second]) one.classList.toggle("aimed", repeats.checked && one === next);
  }

  function takeSelection(text) {
    if (text) [target.value, isFilling] = [text, true];
    else if (isFilling && repeats.checked) aimAt(second);
  }

  function clear() {
    first.value = second.value = "";
    aimAt(first);
  }

  clear();
  const tick = el("label.tick", repeats, t("It repeats, as in the rows of a table or a list"));
  return { fields, tick, takeSelection, clear, inUse: () => (repeats.checked ? [first, second] : [first]) };
}

/** Shows what a new rule gives on other pages. Each of them opens ready for a second example. */
function preview(name, { filled, others, dropped_examples: dropped }, answer) {
  const { items, site, rows: ownRows } = answer;
  const proposed = Object.keys(answer.proposed).filter((other) => other !== site);
  const row = ([url, value]) =>
    el(
      "li",
      value === null ? el("span.note", t("(nothing)")) : el("b", plain(value)),
      el("span.url", readable(url)),
      link("read", { url, field: name }, t("Correct it")),
    );
  const rows = Object.entries(others).map(row);
  const summary = t("“{name}” is filled in {filled} of {n} {item|items} from {site}.", { name, filled, n: items, site });
  return [
    el("p.saved", summary, " ", link("records", { site }, t("Show as a table"))),
    answer.not_kept && el("p.dropped", t("This page has no records, since it is no item: {reason}.", { reason: answer.not_kept })),
    ownRows.length > 0 && [
      el("p.note", t("This page has {n} {record|records}, which begin:", { n: answer.row_count })),
      grid(columnsOf(ownRows), ownRows),
    ],
    rows.length > 0 && el("ul.preview", { "aria-label": t("On other pages") }, rows),
    proposed.length > 0 && el("p.note", t("Rules were proposed for these sites too: {sites}. Check them in the table.", { sites: proposed.join(t(", ")) })),
    dropped.map((url) => el("p.dropped", t("The example from {url} was dropped, since no rule gives its value too.", { url: readable(url) }))),
  ];
}
