// The heat map of who slows whom.

import { blend, inkFor, themeColour } from "./colours.js";
import { Card, clipped, element } from "./dom.js";
import { UNKNOWN, countOf, isKnown } from "./format.js";
import { NOTHING_LEARNED } from "./series.js";

// So that a few per cent do not look like a disaster.
const LEAST_SCALE = 1.5;
const ROOMY_WORKS = 9;

const card = new Card("interference");
let shown = null;

function cellOf(map, row, column, worst) {
  const slowdown = map.slowdown[row][column];
  if (!isKnown(slowdown)) return element("td", "muted", UNKNOWN);
  const observations = map.observations[row][column];
  const figure = slowdown.toFixed(slowdown < 9.95 ? 1 : 0);
  const cell = element("td", observations > 0 ? "observed" : "predicted", figure);
  const heat = Math.max(0, Math.log(slowdown) / Math.log(worst));
  const colour = blend(themeColour("heat-0"), themeColour("heat-1"), heat);
  cell.style.backgroundColor = colour;
  cell.style.color = inkFor(colour);
  cell.title =
    `${map.names[row]} takes ${slowdown.toFixed(2)} times as long beside ` +
    `${countOf(map.slots_beside[row][column], "slot")} of ${map.names[column]}: ` +
    (observations > 0 ? countOf(observations, "observation") : "predicted, as they have not met");
  return cell;
}

function tableOf(map, worst) {
  const { names } = map;
  const headings = names.map((name) => element("th", "", clipped("span", name)));
  const rows = names.map((name, row) =>
    element(
      "tr",
      "",
      clipped("th", name),
      ...names.map((_, column) => cellOf(map, row, column, worst)),
    ),
  );
  return element(
    "table",
    names.length > ROOMY_WORKS ? "map dense" : "map",
    element("thead", "", element("tr", "", element("td", ""), ...headings)),
    element("tbody", "", ...rows),
  );
}

function titleOf({ devices, names, works }) {
  const part = works > names.length ? `: the ${names.length} best known of ${works}` : "";
  return element("h3", "", devices.join(", ") + part);
}

function keyOf(worst) {
  return element(
    "ul",
    "legend key muted",
    element("li", "", "1×", element("span", "swatch ramp"), `${worst.toFixed(1)}×`),
    element("li", "", element("span", "swatch"), "observed"),
    element("li", "", element("span", "swatch predicted"), "only predicted"),
  );
}

export function drawInterference(model) {
  const known = model.maps.filter(({ names }) => names.length > 0);
  const maps = known.filter(({ slots }) => slots > 1);
  if (maps.length === 0) {
    explainInterference(
      known.length > 0 ? "With one slot, nothing runs beside anything." : NOTHING_LEARNED,
    );
    return;
  }
  // Drawing it again would take away the text under the pointer.
  const wanted = JSON.stringify([maps, themeColour("heat-0")]);
  if (wanted === shown) return;
  shown = wanted;
  const worst = Math.max(LEAST_SCALE, ...maps.flatMap((map) => map.slowdown.flat()));
  card.part(".summary").textContent = "How much a row is slowed by a column";
  card.show(...maps.flatMap((map) => [titleOf(map), tableOf(map, worst)]), keyOf(worst));
}

export function explainInterference(note) {
  shown = null;
  card.body.replaceChildren();
  card.explain(note);
}
