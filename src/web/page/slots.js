// Who held each slot over time. A bin is filled as high as its slots were busy.

import { LEFT_MARGIN, RIGHT_MARGIN } from "./chart.js";
import { Palette, inkFor, nthColour, themeColour } from "./colours.js";
import { Card, clipped, element, showTip, swatch } from "./dom.js";
import { countOf, duration, timeTicks } from "./format.js";

const TITLE_HEIGHT = 20;
const AXIS_HEIGHT = 18;
const LANES_HEIGHT = 220; // of all together, unless that leaves each too little
const TEXT_HEIGHT = 13;

const card = new Card("slots");
const canvas = card.part("canvas");
const kernelPalette = new Palette();
let drawn = null;

function nameOfLane({ first, last }) {
  if (first === null) return "shared";
  return first === last ? String(first) : `${first}–${last}`;
}

// Stretches of bins with one label, as [first, end).
function runsOf({ busy, labels }) {
  const runs = [];
  busy.forEach((percent, bin) => {
    if (percent === 0) return;
    const label = labels ? labels[bin] : -1;
    const last = runs[runs.length - 1];
    if (last && last.end === bin && last.label === label) last.end++;
    else runs.push({ first: bin, end: bin + 1, label });
  });
  return runs;
}

class Painter {
  constructor(timeline, colourOf) {
    this.timeline = timeline;
    this.colourOf = colourOf;
    this.width = canvas.clientWidth;
    this.plotWidth = this.width - LEFT_MARGIN - RIGHT_MARGIN;
    const lanes = timeline.devices.reduce((sum, device) => sum + device.lanes.length, 0);
    this.pitch = Math.max(6, Math.min(40, Math.floor(LANES_HEIGHT / lanes)));
    this.rows = [];

    const height = timeline.devices.length * TITLE_HEIGHT + lanes * this.pitch + AXIS_HEIGHT;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  xOf(bin) {
    return Math.round(LEFT_MARGIN + (this.plotWidth * bin) / this.timeline.bins);
  }

  write(text, x, y, align, colour = themeColour("muted")) {
    this.pen.fillStyle = colour;
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  paint(devices) {
    let top = 0;
    for (const device of this.timeline.devices) {
      const { model } = devices.find(({ name }) => name === device.name) || {};
      const title = [device.name, countOf(device.slots, "slot"), model].filter(Boolean).join(" · ");
      this.write(title, LEFT_MARGIN, top + TITLE_HEIGHT / 2, "left");
      top += TITLE_HEIGHT;
      for (const [i, lane] of device.lanes.entries()) {
        if (i % Math.ceil(TEXT_HEIGHT / this.pitch) === 0) {
          const name =
            this.pitch < TEXT_HEIGHT && lane.first !== null ? lane.first : nameOfLane(lane);
          this.write(name, LEFT_MARGIN - 7, top + this.pitch / 2, "right");
        }
        this.paintLane(lane, top);
        this.rows.push({ device, lane, top });
        top += this.pitch;
      }
    }
    const seconds = Math.round(this.timeline.bins * this.timeline.bin_s);
    for (const { v, label } of timeTicks(seconds, this.width)) {
      const x = this.xOf(this.timeline.bins * (1 + v / seconds));
      this.write(label, x, top + AXIS_HEIGHT / 2 + 2, "center");
    }
  }

  paintLane(lane, top) {
    const { pen, timeline } = this;
    const height = this.pitch - (this.pitch > TEXT_HEIGHT ? 3 : 1);
    // What the trace does not reach back to is left blank, as it need not have been idle.
    const known = this.xOf(timeline.lost_s / timeline.bin_s);
    pen.fillStyle = themeColour("track");
    pen.fillRect(known, top, Math.max(0, this.xOf(timeline.bins) - known), height);
    for (const { first, end, label } of runsOf(lane)) {
      const colour = this.colourOf(label);
      const width = this.xOf(end) - this.xOf(first);
      const right = this.xOf(end) - (width > 6 ? 1 : 0);
      pen.fillStyle = colour;
      for (let bin = first; bin < end; bin++) {
        const filled = Math.max(1, Math.round((height * lane.busy[bin]) / 100));
        const x = this.xOf(bin);
        pen.fillRect(x, top + height - filled, Math.min(right, this.xOf(bin + 1)) - x, filled);
      }
      if (label < 0 || height < TEXT_HEIGHT) continue;
      const { name } = timeline.labels[label];
      const isFull = lane.busy.slice(first + 1, end - 1).every((percent) => percent > 75);
      if (isFull && pen.measureText(name).width + 10 < width) {
        this.write(
          name,
          this.xOf(first) + width / 2,
          top + height / 2 + 0.5,
          "center",
          inkFor(colour),
        );
      }
    }
  }

  describe(x, y) {
    const { bins, bin_s: binSeconds, labels } = this.timeline;
    const row = this.rows.find(({ top }) => y >= top && y < top + this.pitch);
    const bin = Math.floor(((x - LEFT_MARGIN) / this.plotWidth) * bins);
    if (!row || !row.lane.busy[bin]) return "";
    const label = labels && labels[row.lane.labels[bin]];
    return (
      (label ? `${label.name}, of ${label.tenant}\n` : "") +
      `${row.device.name}:${nameOfLane(row.lane)}, ${row.lane.busy[bin]}% busy, ` +
      `${duration((bins - bin) * binSeconds)} ago`
    );
  }
}

function drawLegend(entries) {
  const items = entries.map(([name, colour]) =>
    element("li", "", swatch(colour), clipped("span", name)),
  );
  card.part(".legend").replaceChildren(...items);
}

// `key` is that of a label: "tenant" or "name".
export function drawSlots(timeline, devices, key, tenantPalette) {
  card.show();
  let colourOf = () => nthColour(0);
  if (timeline.labels) {
    const names = [...new Set(timeline.labels.map((label) => label[key]))].sort();
    kernelPalette.update(key === "name" ? names : []);
    const palette = key === "name" ? kernelPalette : tenantPalette;
    const colours = timeline.labels.map((label) => palette.colourOf(label[key]));
    const other = themeColour("colour-other");
    colourOf = (label) => colours[label] || other;
    const named = names.filter((name) => palette.has(name));
    const entries = named.map((name) => [name, palette.colourOf(name)]);
    drawLegend(named.length < names.length ? [...entries, ["others", other]] : entries);
  } else {
    drawLegend([["busy", colourOf()]]);
  }
  const kept = duration(timeline.bins * timeline.bin_s - timeline.lost_s);
  card.part(".caption").textContent =
    timeline.lost_s > 0 ? `There were too many jobs to keep: only the last ${kept} are whole.` : "";
  drawn = new Painter(timeline, colourOf);
  drawn.paint(devices);
}

export function explainSlots(note) {
  drawn = null;
  card.explain(note);
}

canvas.addEventListener("pointermove", (event) => {
  showTip(event, drawn ? drawn.describe(event.offsetX, event.offsetY) : "");
});
canvas.addEventListener("pointerleave", (event) => showTip(event, ""));
