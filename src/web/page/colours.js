// The theme's colours, and who has which.

const PALETTE_SIZE = 7;

export function themeColour(name) {
  const value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return value.length === 4 ? value.replace(/\w/g, "$&$&") : value;
}

export function nthColour(n) {
  return themeColour(`colour-${n % PALETTE_SIZE}`);
}

function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

export function blend(from, to, part) {
  const ends = channels(to);
  const mixed = channels(from).map((value, i) => Math.round(value + (ends[i] - value) * part));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

// Black or white, whichever reads better on it.
export function inkFor(background) {
  const [red, green, blue] = channels(background).map((value) => (value / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000000" : "#ffffff";
}

// A name keeps its colour while it is in view. Those for which none is left share a grey.
export class Palette {
  constructor() {
    this.holders = new Array(PALETTE_SIZE).fill(null);
  }

  // The first names have the first claim.
  update(names) {
    const wanted = [...new Set(names)].slice(0, PALETTE_SIZE).sort();
    this.holders = this.holders.map((name) => (wanted.includes(name) ? name : null));
    for (const name of wanted) {
      if (!this.has(name)) this.holders[this.holders.indexOf(null)] = name;
    }
  }

  has(name) {
    return this.holders.includes(name);
  }

  colourOf(name) {
    return this.has(name) ? nthColour(this.holders.indexOf(name)) : themeColour("colour-other");
  }
}
