// Fetches a replay or a report after the page has appeared. Leaving the page stops it.

import { byId, showFailure } from "./dom.js";

const holder = byId("report");

if (holder) {
  try {
    const response = await fetch(holder.dataset.load);
    if (response.ok) {
      holder.innerHTML = await response.text();
      drawFigures();
    } else showFailure(holder, (await response.json()).detail);
  } catch {
    showFailure(holder, "The service did not answer. Try again.");
  }
}
