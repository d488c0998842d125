// Quantities in words. One that is not known is a dash, never 0.

export const UNKNOWN = "–";

export function isKnown(value) {
  return typeof value === "number";
}

function rounded(value) {
  return Math.abs(value) >= 100 ? count(Math.round(value)) : String(Number(value.toPrecision(3)));
}

// `units` are sizes and names, smallest first.
function inUnits(value, units) {
  if (!isKnown(value)) return UNKNOWN;
  const [size, name] = units.filter(([each], i) => i === 0 || Math.abs(value) >= each).pop();
  return `${rounded(Number((value / size).toFixed(2)))}\u00a0${name}`;
}

export function count(value) {
  return isKnown(value) ? value.toLocaleString("en") : UNKNOWN;
}

export function countOf(value, thing) {
  return `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return inUnits(seconds, [[1e-3, "ms"]]);
  if (!isKnown(seconds)) return UNKNOWN;
  const [size, name] = seconds < 180 ? [1, "s"] : seconds < 3600 ? [60, "min"] : [3600, "h"];
  return `${rounded(Number((seconds / size).toFixed(1)))}\u00a0${name}`;
}

export function energy(joules) {
  return inUnits(joules, [
    [1, "J"],
    [1e3, "kJ"],
    [3.6e6, "kWh"],
  ]);
}

export function power(watts) {
  return inUnits(watts, [
    [1, "W"],
    [1e3, "kW"],
  ]);
}

export function percent(value) {
  return isKnown(value) ? `${Number(value.toFixed(1))}%` : UNKNOWN;
}

export function celsius(value) {
  return isKnown(value) ? `${Number(value.toFixed(1))}\u00a0°C` : UNKNOWN;
}

// The marks of a time axis that ends now, at 0.
export function timeTicks(seconds, pixels) {
  const steps = pixels > 520 ? (seconds === 60 ? 6 : 5) : 2;
  return Array.from({ length: steps + 1 }, (_, i) => {
    const ago = (seconds * (steps - i)) / steps;
    return { v: -ago, label: ago === 0 ? "now" : `−${ago} s` };
  });
}
