// Addresses, inside the UI and out of it.

import { el } from "./dom.js";

export const query = (params) =>
  new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));

/** The view that the address names, and its parameters. */
export function here() {
  const [, view, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view, params: Object.fromEntries(new URLSearchParams(search)) };
}

/** With no topic in the address, the server takes the one that it was started with. */
export const topicName = () => here().params.topic ?? new URLSearchParams(location.search).get("topic");

export const route = (view, params = {}) => `#/${view}?${query({ topic: topicName(), ...params })}`.replace(/\?$/, "");

export const link = (view, params, ...label) => el("a", { href: route(view, params) }, label);

export function go(view, params) {
  const before = location.hash;
  location.hash = route(view, params);
  // Asking the same thing again should still refresh it.
  if (location.hash === before) dispatchEvent(new Event("hashchange"));
}

/** A URL for reading: Chinese paths are decoded, but not the controls that could disguise one. */
export function readable(url) {
  try {
    url = decodeURI(url).replace(/[\p{Cc}\p{Cf}]/gu, encodeURIComponent);
  } catch {
    // It is not UTF-8, so it stays as it is.
  }
  return url.replace(/^https?:\/\//, "");
}

/** A link to a crawled address, or plain text unless that is http(s). */
export function outside(url, label = readable(url)) {
  if (!/^https?:\/\//i.test(url)) return el("span.url", label);
  return el("a.url", { href: url, target: "_blank", rel: "noopener noreferrer" }, label);
}
