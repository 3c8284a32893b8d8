// The look at an upload: sends a person's choices, and then shows the look again or adds the logs. Uses answers.js.
"use strict";
(() => {
  const form = document.getElementById("look");
  const tables = [...form.querySelectorAll("[data-recorder]")];
  const [add, lookAgain] = form.querySelectorAll("button");
  const addLabel = add.textContent;
  const profile = form.elements.profile?.value;

  function named(attribute) {
    const inputs = [...form.querySelectorAll(`[data-${attribute}]`)];
    const changed = inputs.filter((input) => input.value.trim() && input.value !== input.defaultValue);
    return Object.fromEntries(changed.map((input) => [input.dataset[attribute], input.value]));
  }

  function choices() {
    const answers = Object.fromEntries(tables.filter(isChanged).map((table) => [table.dataset.recorder, answersIn(table)]));
    return { groups: named("group"), logs: named("log"), answers, profile: form.elements.profile?.value, ...signature() };
  }

  const signature = () => (form.elements.by.value.trim() ? { by: form.elements.by.value } : {});
  const readsDifferently = () => tables.some(isChanged) || form.elements.profile?.value !== profile;

  function showWhatApplies() {
    lookAgain.hidden = !readsDifferently() && !Object.keys({ ...named("group"), ...named("log") }).length;
    add.textContent = readsDifferently() ? "Add the logs" : addLabel;
    // Stored logs are read again under someone's name, and so are a sheet's corrections made.
    const rereads = tables.some((table) => table.dataset.stored > 0 && (isChanged(table) || "drafted" in table.closest("section").dataset));
    const label = document.getElementById("signature");
    label.hidden = !(form.elements.by.required = rereads || "mayCorrect" in label.dataset);
  }

  async function submit(action) {
    const address = form.dataset.upload;
    if (action === "discard") return (await post(form, `${address}/discard`, {})) && location.replace("/upload");
    let given = choices();
    if (action === "look" || readsDifferently()) {
      const answer = await post(form, `${address}/look`, given);
      if (!answer) return;
      const { recorders, groups } = answer.preview;
      const asksMore = recorders.some((each) => each.problems.length) || groups.some((each) => each.doubt);
      if (action === "look" || asksMore) return location.replace(location.pathname);
      given = signature();
    } else if (form.dataset.readable === "0") {
      return refuse(form, "None of the files can be read yet. Say what their columns are, or cancel.");
    }
    const added = await post(form, `${address}/add`, given);
    if (added) showOutcomes(added);
  }

  // Each of a group's files gets a field of its own only when the group is opened: there may be thousands.
  for (const list of form.querySelectorAll("[data-logs]")) {
    const row = (log) => {
      const input = element("input", { placeholder: "Another aircraft", maxLength: 100, ariaLabel: `Aircraft of only ${log}` });
      input.dataset.log = log;
      input.setAttribute("list", "aircraft");
      return element("li", {}, element("span", {}, log), input);
    };
    list.parentElement.addEventListener("toggle", () => list.append(...JSON.parse(list.dataset.logs).map(row)), { once: true });
  }
  form.addEventListener("input", showWhatApplies);
  form.addEventListener("change", showWhatApplies);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(event.submitter.value);
  });
  showWhatApplies();
})();
