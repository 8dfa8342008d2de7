// Keeps the page's regions up to date, and raises the warning as soon as it cannot.

import { byId, element } from "./dom.js";

const EVERY_MS = 1000;
const LOST_AFTER_MS = 4000;

let heardAt = Date.now();
let signedOut = false;
let lastAsked = 0;

// Changes only what differs, so that focus, a selection and a click in progress all survive an update.
// An element with another id is another thing, and is replaced: a click on it must not land on its successor.
function patch(parent, wanted) {
  const have = [...parent.childNodes];
  [...wanted.childNodes].forEach((node, place) => {
    const old = have[place];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName || old.id !== node.id) old.replaceWith(node);
    else if (old.nodeType !== Node.ELEMENT_NODE) old.nodeValue !== node.nodeValue && (old.nodeValue = node.nodeValue);
    else if (!old.isEqualNode(node)) {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      patch(old, node);
    }
    have[place] = null;
  });
  for (const extra of have) extra?.remove();
}

async function update() {
  const asked = ++lastAsked;
  const have = [...document.querySelectorAll("[data-stamp]")].map((region) => region.dataset.stamp);
  try {
    const url = `${byId("main").dataset.changes}?have=${have}`;
    const response = await fetch(url, { signal: AbortSignal.timeout(LOST_AFTER_MS) });
    signedOut = response.status === 401;
    const changes = response.ok && (await response.json());
    // An answer that a later question has overtaken would put old news back.
    if (changes && asked === lastAsked) {
      for (const [name, [stamp, html]] of Object.entries(changes)) {
        if (!byId(name)) continue;
        patch(byId(name), element("template", { innerHTML: html }).content);
        byId(name).dataset.stamp = stamp;
      }
      heardAt = Date.now();
    }
  } catch {
    // Whatever the cause, `watch` reports the silence.
  }
  watch();
}

function watch() {
  const silence = Date.now() - heardAt;
  const lost = signedOut || silence > LOST_AFTER_MS;
  document.body.classList.toggle("lost", lost);
  byId("lost").hidden = !lost;
  dispatchEvent(new Event("watched"));
  if (!lost) return;
  const seconds = Math.round(silence / 1000);
  byId("lost-title").textContent = signedOut ? "Not live: you are signed out." : "Not live: the service is not answering.";
  byId("lost-age").textContent = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  byId("lost-retry").hidden = signedOut;
  byId("lost-sign-in").hidden = !signedOut;
}

addEventListener("acted", update);
// A browser slows the timers of a hidden tab, so what it holds may be old when it is shown again.
document.addEventListener("visibilitychange", () => document.hidden || (watch(), update()));
setInterval(() => document.hidden || watch(), EVERY_MS / 2);
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  await update();
}
