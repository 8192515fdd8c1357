// The window that the bookmarklet opens. Any site can open it too, so only a click in it stores anything.

import { get, post, report } from "./api.js";
import { el, fill } from "./dom.js";
import { followLanguage, t } from "./i18n.js";
import { readable } from "./links.js";
import { facts, paragraphs, verdictBadge } from "./parts.js";

const SETTLE_MS = 500;
const main = document.querySelector("main");

// Read once, so that the opener cannot swap the page under the pointer, and then kept out of the address.
const sent = location.hash ? Object.fromEntries(new URLSearchParams(location.hash.slice(1))) : history.state;
const { url = "", title = "", text = "", selected } = sent ?? {};
history.replaceState(sent, "", location.pathname + location.search);

const controls = el("fieldset.stack", { disabled: "" });
let settling;

/** The second half of a double click, aimed at the window that was in front, must not land on a verdict. */
function settle() {
  controls.disabled = true;
  clearTimeout(settling);
  if (document.hasFocus()) settling = setTimeout(() => (controls.disabled = false), SETTLE_MS);
}

function draw(topic, mark) {
  const box = el("input", { type: "checkbox", checked: mark.seed && "" });

  async function store(verdict) {
    try {
      const seed = verdict === "on" && box.checked;
      Object.assign(mark, await post("mark", { url: mark.url, title, text, verdict, seed }));
      report(null);
      draw(topic, mark);
    } catch (error) {
      report(error);
    }
  }

  const choice = (side, label) =>
    el(`button.${side}`, { "aria-pressed": String(mark.verdict === side), click: () => store(side) }, t(label));
  box.addEventListener("change", () => mark.verdict === "on" && store("on"));
  fill(
    controls,
    el("label.tick", box, t("If it is on topic, start crawls from it too")),
    el(
      "div.buttons",
      choice("on", "On topic"),
      choice("off", "Off topic"),
      el("button", { disabled: !mark.verdict && "", click: () => store(null) }, t("Undo")),
    ),
  );
  const origin = selected ? "Your selection will be the sample." : "This text will be the sample.";
  fill(
    main,
    el(
      "div.view.mark",
      el("h1", t("Is this page about {name}?", topic)),
      el(
        "section.card",
        el("span.url", { title: mark.url }, readable(mark.url)),
        el("h2", title),
        el("div.excerpt", paragraphs(text, title)),
        el("small", t(mark.stored ? "The crawl has this page, and its copy will be the sample." : origin)),
      ),
      controls,
      el("div", { role: "status" }, facts(verdictBadge(mark.verdict), mark.seed && t("It is a seed."))),
    ),
  );
}

async function show() {
  try {
    if (!url) throw new Error(t("Open this window with the bookmarklet."));
    const [topic, mark] = await Promise.all([get("topic", {}), get("mark", { url })]);
    fill(document.getElementById("topic"), topic.name);
    draw(topic, mark);
    settle();
  } catch (error) {
    fill(main, el("p.error", { role: "alert" }, error.message));
  }
}

fill(main);
addEventListener("focus", settle);
addEventListener("blur", settle);
followLanguage(show);
