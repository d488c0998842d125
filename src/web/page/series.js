// The cards with a chart: power, the models' error, temperatures and the CPU's load.

import { Chart } from "./chart.js";
import { nthColour, themeColour } from "./colours.js";
import { celsius, energy, isKnown, percent, power } from "./format.js";

export const NOTHING_LEARNED =
  "Nothing has been learned yet. The model learns from jobs as they run.";

const charts = {
  power: new Chart("power", power),
  error: new Chart("error", percent),
  temperature: new Chart("temperature", celsius, { fromZero: false }),
  cpu_load: new Chart("load", percent),
};

function linesOf(timeline, quantity) {
  return timeline.series
    .filter((series) => series.quantity === quantity && series.values.some(isKnown))
    .map(({ name, values }, i) => ({ name, values, colour: nthColour(i) }));
}

function drawOrExplain(quantity, timeline, note) {
  const lines = linesOf(timeline, quantity);
  if (lines.length > 0) charts[quantity].draw(timeline, lines);
  else charts[quantity].card.explain(note);
}

function describeMeter(meter) {
  if (meter.gap) return `${meter.name} cannot be read: ${meter.gap}`;
  return (
    `${meter.name}: ${energy(meter.meter_j)} measured by ${meter.source}, of which an estimated ` +
    `${energy(meter.tenants_j)} tenants, ${energy(meter.idle_j)} idle and ` +
    `${energy(meter.unassigned_j)} unassigned.` +
    (meter.resting ? " Resting, to keep the cap." : "")
  );
}

function drawPower(timeline, { meters, notes }) {
  const chart = charts.power;
  const measured = linesOf(timeline, "power");
  const remarks = [...meters.map(describeMeter), ...(notes || [])];
  if (measured.length === 0) {
    const cause =
      meters.length === 0
        ? "This machine has no power sensor that can be read, so energy is unavailable."
        : "No reading in this time.";
    chart.card.explain([cause, ...remarks].join("\n"));
    return;
  }
  const alone = measured.length === 1;
  const lines = measured.flatMap((line) => {
    const meter = meters.find(({ name }) => name === line.name) || {};
    const level = (name, watts, style, colour) => ({
      name: alone ? name : `${line.name} ${name}`,
      values: line.values.map(() => watts),
      colour: alone ? themeColour(colour) : line.colour,
      style,
    });
    const levels = [
      level("cap", meter.cap_w, "dashed", "colour-5"),
      level("idle", meter.idle_watts, "dotted", "muted"),
    ];
    return [line, ...levels.filter(({ values }) => isKnown(values[0]))];
  });
  chart.draw(timeline, lines);
  chart.card.part(".caption").textContent = remarks.join("\n");
}

export function drawSeries(timeline, status, model) {
  drawPower(timeline, status);
  const hasLearned = model && model.learners.some(({ works }) => works > 0);
  drawOrExplain(
    "error",
    timeline,
    hasLearned ? "No prediction was checked in this time." : NOTHING_LEARNED,
  );
  drawOrExplain(
    "temperature",
    timeline,
    "This machine has no temperature sensor that can be read.",
  );
  drawOrExplain("cpu_load", timeline, "No reading in this time.");
}

export function explainSeries(note) {
  for (const chart of Object.values(charts)) chart.card.explain(note);
}
