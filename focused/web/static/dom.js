// Builds elements. Strings only ever become text nodes, so crawled text cannot become markup.

import { holdsText, orient } from "./direction.js";

const flatten = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...flatten(children));
  if (holdsText(node)) return orient(node);
  node.removeAttribute("dir");
  return node;
}

/** As `fill`, but the focus stays on the same link or button, or else in the same place. */
export function redraw(node, ...children) {
  const stops = () => [...node.querySelectorAll("a[href], button, summary")];
  const focused = document.activeElement;
  const place = stops().indexOf(focused);
  fill(node, children);
  if (place < 0) return node;
  const now = stops();
  const isSame = (stop) => stop.href === focused.href && stop.textContent === focused.textContent;
  const nearest = [...now.slice(place), ...now.slice(0, place).reverse()];
  (nearest.find(isSame) ?? nearest[0])?.focus({ preventScroll: true });
  return node;
}

/** `el("p.note", {title: "x", click: handler}, "text")`; the attributes may be left out. */
export function el(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const node = build(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, rest);
  if (tag === "input" || tag === "textarea") node.dir = "auto";
  return node;
}

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** The offsets count code points, which a string's own indices do not. */
export function marked(text, marks) {
  const points = Array.from(text ?? "");
  const parts = [];
  let at = 0;
  for (const [start, end] of marks ?? []) {
    if (end <= at) continue;
    const from = Math.max(start, at);
    parts.push(points.slice(at, from).join(""), el("mark", points.slice(from, end).join("")));
    at = end;
  }
  return [parts, points.slice(at).join("")];
}
