// The topic that is being served, and what shows while it has no crawl.

import { get, repeat } from "./api.js";
import { el } from "./dom.js";
import { t } from "./i18n.js";
import { link } from "./links.js";
import { command } from "./parts.js";

let known;

/** Once there is a crawl, the answer no longer changes. */
export async function currentTopic(signal) {
  return known?.crawled ? known : (known = await get("topic", {}, signal));
}

export function waitForCrawl(root, topic, signal, then) {
  root.append(
    el(
      "section.card.stack",
      el("h1", t("{name} has no crawl yet", topic)),
      el("p", t("Run this where you ran focused serve. This page starts to work as soon as the crawl does.")),
      command(topic.command),
      el("p", link("bookmarklet", {}, t("Meanwhile, gather samples with the bookmarklet."))),
    ),
  );
  repeat(async () => (await currentTopic(signal)).crawled && then(), 1, signal);
}
