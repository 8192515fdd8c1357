// The bookmarklet, and the view that offers it.

import { el } from "./dom.js";
import { t } from "./i18n.js";

// Runs inside the page being read, so it holds no secret, and asks for nothing that the page's policy could forbid.
// Its source becomes the bookmark, on one line: it can use nothing from this module, and can hold no comment.
function openWindow(address) {
  const size = (node) => node?.innerText?.length ?? 0;
  const longest = (selector) => [...document.querySelectorAll(selector)].sort((a, b) => size(b) - size(a))[0];
  const lines = (node) => (node?.innerText ?? "").split("\n").map((line) => line.trim());
  const within = (outer, inner) => (size(inner) > size(outer) / 4 ? inner : outer);
  const root = within(within(document.body, longest("main,[role=main]")), longest("article"));
  const menus = new Set([...(root?.querySelectorAll("nav,aside,footer,a,button") ?? [])].flatMap(lines));
  const selected = String(getSelection() ?? "").trim();
  const text = selected || lines(root).filter((line) => line && !menus.has(line)).join("\n");
  const page = new URLSearchParams({
    url: location.href.split("#", /^#[!/]/.test(location.hash) ? 2 : 1).join("#"),
    title: document.title.slice(0, 500),
    text: text.slice(0, 30000),
    selected: selected && "1",
  });
  window.open(`${address}#${page}`, "_blank", "popup,noopener,noreferrer,width=480,height=640");
}

function source(topic) {
  const address = JSON.stringify(new URL(`mark?${new URLSearchParams({ topic })}`, location.href));
  return `javascript:${encodeURIComponent(`void(${String(openWindow).replace(/\s*\n\s*/g, " ")})(${address})`)}`;
}

export function bookmarklet(root, params, signal, topic) {
  const click = (event) => event.preventDefault();
  root.append(
    el("h1", t("Mark pages as you read them")),
    el(
      "ol.card.steps",
      el(
        "li",
        t("Drag this button to your bookmarks bar."),
        el("p", el("a.handle", { href: source(topic.name), click }, t("Mark for focused"))),
      ),
      el("li", t("On any page, click the bookmark. To use only a part of the page, select that first.")),
      el("li", t("In the window that opens, choose On topic or Off topic. The page is now a sample of {name}.", topic)),
    ),
    el("p.note", t("It works while focused serve runs at this address. The text is saved in the topic's folder.")),
  );
}
