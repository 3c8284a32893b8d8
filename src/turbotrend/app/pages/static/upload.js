// Sends dropped or chosen logs to the API, and shows what became of each. Uses dashboard.js.
"use strict";
(() => {
  const [form, progress, step, outcome] = ["upload", "progress", "step", "outcome"].map((id) => document.getElementById(id));
  const picker = form.querySelector("[type=file]");
  const bar = progress.querySelector("progress");

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function show(words, done, total) {
    step.textContent = words;
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
  }

  // Each file with its path inside what was dropped, since a folder's name may be its aircraft's.
  async function filesUnder(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) return [[await new Promise((...ends) => entry.file(...ends)), entry.fullPath]];
    const reader = entry.createReader();
    const entries = [];
    for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...batch);
    return (await Promise.all(entries.map(filesUnder))).flat();
  }

  function send(files) {
    const megabytes = files.reduce((sum, [file]) => sum + file.size, 0) / 1e6;
    if (!progress.hidden) return refuse(form, "Wait for this upload to finish, and then add the others.");
    if (!files.length) return refuse(form, "There were no files in that.");
    if (megabytes > form.dataset.limitMb) {
      return refuse(form, `That is ${Math.ceil(megabytes)} MB, and the limit is ${form.dataset.limitMb} MB. Add less at a time.`);
    }
    if (!form.reportValidity()) return;
    const body = new FormData();
    files.sort(([, one], [, other]) => one.localeCompare(other, "en", { numeric: true }));
    files.forEach(([file, path]) => body.append("files", file, path));
    refuse(form, null);
    progress.hidden = false;
    outcome.hidden = true;
    show("Uploading");

    // fetch can't tell how much has been sent.
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => show("Uploading", loaded, total);
    request.upload.onload = () => follow(request);
    request.onloadend = () => {
      progress.hidden = true;
      if (request.status === 200) report(request.response);
      else refuse(form, request.response?.error ?? NO_ANSWER);
    };
    request.open("POST", `/api/logs?${new URLSearchParams(fieldsOf(form))}`);
    request.send(body);
  }

  async function follow(request) {
    for (let now = null; request.readyState !== XMLHttpRequest.DONE; ) {
      show(now?.step ?? "Analysing", now?.done, now?.total);
      await new Promise((resolve) => setTimeout(resolve, 400));
      now = await fetch("/api/progress").then((answer) => answer.json(), () => null);
    }
  }

  function report({ files, notes, raised }) {
    const groups = ["refused", "duplicate", "accepted"].map((name) => files.filter((file) => file.outcome === name));
    const counts = groups.filter((group) => group.length).map((group) => `${group.length} ${group[0].outcome}`);
    outcome.querySelector("h2").textContent = `Files: ${counts.reverse().join(", ") || "none"}`;
    const alerts = raised.map(({ id, engine, alert }) =>
      element("p", { className: `note ${alert.status}` }, element("a", { href: `/alerts/${id}` }, `New alert on ${engine}`), ` (${alert.status}): ${alert.summary}`),
    );
    outcome.querySelector("#raised").replaceChildren(...alerts, ...notes.map((note) => element("p", { className: "muted" }, note)));
    const rows = groups.flat().map((file) =>
      element(
        "tr",
        {},
        element("td", {}, file.path),
        element("td", { className: `outcome ${file.outcome}` }, file.outcome[0].toUpperCase() + file.outcome.slice(1)),
        element("td", { className: "number" }, file.rows.toLocaleString("en")),
        element("td", {}, file.reason ?? file.notes.join(" ")),
      ),
    );
    outcome.querySelector("tbody").replaceChildren(...rows);
    form.reset(); // or the next aircraft's logs would be filed under this one
    outcome.hidden = false;
    outcome.focus();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  picker.addEventListener("change", () => {
    send([...picker.files].map((file) => [file, file.name]));
    picker.value = "";
  });
  // The whole page takes a drop: a near miss would otherwise make the browser open the file.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesUnder(entry) : [[file, file.name]];
    });
    try {
      send((await Promise.all(found)).flat());
    } catch (error) {
      refuse(form, `That could not be read: ${error.message}`);
    }
  });
})();
