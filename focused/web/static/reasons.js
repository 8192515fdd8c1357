// A link's evidence in plain words: its signals summed by what they are about, and the few that count.

import { t } from "./i18n.js";

const MOST = 3;
const LEAST_EFFECT = 0.15;
// The signals of each kind; what to say if they spoke for the link; and if against.
const KINDS = [
  [
    ["best parent", "on-topic parents", "off-topic parents", "share of on-topic parents"],
    "On-topic pages link to it.",
    "The pages that link to it are mostly off topic.",
  ],
  [["links on the parents"], "It is one of few links on its pages.", "It is one of very many links on its pages."],
  [
    [
      ...["anchor", "anchor, however faint", "meaning", "anchor words lean on topic", "anchor words are common"],
      ...["anchor words on on-topic pages", "anchor words on off-topic pages", "anchor words seen before"],
    ],
    "The words of the link suit the topic.",
    "The words of the link don't suggest the topic.",
  ],
  [
    ["text around the anchor", "text around it, however faint"],
    "The text around the link suits the topic.",
    "The text around the link doesn't suggest the topic.",
  ],
  [
    ["words in the URL", "words in the URL, however faint", "URLs with its words"],
    "The words of its address suit the topic.",
    "The words of its address don't suggest the topic.",
  ],
  [
    ["its lists", "its best list", "its neighbours", "its place in the template"],
    "The links beside it led to on-topic pages.",
    "The links beside it mostly led off topic.",
  ],
  [
    ["its host", "its directory", "its URL pattern"],
    "That part of its site has been on topic.",
    "That part of its site has mostly been off topic.",
  ],
  [
    ["anchors with its ending", "anchors of its shape", "anchors with its words"],
    "Links that were worded like it led to on-topic pages.",
    "Links that were worded like it mostly led off topic.",
  ],
];

export function reasons(evidence) {
  const sum = (signals) => evidence.reduce((total, row) => total + row.effect * signals.includes(row.signal), 0);
  return KINDS.map(([signals, pro, contra]) => ({ effect: sum(signals), pro, contra }))
    .filter(({ effect }) => Math.abs(effect) >= LEAST_EFFECT)
    .sort((one, other) => Math.abs(other.effect) - Math.abs(one.effect))
    .slice(0, MOST)
    .map(({ effect, pro, contra }) => t(effect > 0 ? pro : contra));
}
