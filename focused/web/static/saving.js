// What a save of the settings changed, and the way back.

import { get, repeat } from "./api.js";
import { el, fill } from "./dom.js";
import { singly } from "./forms.js";
import { t } from "./i18n.js";
import { nextRefresh } from "./jobs.js";

const MASK = "***";
/** Each topic's last save. It outlives the view, since its effect is often seen only in another. */
const lastSaves = new Map();

/** `save` has the settings `from` and `to`, the `edit` that was sent, and the number of `items` before it. */
export const rememberSave = (topic, save) => lastSaves.set(topic.name, save);

/** Returns the topic's last save, unless the settings have been changed since. */
export function lastSave(topic, stored) {
  const save = lastSaves.get(topic.name);
  const text = ({ keywords, seeds, contact, options }) => JSON.stringify([keywords, seeds, contact, options]);
  return save && text(save.to) === text(stored) ? save : null;
}

/** Returns the edit that takes a save back, or null if that needs a secret which the page has seen only masked. */
function reversed({ from, edit: { options, ...lists } }) {
  const earlier = (names, values) => Object.fromEntries(Object.keys(names).map((name) => [name, values[name] ?? null]));
  const edit = { ...earlier(lists, from), options: earlier(options, from.options) };
  return JSON.stringify(edit).includes(MASK) ? null : edit;
}

/** Names the fields that were saved, follows their effect, and has a button that calls `undo` with the reverse edit. */
export function saveReport(save, labels, undo, signal) {
  const [effect, schedule] = [el("p.effect", { hidden: "" }), el("p.next", { hidden: "" })];
  const done = new AbortController();
  const say = (line, words) => Object.assign(line, { hidden: !words, textContent: words || "" });

  async function look() {
    // Asked first, so that the count is never one from before the pages were judged again.
    const learning = save.crawled && !save.effect && (await get("status", { top: 1 }, signal)).learning;
    const job = await get("job", {}, signal);
    // The first count stays, since a later crawl is no effect of this save.
    if (!learning) save.effect ??= { words: () => effectOf(save, job), isLoss: job.items < save.items / 2 };
    if (learning) fill(effect, el("span.badge.live", t("Judging the stored pages again"))).hidden = false;
    else say(effect, save.effect.words());
    effect.classList.toggle("error", !learning && save.effect.isLoss);
    say(schedule, nextRefresh(job) && t("Schedule: {next}.", { next: nextRefresh(job) }));
    if (!learning) done.abort();
  }

  repeat(look, 0.5, AbortSignal.any([signal, done.signal]));
  const back = !save.isUndo && reversed(save);
  const fields = labels.join(t(", "));
  return [
    el("p.saved", save.isUndo ? t("Put back: {fields}.", { fields }) : t("Saved: {fields}.", { fields })),
    ...save.to.notices.map((notice) => el("p.note", notice)),
    effect,
    schedule,
    back && el("div.buttons", el("button", { type: "button", click: singly(() => undo(back)) }, t("Undo"))),
  ];
}

function effectOf(save, job) {
  if (["running", "pausing"].includes(job.state)) return t("The running job takes this up when you pause and resume it.");
  if (!save.crawled) return null;
  if (job.items === save.items) return t("The collection still has {n} {item|items}.", { n: job.items });
  return t("The collection went from {before} to {n} {item|items}.", { before: save.items, n: job.items });
}
