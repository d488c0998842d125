// The figures at the top.

import { element } from "./dom.js";
import { UNKNOWN, count, countOf, isKnown, percent, power } from "./format.js";

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function slotsTile({ devices }) {
  const inState = (...states) =>
    sum(devices.flatMap((device) => states.map((state) => device.states[state])));
  const out = inState("drained", "quarantined");
  return [
    "Slots busy",
    `${count(inState("busy", "draining"))} of ${count(sum(devices.map(({ slots }) => slots)))}`,
    out > 0 ? `${count(out)} out of service` : `on ${devices.map(({ name }) => name).join(", ")}`,
  ];
}

// Meters may overlap, as a board's does with its processor's, so they are not added up.
function powerTile({ meters }) {
  const [meter] = meters.filter(({ watts }) => isKnown(watts)).sort((a, b) => b.watts - a.watts);
  if (!meter) return ["Power", UNKNOWN, meters.length === 0 ? "no sensor" : "no reading"];
  const cap = isKnown(meter.cap_w) ? `, cap ${power(meter.cap_w)}` : "";
  return ["Power", power(meter.watts), `${meter.name}, measured${cap}`];
}

function errorTile(model) {
  const learners = model ? model.learners : [];
  const learner = learners.find(({ recent_error_percent: error }) => isKnown(error));
  if (!learner) return ["Model error", UNKNOWN, model ? "no prediction checked yet" : ""];
  const basis = `${learner.devices.join(", ")}, ${countOf(learner.rows_kept, "observation")}`;
  return ["Model error", percent(learner.recent_error_percent), basis];
}

function doneTile({ ended }) {
  const others = ["failed", "cancelled", "lost"].filter((state) => ended[state] > 0);
  const detail = others.map((state) => `${count(ended[state])} ${state}`).join(", ");
  return ["Done", count(ended.done), detail || "since the daemon started"];
}

export function drawTiles(status, model) {
  const tiles = [
    slotsTile(status),
    ["Running", count(status.running), status.running === 1 ? "job" : "jobs"],
    ["Waiting", count(status.waiting), status.waiting === 1 ? "job" : "jobs"],
    doneTile(status),
    powerTile(status),
    errorTile(model),
  ].map(([name, figure, detail]) =>
    element(
      "div",
      "tile",
      element("span", "muted", name),
      element("strong", "", figure),
      element("small", "muted", detail),
    ),
  );
  document.getElementById("tiles").replaceChildren(...tiles);
}
