// Calls to the server.

import { t } from "./i18n.js";
import { query } from "./links.js";

async function call(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error(t("The server does not answer."));
  }
  const body = await response.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response.ok || !body) throw new Error(body?.error ?? `HTTP ${response.status}`);
  return body;
}

export const get = (name, params, signal) => call(`${name}?${query(params)}`, { signal });

export const post = (name, body) =>
  call(name, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const setVerdict = (url, verdict) => post("verdict", { url, verdict });

/** Show an error at the foot of the window, or clear it. */
export function report(error) {
  if (error?.name === "AbortError") return;
  Object.assign(document.getElementById("problem"), { hidden: !error, textContent: error?.message ?? "" });
}

/** Run `work` now and again until the view is left: rarely when it is slow, and never in a hidden tab. */
export async function repeat(work, seconds, signal) {
  let failed = false;
  while (!signal.aborted) {
    const started = performance.now();
    if (!document.hidden) {
      try {
        await work();
        if (failed) report(null);
        failed = false;
      } catch (error) {
        report(error);
        failed = true;
      }
    }
    const pause = document.hidden ? 500 : Math.max(1000 * seconds, 4 * (performance.now() - started));
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
