// Keeps the calendar fresh, and fetches the week when that changes or the week ages. Leaving the page stops the work.

import { byId, showFailure } from "./dom.js";

const STALE_AFTER_MS = 15 * 60_000;
const CHECK_EVERY_MS = 10_000;

const [week, list] = ["week", "entries"].map(byId);
let listed = null;
let asked = null;

function fail(text) {
  showFailure(week, text);
  week.ariaBusy = asked = null;
}

async function get(url, signal) {
  const response = await fetch(url, { signal }).catch(() => null);
  if (response?.ok) return response.text();
  if (response?.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  throw new Error((await response?.json().catch(() => null))?.detail ?? "The service did not answer. Trying again shortly.");
}

async function loadList() {
  const html = await get(list.dataset.load);
  if (html === listed) return;
  const open = list.querySelector("details")?.open;
  list.innerHTML = listed = html;
  if (open) list.querySelector("details")?.toggleAttribute("open", true);
}

async function loadWeekIfStale() {
  const { version } = list.firstElementChild.dataset;
  if (asked?.version === version && Date.now() - asked.at < STALE_AFTER_MS) return;
  asked?.work.abort();
  const work = new AbortController();
  [asked, week.ariaBusy] = [{ version, at: Date.now(), work }, "true"];
  try {
    [week.innerHTML, week.ariaBusy] = [await get(week.dataset.load, work.signal), null];
  } catch (error) {
    if (!work.signal.aborted) throw error;
  }
}

const refresh = () => document.hidden || loadList().then(loadWeekIfStale).catch((error) => fail(error.message));

addEventListener("acted", refresh);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, CHECK_EVERY_MS);
refresh();
