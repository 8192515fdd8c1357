// Doubtful, random and typical pages, one at a time, each marked with one key.

import { get, repeat, report, setVerdict } from "./api.js";
import { el, fill } from "./dom.js";
import { t } from "./i18n.js";
import { link, outside, readable } from "./links.js";
import { facts, gauge, outcomeBadge, paragraphs, verdictBadge } from "./parts.js";

const BATCH = 20;
const LONGEST_BATCH = 100;
// Too short to read anything in, and longer than a double click or a bouncing key.
const UNSEEN_MS = 400;
// By topic. These outlive the view, so that undo still works after a look at a page's full text.
const stepsOf = new Map();

export async function review(root, params, signal, topic) {
  const steps = stepsOf.get(topic.name) ?? stepsOf.set(topic.name, []).get(topic.name);
  let busy = false;
  let shownAt = 0;
  let state = await get("review", { count: BATCH }, signal);
  let queue = [];
  let changes = 0;
  const skipped = new Set();
  const [progress, card, last] = [el("div.progress", { role: "status" }), el("div"), el("div.last")];

  function take(pages) {
    // The page on show stays, or a key could land on one that the reader has not seen.
    const shown = queue.slice(0, 1);
    queue = [...shown, ...pages.filter(({ url }) => url !== shown[0]?.url && !skipped.has(url))];
    draw(!busy && queue[0] !== shown[0]);
  }

  async function refresh() {
    const before = changes;
    const fresh = await get("review", { count: Math.min(BATCH + skipped.size, LONGEST_BATCH) }, signal);
    // An answer that crossed a verdict may still list its page.
    if (changes === before) take((state = fresh).pages);
  }

  async function mark(verdict) {
    const [page] = queue;
    if (!page) return;
    if (verdict) await store(page, verdict);
    else skipped.add(page.url);
    steps.push({ page, verdict });
    queue.shift();
    if (!queue.length) await refresh().catch(report);
  }

  async function undo() {
    if (!steps.length) return;
    const { page, verdict } = steps.at(-1);
    if (verdict) await store(page, null);
    steps.pop();
    skipped.delete(page.url);
    queue = [page, ...queue.filter(({ url }) => url !== page.url)];
  }

  async function store(page, verdict) {
    changes++;
    await setVerdict(page.url, verdict);
    changes++;
    state = { ...state, learning: true, verdicts: state.verdicts + (verdict ? 1 : -1) };
  }

  /** A press during a save, or right after it, was meant for the page before. */
  function control(key, name, label, action) {
    async function click(event) {
      if (busy || event.detail > 1 || performance.now() - shownAt < UNSEEN_MS) return;
      busy = true;
      report(null);
      draw(false);
      await action().catch(report);
      busy = false;
      draw(true);
    }
    return [key, el(name, { click, "aria-keyshortcuts": key }, t(label), el("kbd", { "aria-hidden": "true" }, key))];
  }

  const controls = new Map([
    control("Y", "button.on", "On topic", () => mark("on")),
    control("N", "button.off", "Off topic", () => mark("off")),
    control("S", "button", "Skip", () => mark(null)),
    control("U", "button", "Undo", undo),
  ]);

  function draw(withCard) {
    const learning = state.learning && el("span.badge.live", t("Retraining"));
    fill(progress, facts(t("{n} {verdict|verdicts} so far", { n: state.verdicts }), learning));
    for (const [key, button] of controls) button.disabled = !(key === "U" ? steps : queue).length;
    if (busy) markReady(false);
    if (!withCard) return;
    shownAt = performance.now();
    markReady(false);
    setTimeout(() => markReady(!busy && performance.now() - shownAt >= UNSEEN_MS), UNSEEN_MS + 5);
    fill(card, queue.length ? candidate(queue[0]) : el("p.card.empty", t("Nothing is left to review.")));
    const { page, verdict } = steps.at(-1) ?? {};
    const badge = verdictBadge(verdict) || el("span.badge", t("Skipped"));
    fill(last, page && facts(badge, page.title || readable(page.url)));
  }

  /** Unlike `disabled`, this leaves the focus where it is. */
  function markReady(ready) {
    for (const button of controls.values()) button.setAttribute("aria-disabled", !ready);
  }

  function press(event) {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    controls.get(event.key.toUpperCase())?.click();
  }

  root.append(el("h1", t("Is this page on topic?")), progress, card, el("div.buttons", [...controls.values()]), last);
  take(state.pages);
  draw(true);
  addEventListener("keydown", press, { signal });
  // A retrained model is unsure of other pages, and a running crawl brings new ones.
  repeat(() => (state.learning || queue.length < BATCH / 2) && refresh(), 2, signal);
}

function whyShown({ why, group_keywords: words, teacher_verdict: taught }) {
  if (why === "random") return t("Drawn at random, to estimate the precision. Please don't skip it.");
  if (taught === "on") return t("Model-labelled: the teacher marked it on topic. Your verdict outranks that.");
  if (taught === "off") return t("Model-labelled: the teacher marked it off topic. Your verdict outranks that.");
  if (why === "group") return t("Typical of a group of kept pages: {words}", { words: words.join(", ") });
  return t("The model is unsure of this page.");
}

function candidate(page) {
  const { url } = page;
  return el(
    "section.card.candidate",
    el("small.why-shown", whyShown(page)),
    outside(url),
    el("h2", page.title || readable(url)),
    el("div.excerpt", paragraphs(page.excerpt, page.title)),
    facts(outcomeBadge(page.outcome), gauge(page), link("read", { url }, t("Read the stored text"))),
  );
}
