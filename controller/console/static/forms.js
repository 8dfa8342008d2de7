// Sends each form with a data-request="METHOD /path" to the API, and says what came of it.
// Fields that are named after the path go in the query. A form may have its own `toFields` and `explain`.

import { byId, element } from "./dom.js";

const PATIENCE_MS = 10_000;
// How long a sign is given to confirm a message before it is named as not having done so.
const CONFIRMATION_MS = 8000;
// A second click or tap this soon and this near is half of a double one, even if the browser does not count it so.
const DOUBLE_CLICK_MS = 700;
const DOUBLE_CLICK_PX = 16;
// For each refusal that a person may overrule: its question, and the field that asked for the check.
const QUESTIONS = {
  congested: { title: "Send drivers there?", field: "unless_congested" },
  changed: { title: "Someone else has just acted", field: "revision" },
  displacing: { title: "Another override is in the way", field: "unless_displacing" },
};

let lastClick = null;
let lastAction = 0;

function toast(parts, failed = false) {
  const holder = byId("toast");
  holder.replaceChildren(...parts);
  holder.className = failed ? "failed" : "";
  clearTimeout(holder.timer);
  holder.timer = setTimeout(() => holder.replaceChildren(), failed ? 20_000 : 3000);
}

// Gives the key of the choice that was made, or nothing. The last choice is the drastic one.
function ask(title, text, choices) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  const buttons = Object.entries(choices).map(([value, textContent]) => element("button", { value, textContent, className: "primary" }));
  buttons.at(-1).className = "danger";
  const footer = dialog.querySelector("footer");
  footer.replaceChildren(footer.firstElementChild, ...buttons);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

async function send(request, fields) {
  const [method, path, ...named] = request.split(" ");
  const hasBody = !["GET", "DELETE"].includes(method);
  const { query = [], body = [] } = Object.groupBy(Object.entries(fields), ([name]) => (hasBody && !named.includes(name) ? "body" : "query"));
  try {
    const response = await fetch(query.length ? `${path}?${new URLSearchParams(query)}` : path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: hasBody ? JSON.stringify(Object.fromEntries(body)) : undefined,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return { ...(response.status === 204 ? {} : await response.json()), ok: response.ok, signedOut: response.status === 401 };
  } catch {
    return { ok: false, detail: "The service did not answer, so this may not have taken effect. Check the sign." };
  }
}

// Sends it again for as long as the person overrules what stands in its way. Gives nothing if they do not.
async function insist(request, fields, verb) {
  for (;;) {
    const answer = await send(request, fields);
    dispatchEvent(new Event("acted"));
    // The page changes under the pointer now, however long the answer took.
    if (lastClick) lastClick.at = performance.now();
    const question = QUESTIONS[answer.code];
    if (!question) return answer;
    const choices = answer.resumable
      ? { resume: `${verb}, then resume it`, end: `${verb}, and end it` }
      : { yes: `${verb} anyway` };
    const choice = await ask(question.title, answer.detail, choices);
    if (!choice) return null;
    if (answer.resumable) fields.resume = choice === "resume";
    if (answer.revision && "revision" in fields) fields.revision = answer.revision;
    delete fields[question.field];
  }
}

async function submit(form, button) {
  const { request, confirm, then } = form.dataset;
  const verb = button.textContent;
  const fields = form.toFields?.() ?? Object.fromEntries(new FormData(form, button));
  if ("minutes" in fields) fields.minutes = Number(fields.minutes);
  const mistake = form.querySelector(".mistake");
  mistake?.replaceChildren();
  if (confirm && !(await ask("Are you sure?", confirm, { yes: verb }))) return;

  const answer = await insist(request, fields, verb);
  if (!answer) return;
  if (!answer.ok) {
    // In another tab, so that what was typed here stays.
    const signIn = answer.signedOut ? [" ", element("a", { href: "/sign-in", target: "_blank", textContent: "Sign in again" })] : [];
    return mistake ? mistake.replaceChildren(form.explain?.(answer.detail) ?? answer.detail, ...signIn) : toast([answer.detail, ...signIn], true);
  }
  lastAction++;
  form.reset();
  form.closest("dialog")?.close();
  if (then === "reload") location.reload();
  else if (then === "token") showToken(answer.token);
  else if (then === "sign") followToTheSigns(verb, answer);
  else toast([`Done: ${verb}`]);
}

// "Done" is said only once every sign that can answer has the message.
async function followToTheSigns(verb, { site, unreached }) {
  const [action, deadline] = [lastAction, Date.now() + CONFIRMATION_MS];
  while (unreached.length && unreached.every((sign) => sign.pending) && Date.now() < deadline) {
    toast([`Sent: ${verb}. Waiting for the sign…`]);
    await new Promise((resolve) => setTimeout(resolve, 500));
    unreached = (await send(`GET /api/sites/${site}`, {})).unreached ?? unreached;
    if (action !== lastAction) return;
  }
  if (!unreached.length) return toast([`Done: ${verb}`]);
  const lines = unreached.map(({ name, cause, pending }) => `${pending ? "Not confirmed" : "Not reached"}: ${name}. ${cause}.`);
  toast([[`${verb} is recorded, and curbwise keeps trying.`, ...lines].join("\n")], true);
}

function showToken(token) {
  const dialog = byId("token");
  dialog.querySelector("code").textContent = token;
  dialog.onclose = () => location.reload();
  dialog.showModal();
}

function copy(button) {
  getSelection().selectAllChildren(button.form.querySelector("code"));
  // The newer clipboard API is not offered to a console that is served without TLS.
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}

function openAfresh(dialog, button) {
  dialog.querySelector("form").reset();
  dialog.querySelector(".mistake").replaceChildren();
  dialog.dispatchEvent(new CustomEvent("opened", { detail: button.dataset }));
  dialog.showModal();
}

function markDuration(form, minutes) {
  for (const button of form.querySelectorAll("[data-minutes]")) button.ariaPressed = button.dataset.minutes === minutes;
}

// The first click can put another button under the pointer, and the second must not press that one.
function dropSecondClick(event) {
  if (!event.detail) return; // it came from the keyboard
  const click = { x: event.clientX, y: event.clientY, at: performance.now() };
  const near = lastClick && Math.hypot(click.x - lastClick.x, click.y - lastClick.y) < DOUBLE_CLICK_PX;
  if (near && (event.detail > 1 || click.at - lastClick.at < DOUBLE_CLICK_MS)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else lastClick = event.target.closest("[data-open], [data-request] button:not([type=button]), .danger, .primary") && click;
}

addEventListener("click", dropSecondClick, { capture: true });
addEventListener("keydown", () => (lastClick = null));
addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { open, minutes } = button.dataset;
  if (open) openAfresh(byId(open), button);
  if ("close" in button.dataset) button.closest("dialog").close();
  if ("copy" in button.dataset) copy(button);
  if (minutes) markDuration(button.form, (button.form.elements.minutes.value = minutes));
});
addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.request) return;
  event.preventDefault();
  if (form.sending) return;
  form.sending = true;
  await submit(form, event.submitter).finally(() => (form.sending = false));
});
addEventListener("input", ({ target }) => target.name === "minutes" && markDuration(target.form, target.value));
addEventListener("reset", ({ target }) => markDuration(target, target.elements.minutes?.defaultValue));
