// Changes a recorder's answers. Uses answers.js.
"use strict";
document.getElementById("recorder").addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const answers = event.submitter.value === "forget" ? {} : answersIn(form.querySelector("[data-recorder]"));
  const answer = await post(form, form.dataset.address, { answers, by: form.elements.by.value });
  if (!answer) return;
  sessionStorage.setItem("done", answer.notes.join(" ") || "No stored log had to be read again.");
  location.replace(location.pathname);
});
