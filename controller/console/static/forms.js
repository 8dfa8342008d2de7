// Sends each form with a data-request="METHOD /path" to the API, and says what came of it.

const PATIENCE_MS = 10_000;
// For each refusal that a person may overrule: its question, and the field that asked for the check.
const QUESTIONS = {
  congested: { title: "Send drivers into congestion?", field: "unless_congested" },
  changed: { title: "Someone else has just acted", field: "revision" },
};

const byId = (id) => document.getElementById(id);

function toast(text, failed = false) {
  const element = byId("toast");
  element.textContent = text;
  element.className = failed ? "failed" : "";
  clearTimeout(element.timer);
  element.timer = setTimeout(() => (element.textContent = ""), failed ? 12_000 : 3000);
}

function confirmed(title, text, verb) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  dialog.querySelector(".danger").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function send(request, fields) {
  const [method, path] = request.split(" ");
  const inQuery = method === "DELETE";
  try {
    const response = await fetch(inQuery ? `${path}?${new URLSearchParams(fields)}` : path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: inQuery ? undefined : JSON.stringify(fields),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return { ...(response.status === 204 ? {} : await response.json()), ok: response.ok };
  } catch {
    return { ok: false, detail: "The service did not answer, so this may not have taken effect. Check the sign." };
  }
}

async function submit(form, button) {
  const { request, confirm, then } = form.dataset;
  const verb = button.textContent;
  const fields = Object.fromEntries(new FormData(form, button));
  if ("minutes" in fields) fields.minutes = Number(fields.minutes);
  const mistake = form.querySelector(".mistake");
  mistake?.replaceChildren();
  if (confirm && !(await confirmed("Are you sure?", confirm, verb))) return;

  let answer = await send(request, fields);
  for (let question; (question = QUESTIONS[answer.code]); answer = await send(request, fields)) {
    dispatchEvent(new Event("acted"));
    if (!(await confirmed(question.title, answer.detail, `${verb} anyway`))) return;
    delete fields[question.field];
  }
  dispatchEvent(new Event("acted"));
  if (!answer.ok) return mistake ? mistake.replaceChildren(answer.detail) : toast(answer.detail, true);

  form.reset();
  form.closest("dialog")?.close();
  if (then === "reload") location.reload();
  else if (then === "token") showToken(answer.token);
  else toast(`Done: ${verb}`);
}

function showToken(token) {
  const dialog = byId("token");
  dialog.querySelector("code").textContent = token;
  dialog.onclose = () => location.reload();
  dialog.showModal();
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.request) return;
  event.preventDefault();
  if (form.sending) return;
  form.sending = true;
  await submit(form, event.submitter).finally(() => (form.sending = false));
});

function markDuration(form, minutes) {
  for (const button of form.querySelectorAll("[data-minutes]")) button.ariaPressed = button.dataset.minutes === minutes;
}

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { open, close, minutes } = button.dataset;
  if (open) byId(open).showModal();
  if (close !== undefined) button.closest("dialog").close();
  if (minutes) markDuration(button.form, (button.form.elements.minutes.value = minutes));
});
addEventListener("input", ({ target }) => target.name === "minutes" && markDuration(target.form, target.value));
addEventListener("reset", ({ target }) => markDuration(target, target.elements.minutes?.defaultValue));
