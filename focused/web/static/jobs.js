// A topic's state, and the buttons that start, pause and extend its crawl.

import { get, post, repeat, report } from "./api.js";
import { el, fill, redraw } from "./dom.js";
import { moment, t } from "./i18n.js";
import { facts } from "./parts.js";

const STATES = { new: "Not started", running: "Running", pausing: "Pausing", paused: "Paused", failed: "Failed", finished: "Stopped" };
const BUDGET_SPENT = "the page budget is spent";
const USUAL_PAGES = 1000;

export function stateBadges({ state, job, stale }) {
  const kind = { running: ".on.live", pausing: ".live", failed: ".off" }[state] ?? "";
  const label = state === "running" && job === "refresh" ? "Refreshing" : STATES[state];
  return [el(`span.badge${kind}`, t(label)), stale && el("span.badge.off", t("Stale"))];
}

export function freshness({ refreshed_at: last, next_refresh_at: next }) {
  return [last && t("refreshed {time}", { time: moment(last) }), next && t("next refresh {time}", { time: moment(next) })];
}

export const goOn = (pages = USUAL_PAGES) => post("crawl", { more_pages: pages });

/** A card that keeps itself up to date. */
export function controls(signal) {
  const card = el("section.card.stack.controls");
  const head = el("div", { role: "status" });
  const buttons = el("div.buttons");
  const news = el("div.stack");
  const amount = el("input", { name: "more_pages", type: "number", min: 1, value: USUAL_PAGES, required: "" });
  const starter = el("button.primary");
  const budget = el("form.buttons", { submit }, el("label", t("Pages to fetch"), " ", amount), starter);
  let shown;
  let orders = 0;

  async function order(request) {
    orders++;
    try {
      report(null);
      draw(await request);
    } catch (error) {
      report(error);
    }
    orders++;
  }

  function submit(event) {
    event.preventDefault();
    order(goOn(Number(amount.value)));
  }

  function draw(job) {
    const button = (label, name, kind = "") => el(`button${kind}`, { click: () => order(post(name, {})) }, t(label));
    const busy = ["running", "pausing"].includes(job.state);
    if (!shown && !job.crawled && job.max_pages) amount.value = job.max_pages;
    if (shown === (shown = JSON.stringify({ ...job, disk_bytes: 0, items: 0, pages: 0 }))) return;
    const canResume = job.crawled && job.pages < job.max_pages && job.stopped !== BUDGET_SPENT;
    fill(head, facts(...stateBadges(job), job.state === "finished" && job.last_job?.kind !== "refresh" && t(job.stopped), ...freshness(job)));
    budget.hidden = busy;
    starter.classList.toggle("primary", job.state !== "paused");
    fill(starter, t(job.crawled ? "Crawl more" : "Start the crawl"));
    redraw(
      buttons,
      job.state === "running" && button("Pause", "pause"),
      job.state === "paused" && button("Resume", job.job, ".primary"),
      job.state === "failed" && canResume && button("Resume", "crawl"),
      !busy && job.crawled && button("Refresh now", "refresh"),
    );
    fill(news, !busy && lastJob(job));
    news.hidden = !news.childElementCount;
  }

  async function look() {
    const before = orders;
    const job = await get("job", {}, signal);
    // An answer that crossed an order is out of date.
    if (before === orders && orders % 2 === 0) draw(job);
  }

  budget.hidden = true;
  repeat(look, 1, signal);
  return fill(card, head, el("div.buttons.wrapping", budget, buttons), news);
}

function lastJob({ error, last_job: last }) {
  const hosts = Object.entries(last?.failing_hosts ?? {});
  return [
    error && el("p.error", { role: "alert" }, error),
    last?.checked != null && el("p.note", t("The last refresh added {added}, changed {changed} and removed {removed}.", last)),
    !error && hosts.map(([host, why]) => el("p.error", t("Most pages of {host} could not be checked: {why}.", { host, why }))),
    (last?.expired_logins ?? []).map((host) => el("p.error", t("The login to {host} seems to have expired.", { host }))),
  ];
}
