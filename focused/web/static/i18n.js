// The language of the UI. The English wording is the key to its translation.

import { isolated } from "./direction.js";
import { ZH } from "./zh.js";

function chosen() {
  try {
    return localStorage.getItem("language");
  } catch {
    return null;
  }
}

const preferred = [chosen(), ...navigator.languages].find((tag) => /^(en|zh)\b/i.test(tag));
export let language = /^zh/i.test(preferred) ? "zh" : "en";

function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  try {
    localStorage.setItem("language", language);
  } catch {
    // With storage blocked, the choice lasts until the page is closed.
  }
}

/** Sets up the button that switches the language. `redraw` is called now, and after each switch. */
export function followLanguage(redraw) {
  const button = document.getElementById("language");
  function apply() {
    document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
    [button.textContent, button.lang] = language === "zh" ? ["English", "en"] : ["中文", "zh"];
    redraw();
  }
  button.addEventListener("click", () => {
    switchLanguage();
    apply();
  });
  apply();
}

export const number = (value) => value.toLocaleString(language);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const decimal = (value) => (value == null ? "" : value.toFixed(2));
export const moment = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "medium" });
export const signed = (value) => (value < 0 ? "−" : "+") + decimal(Math.abs(value));

/** "{n} {page|pages}" takes `n` from the values, and the form that suits it. */
export function t(english, values) {
  const wording = language === "zh" && Object.hasOwn(ZH, english) ? ZH[english] : english;
  if (!values) return wording;
  return wording.replace(/\{(\w+)(?:\|(\w+))?\}/g, (_, name, plural) => {
    if (plural) return values.n === 1 ? name : plural;
    return typeof values[name] === "number" ? number(values[name]) : isolated(values[name]);
  });
}

export function languageName(code) {
  try {
    return code && new Intl.DisplayNames([language], { type: "language" }).of(code);
  } catch {
    return code;
  }
}

/** Nothing for a replayed crawl, whose clock starts in 1970. */
export function fetched(time) {
  const day = new Date(typeof time === "number" ? 1000 * time : time).toJSON()?.slice(0, 10);
  return day > "1971" && t("fetched {day}", { day });
}

export function clock(seconds) {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return (hours ? `${hours}:` : "") + rest.map((part) => String(part).padStart(2, "0")).join(":");
}
