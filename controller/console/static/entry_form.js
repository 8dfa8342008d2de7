// The form for a calendar entry. It turns what staff choose into the API's fields, which the service alone checks.

import { byId, element } from "./dom.js";

const form = byId("entry").querySelector("form");
const controls = form.elements;
const mistake = form.querySelector(".mistake");
const preview = byId("preview");
const NUMBERS = ["lanes_closed", "lanes", "capacity_percent", "demand_percent"];
// The control for each field that the service may find fault with, where their names differ.
const CONTROL_OF = { people: "crowd", vehicles: "crowd", repeat: "begins" };
const LABEL_OF = { reason: "Name", start: "Starts", end: "End", repeat: "Hours", lanes_closed: "Lanes closed", bars: "Automation" };

let changing = null;
let previewing = null;

// A control holds no seconds or offset, so a time that was not touched is sent back as it came.
const asTyped = (time) => time?.slice(0, 16) ?? "";
const time = (name, typed) => (typed && typed === asTyped(changing?.[name]) ? changing[name] : typed || null);

function entryFields() {
  const typed = new FormData(form);
  const fields = { reason: typed.get("reason"), roadway: typed.get("roadway"), bars: typed.get("bars") || null };
  for (const name of ["start", "end"]) fields[name] = time(name, typed.get(name));
  for (const name of NUMBERS) if (typed.has(name)) fields[name] = Number(typed.get(name));
  if (typed.get("capacity") === "closed") fields.capacity_percent = 0;
  if (typed.has("crowd")) fields[typed.get("unit")] = Number(typed.get("crowd"));
  if (typed.has("begins")) fields.repeat = `${typed.getAll("days")} ${typed.get("begins")}-${typed.get("ends")}`;
  return fields;
}

function fill(entry) {
  const crowd = entry.people ?? entry.vehicles;
  const [capacity, demand] = [entry.capacity_percent, entry.demand_percent].map((percent) => (percent === 100 ? null : percent));
  const values = {
    ...entry,
    capacity: entry.lanes ? "lanes" : capacity === 0 ? "closed" : capacity && "capacity",
    capacity_percent: capacity,
    demand: [crowd && "crowd", demand !== null && "demand"].filter(Boolean).join(" "),
    demand_percent: demand,
    crowd,
    unit: entry.vehicles ? "vehicles" : "people",
    when: entry.repeat ? "repeats" : entry.end ? "once" : "for_good",
    start: asTyped(entry.start),
    end: asTyped(entry.end),
  };
  for (const control of form.querySelectorAll("select, input:not([type=checkbox])")) control.value = values[control.name] ?? "";
  if (entry.days) controls.days.forEach((tick, day) => (tick.checked = entry.days.includes(day)));
}

function showWhatApplies() {
  const chosen = ["capacity", "demand", "when"].flatMap((name) => controls[name].value.split(" "));
  for (const part of form.querySelectorAll("[data-with]")) {
    part.hidden = part.disabled = !part.dataset.with.split(" ").some((choice) => chosen.includes(choice));
  }
  const once = chosen.includes("once");
  const oneCrowd = once && chosen.includes("crowd");
  controls.end.required = once;
  byId("start-hint").textContent = changing ? "" : oneCrowd ? "if empty, 2 hours before" : "if empty, now";
  byId("end-label").replaceChildren(oneCrowd ? "All there by " : "Ends ", element("small", { textContent: once ? "" : "if empty, never" }));
  const noDay = chosen.includes("repeats") && !form.querySelector("[name=days]:checked");
  controls.days[0].setCustomValidity(noDay ? "Choose at least one day." : "");
}

function dropPreview() {
  previewing?.abort();
  preview.replaceChildren();
}

function clearFault() {
  mistake.replaceChildren();
  for (const control of controls) control.ariaInvalid = null;
}

// The service names a field as the API has it. Gives the fault in the form's words, and marks the control.
function pointAt(detail) {
  const [, field, cause] = detail.match(/^(\w+): (.*)/s) ?? [];
  const control = field && controls[CONTROL_OF[field] ?? field];
  if (!control) return detail;
  control.ariaInvalid = "true";
  control.focus();
  return `${LABEL_OF[field] ?? field[0].toUpperCase() + field.slice(1).replace("_", " ")}: ${cause}`;
}

function open({ entry, begun }) {
  changing = entry ? JSON.parse(entry) : null;
  if (changing) fill(changing);
  const { calendar } = form.dataset;
  form.dataset.request = changing ? `PUT ${calendar}/${changing.id} revision mistake` : `POST ${calendar}`;
  byId("entry-title").textContent = changing ? `Change entry ${changing.id}` : "Add to the calendar";
  byId("correction").hidden = begun === undefined;
  clearFault();
  showWhatApplies();
}

async function showPreview() {
  if (!form.reportValidity()) return;
  dropPreview();
  clearFault();
  const { signal } = (previewing = new AbortController());
  preview.append(element("p", { className: "empty", innerHTML: "<progress></progress><br>Working it out" }));
  preview.scrollIntoView({ block: "nearest" });
  try {
    const response = await fetch(form.dataset.preview + (changing ? `?replaces=${changing.id}` : ""), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(entryFields()),
      signal,
    });
    preview.innerHTML = response.ok ? await response.text() : "";
    if (response.ok) preview.firstElementChild.scrollIntoView({ block: preview.offsetLeft > controls.reason.offsetLeft ? "nearest" : "start" });
    else mistake.textContent = pointAt((await response.json()).detail);
  } catch {
    if (signal.aborted) return;
    preview.replaceChildren();
    mistake.textContent = "The service did not answer.";
  }
}

// These two are for forms.js, which sends it.
form.toFields = () => ({ ...entryFields(), ...(changing && { revision: changing.revision, mistake: controls.mistake.checked }) });
form.explain = pointAt;

byId("entry").addEventListener("opened", ({ detail }) => open(detail));
byId("entry").addEventListener("close", dropPreview);
byId("show-preview").addEventListener("click", showPreview);
form.addEventListener("input", ({ target }) => {
  clearFault();
  showWhatApplies();
  if (target.name !== "reason") dropPreview();
});
