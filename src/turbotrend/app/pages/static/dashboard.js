// The dashboard's forms. Each posts its fields to the JSON API, and then the page is loaded afresh.
"use strict";
const NO_ANSWER = "The server did not answer. Check that it is still running, and try again.";

function refuse(form, reason) {
  const note = form.querySelector("[role=alert]");
  note.textContent = reason ?? "";
  note.hidden = !reason;
}

function fieldsOf(form) {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
  for (const input of form.querySelectorAll("[data-column]")) {
    const unit = input.closest("tr").querySelector("select").value;
    fields.values ??= {};
    if (input.value !== "") fields.values[input.dataset.name + (unit && ` (${unit})`)] = input.type === "number" ? input.valueAsNumber : input.value;
  }
  // A correction sends only what was changed.
  for (const input of form.querySelectorAll("[data-cell]")) {
    if (input.value !== input.defaultValue) fields.values = { ...fields.values, [input.dataset.cell]: input.value };
  }
  for (const input of form.querySelectorAll("[data-if-changed]")) {
    if (input.options ? input.selectedOptions[0].defaultSelected : input.value === input.defaultValue) delete fields[input.name];
  }
  return fields;
}

// The store accounts for a typed reading as it does for a file.
function problemIn(answer) {
  return answer?.error ?? answer?.files?.find((file) => file.outcome !== "accepted")?.reason;
}

// A reading that would be queried is not stored until its author has looked again.
function ask(form, queries) {
  const question = form.querySelector("#question");
  if (!question) return;
  question.hidden = question.querySelector("button").parentElement.hidden = !queries.length;
  question.querySelector("span").textContent = queries.map((each) => each.summary).join(" ");
  const columns = queries.map((each) => [each.channel, each.engine].join(" ").trim());
  for (const input of form.querySelectorAll("[data-column]")) input.ariaInvalid = columns.includes(input.dataset.column);
  form.querySelector("[aria-invalid=true]")?.focus({ preventScroll: true });
  question.scrollIntoView({ block: "nearest" });
}

async function submit(form, more = {}) {
  const fields = { ...fieldsOf(form), ...more };
  const button = form.querySelector("button:not([type=button])");
  button.disabled = true;
  refuse(form, null);
  ask(form, []);
  try {
    const asJson = { headers: { "content-type": "application/json" }, body: JSON.stringify(fields) };
    const request = { method: "POST", ...(fields.file ? { body: new FormData(form) } : asJson) };
    const answer = await (await fetch(form.dataset.api, request)).json();
    if (!problemIn(answer)) {
      const raised = (answer?.raised ?? []).map((each) => ` New alert on ${each.engine}: ${each.alert.summary}`);
      localStorage.setItem("by", fields.by);
      sessionStorage.setItem("done", [form.dataset.done, ...(answer?.notes ?? []).filter((note) => typeof note === "string")].join(" ").trim() + raised.join(""));
      form.reset();
      return location.reload();
    }
    if (answer.queries) {
      button.disabled = false;
      return ask(form, answer.queries);
    }
    refuse(form, problemIn(answer));
  } catch {
    refuse(form, NO_ANSWER);
  }
  button.disabled = false;
  button.focus();
}

// A label with data-when="kind=a b" is there only while the field `kind` is a or b.
function showWhatApplies(form) {
  for (const label of form.querySelectorAll("[data-when]")) {
    const [name, values] = label.dataset.when.split("=");
    label.hidden = label.control.disabled = !values.split(" ").includes(new FormData(form).get(name));
  }
}

for (const form of document.querySelectorAll("form[data-api]")) {
  form.elements.by.value ||= localStorage.getItem("by") ?? "";
  showWhatApplies(form);
  form.addEventListener("change", () => showWhatApplies(form));
  form.querySelector("#question button")?.addEventListener("click", () => submit(form, { ask: false }));
  form.addEventListener("input", () => form.querySelector("#question button")?.parentElement.toggleAttribute("hidden", true));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form);
  });
}

if (sessionStorage.getItem("done")) {
  const note = Object.assign(document.createElement("p"), { className: "note done no-print", role: "status" });
  note.textContent = sessionStorage.getItem("done");
  sessionStorage.removeItem("done");
  document.querySelector("main").append(note);
  setTimeout(() => note.remove(), 15_000);
}

document.getElementById("print")?.addEventListener("click", () => print());
