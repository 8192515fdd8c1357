// Gives each piece of text its direction, so that Arabic, Hebrew and the like read properly among Latin text.

const RIGHT_TO_LEFT = /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const WORD = /[\p{L}\p{M}]+/gu;
const ISOLATED = /\u2068[^\u2069]*\u2069/g;
const ADDRESS = /^[\w.:[\]-]+\/\S*$/;
// A direction of their own would set these apart from their sentence, and break the joins within an Arabic word.
const WITHIN_A_SENTENCE = new Set(["mark", "em", "strong", "s", "br"]);

/** Returns the direction of most of a text's words. dir="auto" goes by the first, which is often a Latin name. */
function directionOf(text) {
  if (!RIGHT_TO_LEFT.test(text)) return /[\p{L}\d]/u.test(text) ? "ltr" : null;
  if (ADDRESS.test(text)) return "ltr";
  const words = text.replace(ISOLATED, "").match(WORD) ?? [];
  const share = words.filter((word) => RIGHT_TO_LEFT.test(word)).length / words.length;
  // Latin names are far commoner in right-to-left text than the other way round.
  return share >= (RIGHT_TO_LEFT.test(words[0] ?? "") ? 0.25 : 0.4) ? "rtl" : "ltr";
}

/** Sets an element's direction by its text. With no letters or digits, it takes that of what is around it. */
export function orient(node) {
  const direction = directionOf(node.textContent);
  if (direction) node.setAttribute("dir", direction);
  else node.removeAttribute("dir");
  return node;
}

/** Returns whether an element holds one run of text, and not other elements that have their own directions. */
export function holdsText(node) {
  const isText = ({ localName }) => WITHIN_A_SENTENCE.has(localName) || localName === "a" || localName === "code";
  return node.hasChildNodes() && !WITHIN_A_SENTENCE.has(node.localName) && [...node.children].every(isText);
}

/** Keeps a right-to-left value from reordering the sentence that it is put into. */
export const isolated = (text) => (RIGHT_TO_LEFT.test(text) ? `\u2068${text}\u2069` : text);
