// What the pages gain from a script: local times, copying, the choice of theme, guards on buttons, and live refresh.
"use strict";

const html = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });

// Theme. This runs before the first paint. In another site's frame, storage may be refused.

html.classList.add("js");
try {
  html.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {}

on("click", "[data-theme-switch]", () => {
  const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  html.dataset.theme = dark ? "light" : "dark";
  try {
    localStorage.setItem("theme", html.dataset.theme);
  } catch {}
});

// Times. The server writes and reads UTC.

const day = { month: "short", day: "numeric" };
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const formatter = (options) => new Intl.DateTimeFormat(undefined, options).format;
const forms = {
  usual: formatter({ ...day, ...clock, second: "2-digit" }),
  whole: formatter({ dateStyle: "full", timeStyle: "long" }),
  step: formatter({ ...day, ...clock }),
  date: formatter(day),
  time: formatter(clock),
  relative(date) {
    const seconds = (date - Date.now()) / 1000;
    const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 1.5 * size) ?? units.at(-1);
    return new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(Math.round(seconds / size), unit);
  },
};

function localize(times) {
  for (const time of times) {
    const date = new Date(time.dateTime);
    time.textContent = forms[time.dataset.form ?? "usual"](date);
    time.title = forms.whole(date);
  }
}

const timeFields = "input[type=datetime-local]";
const toTheMinute = (date) => date.toISOString().slice(0, 16);

function localizeField(input) {
  const given = input.getAttribute("value");
  const date = new Date(/(Z|[+-]\d\d:\d\d)$/.test(given) ? given : given + (given.includes("T") ? "Z" : ""));
  if (!isNaN(date)) input.value = toTheMinute(new Date(date - date.getTimezoneOffset() * 60000));
}

on("formdata", "form", (form, { formData }) => {
  for (const input of all(timeFields, form)) {
    if (input.value) formData.set(input.name, toTheMinute(new Date(input.value)));
  }
});

// Charts name the step under the pointer.

on("pointerover", ".chart [data-at]", (step) => {
  const readout = step.closest(".chart").querySelector("[data-readout]");
  readout.dataset.readout ||= readout.textContent;
  readout.textContent = `${forms.step(new Date(step.dataset.at))}: ${step.dataset.text}`;
});

on("pointerout", ".chart [data-at]", (step, { pointerType }) => {
  const readout = step.closest(".chart").querySelector("[data-readout]");
  if (pointerType !== "touch") readout.textContent = readout.dataset.readout;
});

// Buttons.

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  const label = (button.dataset.label ||= button.textContent);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Plain HTTP and frames have no clipboard API.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    if (!document.execCommand("copy")) return;
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
});

const flip = (button, attribute) => button.setAttribute(attribute, button.getAttribute(attribute) !== "true");
on("click", ".more", (button) => flip(button, "aria-expanded"));
on("click", ".live", (button) => {
  flip(button, "aria-pressed");
  showFreshness(!document.getElementById("stale").hidden);
});

// A count is of the filters as they were.
on("input", "form.filters", () => document.getElementById("counted")?.remove());

// One press acts once. A second may come before the answer, or as half of a double click land on the next page.

const RESEND_AFTER_MS = 10000; // for one who has stopped the page from loading
let postedAt = -Infinity;

on("click", "form[method=post] button", (button, event) => {
  if (event.detail > 1) event.preventDefault();
});

on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  if (event.timeStamp - postedAt < RESEND_AFTER_MS) event.preventDefault();
  else postedAt = event.timeStamp;
});

addEventListener("pageshow", () => (postedAt = -Infinity));

// Live refresh fetches the page again, and replaces the parts marked data-live that have changed.

const ANSWER_WITHIN_MS = 10000;
const HOLD_MS = 5000; // time to copy a selection
const served = new Map();
const heldSince = new WeakMap();

function showFreshness(stale) {
  document.getElementById("stale").hidden = !stale;
  const button = document.querySelector(".live");
  if (!button) return;
  if (button.ariaPressed === "false") button.textContent = "Paused";
  else button.textContent = stale ? "Offline" : "Live";
}

// isHeld reports whether a part that has changed should wait, because it is in use.
function isHeld(part) {
  const selection = getSelection();
  const inUse = (!selection.isCollapsed && selection.containsNode(part, true)) || part.matches(":active, :has(.chart svg:hover)");
  if (!heldSince.has(part)) heldSince.set(part, performance.now());
  return inUse && performance.now() - heldSince.get(part) < HOLD_MS;
}

function replace(part, fresh) {
  if (isHeld(part)) return false;
  served.set(part.id, fresh.outerHTML);
  const { activeElement: focused } = document;
  const hadFocus = part.contains(focused);
  const opened = all("details[open]", part);
  const twin = (old) => all(old.tagName, fresh).find((e) => (old.id ? e.id === old.id : old.href ? e.href === old.href : e.textContent === old.textContent));
  part.replaceWith(fresh);
  localize(all("time", fresh));
  for (const details of opened) twin(details)?.setAttribute("open", "");
  if (hadFocus) (focused === part ? fresh : twin(focused))?.focus({ preventScroll: true });
  return true;
}

// refresh reports whether the page may change again.
async function refresh() {
  if (document.hidden || document.querySelector(".live[aria-pressed=false]")) return true;
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
  if (answer.redirected || answer.status === 404) {
    location.reload(); // the sign-in has ended, or what the page shows is gone
    return false;
  }
  if (!answer.ok) throw new Error(`the refresh was answered ${answer.status}`);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  showFreshness(false);
  const changed = all("[data-live]", page).filter((fresh) => served.get(fresh.id) !== fresh.outerHTML);
  const replaced = changed.map((fresh) => replace(document.getElementById(fresh.id), fresh));
  return "refresh" in page.body.dataset || replaced.includes(false);
}

// It looks soon at first, since an attempt that was just asked for is about to end.
function keepFresh(wait) {
  setTimeout(async () => {
    const mayChange = await refresh().catch(() => {
      showFreshness(true);
      return true;
    });
    if (mayChange) keepFresh(Math.min(2 * wait, 2000));
  }, wait);
}

addEventListener("DOMContentLoaded", () => {
  for (const part of all("[data-live]")) served.set(part.id, part.outerHTML);
  localize(all("time"));
  all(timeFields).forEach(localizeField);
  setInterval(() => localize(all("time[data-form=relative]")), 1000);
  document.querySelector(".top [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center", container: "nearest" });
  if ("refresh" in document.body.dataset) keepFresh(250);

  const address = new URL(location.href);
  // A reload should not tell of an action again, nor post again for a new key.
  if (address.searchParams.has("done") || document.getElementById("new-key")) {
    address.searchParams.delete("done");
    history.replaceState(null, "", address);
  }
});
