// The topic that the address names, and what shows while it has no crawl.

import { get, repeat } from "./api.js";
import { el } from "./dom.js";
import { t } from "./i18n.js";
import { controls } from "./jobs.js";
import { link } from "./links.js";
import { command } from "./parts.js";

export const currentTopic = (signal) => get("topic", {}, signal);

export function waitForCrawl(root, topic, signal, then) {
  root.append(el("h1", t("{name} has no crawl yet", topic)));
  if (!topic.read_only) {
    root.append(
      controls(signal),
      el("p.note", t("Or run this where you ran focused serve:")),
      command(topic.command),
      el("p", link("bookmarklet", {}, t("Meanwhile, gather samples with the bookmarklet."))),
    );
  }
  repeat(async () => (await currentTopic(signal)).crawled && then(), 1, signal);
}
