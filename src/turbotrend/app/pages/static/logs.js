// Moves, removes or lets back the logs that are ticked, and renames an aircraft. Uses requests.js.
"use strict";
(() => {
  const [form, rename, all] = ["logs", "rename", "all"].map((id) => document.getElementById(id));
  const boxes = [...form.querySelectorAll("[name=log]")];
  const DONE = { move: "", remove: "Removed.", "let-back": "Let back." };

  // "All" reaches beyond this page.
  const chosen = () => (all?.checked ? form.dataset.all.split(" ") : boxes.filter((box) => box.checked).map((box) => box.value));

  form.addEventListener("change", ({ target }) => {
    if (target === all) boxes.forEach((box) => (box.checked = all.checked));
    else if (boxes.includes(target)) all.checked = false;
    const count = chosen().length;
    form.querySelector(".actions").hidden = !count;
    document.getElementById("chosen").textContent = `${count.toLocaleString("en")} ${count === 1 ? "log is" : "logs are"} chosen.`;
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [action, { by, why, to }] = [event.submitter.value, form.elements];
    if (action === "move" && !to.value.trim()) return refuse(form, "Say which aircraft they are to be moved to.");
    const body = { logs: chosen().map(Number), by: by.value, why: why.value, ...(action === "move" && { to: to.value }) };
    const answer = await post(form, `/api/logs/${action}`, body);
    if (!answer) return;
    sessionStorage.setItem("done", [DONE[action], ...answer.notes].join(" ").trim());
    form.reset();
    location.reload();
  });

  rename.addEventListener("submit", async (event) => {
    event.preventDefault();
    const answer = await post(rename, "/api/aircraft/rename", fieldsOf(rename));
    if (!answer) return;
    sessionStorage.setItem("done", `It is now called ${answer.aircraft}.`);
    location.replace(`/logs?${new URLSearchParams({ aircraft: answer.aircraft })}`);
  });
})();
