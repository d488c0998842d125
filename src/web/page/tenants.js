// What each tenant has used, and what is left of its budgets.

import { Card, clipped, element, swatch, table } from "./dom.js";
import { count, duration, energy, isKnown } from "./format.js";

const HEADINGS = [["Tenant"], ["Jobs", "number"], ["Slot time", "number"], ["Energy", "number"]];

const card = new Card("tenants");

function barOf(part, colour) {
  const filled = element("div", "");
  filled.style.width = `${100 * Math.min(1, part)}%`;
  filled.style.color = colour;
  return element("div", "bar", filled);
}

function budgetsOf(tenant) {
  const renewal = isKnown(tenant.budget_renewed_in_s)
    ? `, renewed in ${duration(tenant.budget_renewed_in_s)}`
    : "";
  return [
    [tenant.budget_s, tenant.budget_used_s, duration],
    [tenant.budget_j, tenant.budget_used_j, energy],
  ]
    .filter(([budget]) => isKnown(budget))
    .map(([budget, used, format]) => {
      const isSpent = isKnown(used) && used >= budget;
      const words = `${format(used)} of ${format(budget)}${renewal}`;
      return isSpent
        ? element("p", "alarm", `Budget spent: ${words}`)
        : element("p", "muted", `Budget: ${words}`);
    });
}

function rowsOf(tenant, mostSeconds, colour) {
  const mark = isKnown(tenant.energy_j) && tenant.energy_quality !== "measured" ? "≈\u00a0" : "";
  const bar = barOf(mostSeconds > 0 ? tenant.slot_s / mostSeconds : 0, colour);
  const use = element("td", "", bar, ...budgetsOf(tenant));
  use.colSpan = HEADINGS.length;
  const figures = [count(tenant.jobs), duration(tenant.slot_s), mark + energy(tenant.energy_j)];
  return [
    element(
      "tr",
      "",
      clipped("td", tenant.name, swatch(colour)),
      ...figures.map((figure) => element("td", "number", figure)),
    ),
    element("tr", "use", use),
  ];
}

export function drawTenants({ tenants, tenant_count: total }, palette) {
  if (tenants.length === 0) {
    explainTenants("No tenant has run a job yet.");
    return;
  }
  const mostSeconds = Math.max(...tenants.map((tenant) => tenant.slot_s));
  const rows = tenants.flatMap((tenant) =>
    rowsOf(tenant, mostSeconds, palette.colourOf(tenant.name)),
  );
  const caption = tenants.some((tenant) => isKnown(tenant.energy_j))
    ? "≈ marks an estimated share of the measured energy."
    : "Energy is unavailable.";
  card.part(".summary").textContent =
    total > tenants.length
      ? `The ${tenants.length} of ${count(total)} that used most`
      : "Use so far";
  card.show(table(HEADINGS, rows), element("p", "caption", `Bars compare slot time. ${caption}`));
}

export function explainTenants(note) {
  card.body.replaceChildren();
  card.explain(note);
}
