// Requests that may take a while, for the pages about logs. Uses dashboard.js.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showProgress(form, words, done, total) {
  const bar = form.querySelector("progress");
  if (!bar) return;
  bar.parentElement.hidden = !words;
  form.querySelector("#step").textContent = words ?? "";
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

// Posts files or JSON. Gives the answer; or else shows the refusal in the form, and gives null.
function post(form, address, body) {
  const buttons = form.querySelectorAll("button");
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" }); // fetch can't tell how much has been sent

  async function follow() {
    for (let now = null; request.readyState !== XMLHttpRequest.DONE; ) {
      showProgress(form, now?.step ?? "Working", now?.done, now?.total);
      await new Promise((resolve) => setTimeout(resolve, 400));
      now = await fetch("/api/progress").then((answer) => answer.json(), () => null);
    }
  }

  return new Promise((resolve) => {
    refuse(form, null);
    buttons.forEach((button) => (button.disabled = true));
    showProgress(form, "Sending");
    request.upload.onprogress = ({ loaded, total }) => showProgress(form, "Sending", loaded, total);
    request.upload.onload = follow;
    request.onloadend = () => {
      showProgress(form, null);
      buttons.forEach((button) => (button.disabled = false));
      if (request.status !== 200) refuse(form, request.response?.error ?? NO_ANSWER);
      else if (body.by) localStorage.setItem("by", body.by);
      resolve(request.status === 200 ? request.response : null);
    };
    request.open("POST", address);
    if (body instanceof FormData) return request.send(body);
    request.setRequestHeader("content-type", "application/json");
    request.send(JSON.stringify(body));
  });
}

// Goes to the outcomes of an import. One that had no files but clutter has none.
function showOutcomes(added) {
  if (!added.id) sessionStorage.setItem("done", "There were no logs in that.");
  location.replace(added.id ? `/upload?import=${added.id}` : "/upload");
}

for (const input of document.querySelectorAll("[name=by]")) input.value ||= localStorage.getItem("by") ?? "";
