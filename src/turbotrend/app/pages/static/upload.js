// Sends dropped or chosen logs to the server, for a look before they are added. Uses requests.js.
"use strict";
(() => {
  const form = document.getElementById("upload");
  const picker = form.querySelector("[type=file]");

  // Each file with its path inside what was dropped, since a folder's name may be its aircraft's.
  async function filesUnder(entry) {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) return [[await new Promise((...ends) => entry.file(...ends)), entry.fullPath]];
    const reader = entry.createReader();
    const entries = [];
    for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...batch);
    return (await Promise.all(entries.map(filesUnder))).flat();
  }

  async function send(files) {
    const megabytes = files.reduce((sum, [file]) => sum + file.size, 0) / 1e6;
    if (!document.getElementById("progress").hidden) return refuse(form, "Wait for this upload to finish, and then add the others.");
    if (!files.length) return refuse(form, "There were no files in that.");
    if (megabytes > form.dataset.limitMb) {
      return refuse(form, `That is ${Math.ceil(megabytes)} MB, and the limit is ${form.dataset.limitMb} MB. Add less at a time.`);
    }
    if (!form.reportValidity()) return;
    const body = new FormData();
    files.sort(([, one], [, other]) => one.localeCompare(other, "en", { numeric: true }));
    files.forEach(([file, path]) => body.append("files", file, path));
    const waiting = await post(form, `/api/uploads?${new URLSearchParams(fieldsOf(form))}`, body);
    if (!waiting) return;
    form.reset(); // or the next aircraft's logs would be filed under this one
    if (waiting.preview.recorders.length) return location.assign(`/upload/${waiting.id}`);
    // There is nothing to store and nothing to ask, so only the outcomes are left to give.
    const added = await post(form, `/api/uploads/${waiting.id}/add`, {});
    if (added) showOutcomes(added);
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
