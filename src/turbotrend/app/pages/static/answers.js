// The tables in which a person says what each column is. Uses requests.js.
"use strict";

function controlsOf(row) {
  const [meaning, engine, unit] = row.querySelectorAll("select");
  return { meaning, engine, unit, fullScale: row.querySelector("input") };
}

// Offers only the engines and the units that suit the meaning.
function fitToMeaning(row) {
  const { meaning, engine, unit, fullScale } = controlsOf(row);
  const suits = meaning.selectedOptions[0].dataset;
  const units = suits.units ? suits.units.split(" ") : [];
  const wanted = unit.value || (unit.options.length && row.dataset.fitted === meaning.value ? "" : row.dataset.unit);
  if (wanted && units.length && !units.includes(wanted) && meaning.value === row.dataset.meaning) units.push(wanted);
  unit.replaceChildren(new Option("Not given", ""), ...units.map((each) => new Option(each, each, false, each === wanted)));
  unit.hidden = !units.length;
  engine.hidden = !("ofEngine" in suits);
  fullScale.hidden = !("share" in suits) || ["", "%"].includes(unit.value);
  row.dataset.fitted = meaning.value;
}

// As a map file has it: "E1 tgt (°C)".
function answerIn(row) {
  const { meaning, engine, unit } = controlsOf(row);
  const position = !engine.hidden && engine.value ? `E${engine.value} ` : "";
  return position + meaning.value + (unit.value && ` (${unit.value})`);
}

// A recorder's earlier answers, and what has been changed on the page. What the reader saw by itself stays its own.
function answersIn(table) {
  const answers = JSON.parse(table.dataset.answers);
  for (const row of table.querySelectorAll("[data-name]")) {
    const { meaning, fullScale } = controlsOf(row);
    if (answerIn(row) !== row.dataset.shown) answers.columns = { ...answers.columns, [row.dataset.name]: answerIn(row) };
    const scale = fullScale.hidden ? "" : fullScale.value;
    if (scale !== fullScale.defaultValue) answers.full_scale = { ...answers.full_scale, [meaning.value]: Number(scale) || undefined };
  }
  for (const input of table.querySelectorAll("[data-setting]")) {
    answers[input.dataset.setting] = (input.type === "number" ? input.valueAsNumber : input.value) || undefined;
  }
  return answers;
}

function isChanged(table) {
  return JSON.stringify(answersIn(table)) !== table.dataset.shown;
}

for (const table of document.querySelectorAll("[data-recorder]")) {
  for (const row of table.querySelectorAll("[data-name]")) {
    const { meaning } = controlsOf(row);
    meaning.append(document.getElementById("meanings").content.cloneNode(true));
    if (![...meaning.options].some((each) => each.value === row.dataset.meaning)) meaning.add(new Option(row.dataset.meaning));
    meaning.value = row.dataset.meaning;
    fitToMeaning(row);
    row.dataset.shown = answerIn(row);
    row.addEventListener("change", () => {
      fitToMeaning(row);
      row.querySelector(".result").classList.toggle("outdated", answerIn(row) !== row.dataset.shown);
    });
  }
  table.dataset.shown = JSON.stringify(answersIn(table));
}
