// On every page: tells of each site's waiting proposals and new alarms, by title, icon, chime and desktop notification.

import { byId, element } from "./dom.js";

// Long enough for a restart of the service to pass in silence.
const LOST_AFTER_MS = 20_000;
const REMIND_EVERY_MS = 120_000;
const MOST_LISTED = 3;
// By kind, the most pressing first: the word for the title, the icon, and the chime's notes in Hz.
const KINDS = {
  lost: { word: "NOT LIVE", icon: "logo-alarm", notes: [660, 440] },
  proposal: { word: "Approval needed", icon: "logo-asking", notes: [660, 880] },
  alarm: { word: "Alarm", icon: "logo-alarm", notes: [880, 660, 880] },
  override: { word: "Override changed", icon: "logo-asking", notes: [660, 880] },
};

const recall = (storage, key) => JSON.parse(storage[key] ?? "[]");
const title = document.title;
const strip = byId("attention");
const notifications = new Map();
let calls = [];
let heardAt = Date.now();
let chimedAt = Date.now();
let audio = null;
let owedChime = false;

function hear({ data }) {
  if (data.calls) [calls, heardAt] = [data.calls, Date.now()];
  else if (data.signedOut || Date.now() - heardAt > LOST_AFTER_MS) {
    const title = data.signedOut ? "You are signed out" : "curbwise is not answering";
    calls = [{ id: title, kind: "lost", title, text: "This page cannot tell you of proposals or alarms.", link: location.href }];
  }
  const dismissed = recall(localStorage, "dismissed");
  calls = calls.filter((call) => !dismissed.includes(call.id));
  announce();
  draw();
}

// The tab remembers what it has announced, so that going to another page repeats nothing.
function announce() {
  const [known, ids] = [recall(sessionStorage, "announced"), calls.map((call) => call.id)];
  const fresh = calls.filter((call) => !known.includes(call.id));
  sessionStorage.announced = JSON.stringify(ids);
  for (const [id, notification] of notifications) {
    if (ids.includes(id)) continue;
    notification.close();
    notifications.delete(id);
  }
  if (fresh.length > MOST_LISTED) {
    notify({ ...fresh[0], title: `${fresh.length} things need attention`, text: fresh.map((call) => call.title).join("\n") });
  } else fresh.forEach(notify);
  const answerable = "acts" in strip.dataset && calls.some(({ kind }) => kind === "proposal" || kind === "alarm");
  owedChime = fresh.length > 0 || (owedChime && calls.length > 0) || (answerable && Date.now() - chimedAt > REMIND_EVERY_MS);
  if (owedChime) chime((fresh[0] ?? calls[0]).kind);
}

function notify({ id, kind, title, text, link }) {
  if (globalThis.Notification?.permission !== "granted") return;
  try {
    // The tag makes one notification of those from several tabs.
    const options = { body: text, tag: id, icon: `/static/${KINDS[kind].icon}.svg`, requireInteraction: true };
    const notification = new Notification(title, options);
    notification.onclick = () => (focus(), link === location.pathname || location.assign(link));
    notifications.set(id, notification);
  } catch {
    // A phone's browser has none to give.
  }
}

// A browser keeps a page silent until someone has clicked on it. The chime is then still owed.
function chime(kind) {
  if (!localStorage.muted) {
    audio ??= Object.assign(new AudioContext(), { onstatechange: () => owedChime && audio.state === "running" && chime(kind) });
    if (audio.state !== "running") return void audio.resume();
    KINDS[kind].notes.forEach((frequency, place) => {
      const [start, tone, volume] = [audio.currentTime + place * 0.22, audio.createOscillator(), audio.createGain()];
      tone.frequency.value = frequency;
      volume.gain.setValueAtTime(0.3, start);
      volume.gain.exponentialRampToValueAtTime(0.001, start + 0.8);
      tone.connect(volume).connect(audio.destination);
      tone.start(start);
      tone.stop(start + 0.8);
    });
  }
  [owedChime, chimedAt] = [false, Date.now()];
}

function draw() {
  const kinds = [...calls.map((call) => call.kind), document.body.classList.contains("lost") && "lost"];
  const first = Object.keys(KINDS).find((kind) => kinds.includes(kind));
  const count = calls.length > 1 && first !== "lost" ? ` (${calls.length})` : "";
  document.title = first ? `${KINDS[first].word}${count} · ${title}` : title;
  const [link, icon] = [document.querySelector("link[rel=icon]"), `/static/${KINDS[first]?.icon ?? "logo"}.svg`];
  if (link.getAttribute("href") !== icon) link.href = icon;

  byId("allow-alerts").hidden = !(globalThis.Notification?.permission === "default" || owedChime);
  byId("mute").textContent = localStorage.muted ? "Turn the chime on" : "Turn the chime off";
  byId("no-notifications").hidden = globalThis.Notification?.permission === "granted";
  drawStrip(calls.filter((call) => !isOnThisPage(call)));
}

// A live page names its site in data-shows, and the overview, which shows them all, names none.
function isOnThisPage({ kind, site }) {
  const shows = byId("main")?.dataset.shows;
  return shows !== undefined && kind !== "override" && (!shows || !site || site === shows);
}

function drawStrip(listed) {
  const ids = listed.map((call) => call.id).join();
  if (strip.ids === ids) return;
  strip.ids = ids;
  const rows = listed.slice(0, MOST_LISTED).map(({ id, kind, title, text, link }) => {
    const row = element("p", { className: `call ${kind}-call` });
    row.append(element("a", { href: link, textContent: title }), element("span", { textContent: text }));
    if (kind === "override") row.append(element("button", { className: "link", textContent: "Dismiss", onclick: () => dismiss(id) }));
    return row;
  });
  if (listed.length > MOST_LISTED) rows.at(-1).append(element("a", { href: "/", textContent: `and ${listed.length - MOST_LISTED} more` }));
  strip.replaceChildren(...rows);
}

function dismiss(id) {
  localStorage.dismissed = JSON.stringify([id, ...recall(localStorage, "dismissed")].slice(0, 100));
  hear({ data: { calls } });
}

byId("allow-alerts").onclick = async () => {
  owedChime = true;
  chime("proposal");
  await globalThis.Notification?.requestPermission();
  draw();
};
byId("mute").onclick = () => {
  if (localStorage.muted) localStorage.removeItem("muted");
  else localStorage.muted = "yes";
  draw();
};

const worker = Object.assign(new Worker("/static/attention-worker.js"), { onmessage: hear });
addEventListener("acted", () => worker.postMessage("ask now"));
addEventListener("watched", draw);
// Browsers put idle tabs to sleep, but not one that holds a lock.
navigator.locks?.request("curbwise awake", { mode: "shared" }, () => new Promise(() => {}));
draw();
