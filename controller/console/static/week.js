// Fetches the week after the page has appeared, and again as it ages. Leaving the page stops the work.

const STALE_AFTER_MS = 15 * 60_000;
const CHECK_EVERY_MS = 30_000;

const holder = document.getElementById("week");
let askedAt = 0;

function fail(text) {
  holder.replaceChildren(Object.assign(document.createElement("p"), { className: "caution", role: "alert", textContent: text }));
  askedAt = 0;
}

async function loadIfStale() {
  if (document.hidden || holder.ariaBusy || Date.now() - askedAt < STALE_AFTER_MS) return;
  [askedAt, holder.ariaBusy] = [Date.now(), "true"];
  try {
    const response = await fetch(holder.dataset.load);
    if (response.ok) holder.innerHTML = await response.text();
    else fail(response.status === 401 ? "You are signed out. Reload the page to sign in." : (await response.json()).detail);
  } catch {
    fail("The service did not answer. Trying again shortly.");
  }
  holder.ariaBusy = null;
}

document.addEventListener("visibilitychange", loadIfStale);
setInterval(loadIfStale, CHECK_EVERY_MS);
loadIfStale();
