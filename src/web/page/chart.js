// Lines over time, drawn by dygraphs. It writes labels as HTML, so it is given numbers alone, and
// the legend is ours.

import { themeColour } from "./colours.js";
import { Card, clipped, element, swatch } from "./dom.js";
import { timeTicks } from "./format.js";

// Beside the plot, in pixels. The slots have the same, so that their times line up.
export const LEFT_MARGIN = 52;
export const RIGHT_MARGIN = 14;

const TICK_SIZE = 3;
const PATTERNS = { dashed: [6, 4], dotted: [2, 3] };

export class Chart {
  constructor(id, format, { fromZero = true } = {}) {
    this.card = new Card(id);
    this.format = format;
    this.fromZero = fromZero;
    this.graph = null;
    this.pointedBin = null;
  }

  // Each line has a name, a colour, a value for each of the timeline's bins, and maybe a style.
  draw(timeline, lines) {
    if (!window.Dygraph) {
      this.card.explain("This program was built without libjs-dygraphs, which draws the charts.");
      return;
    }
    this.card.show();
    this.lines = lines;
    const rows = Array.from({ length: timeline.bins }, (_, bin) => [
      (bin + 1 - timeline.bins) * timeline.bin_s,
      ...lines.map((line) => line.values[bin]),
    ]);
    const options = this.options(Math.round(timeline.bins * timeline.bin_s));
    if (this.graph) {
      this.graph.updateOptions({ ...options, file: rows });
      this.graph.resize();
    } else {
      const { Dygraph } = window;
      Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];
      this.graph = new Dygraph(this.card.part(".chart"), rows, options);
    }
    this.drawLegend();
  }

  options(seconds) {
    const series = {};
    this.lines.forEach((line, i) => {
      series[`line${i}`] = {
        color: line.colour,
        strokeWidth: line.style ? 1.2 : 1.6,
        strokePattern: PATTERNS[line.style] || null,
        fillGraph: this.fromZero && !line.style,
      };
    });
    const pointAt = (bin) => {
      this.pointedBin = bin;
      this.drawLegend();
    };
    return {
      labels: ["time", ...Object.keys(series)],
      series,
      dateWindow: [-seconds, 1e-3], // a mark at the very end would not be drawn
      valueRange: this.range(),
      fillAlpha: 0.1,
      gridLineColor: themeColour("line"),
      gridLineWidth: 1,
      axisLineColor: themeColour("line"),
      axisTickSize: TICK_SIZE,
      rightGap: RIGHT_MARGIN,
      interactionModel: {},
      highlightCallback: (_event, _x, _points, bin) => pointAt(bin),
      unhighlightCallback: () => pointAt(null),
      axes: {
        x: {
          drawGrid: false,
          axisLabelWidth: 44,
          ticker: (_from, _to, pixels) => timeTicks(seconds, pixels),
        },
        y: {
          axisLabelWidth: LEFT_MARGIN - 2 * TICK_SIZE,
          pixelsPerLabel: 20,
          axisLabelFormatter: (value) => this.format(value),
        },
      },
    };
  }

  // With room above the highest line, and never so narrow that noise fills it.
  range() {
    const values = this.lines.flatMap((line) => line.values).filter((value) => value !== null);
    if (values.length === 0) return [0, 1];
    const highest = Math.max(...values);
    return this.fromZero
      ? [0, Math.max(1, 1.12 * highest)]
      : [Math.min(...values) - 3, highest + 3];
  }

  drawLegend() {
    const entries = this.lines.map(({ name, colour, style, values }) => {
      const value = values[this.pointedBin === null ? values.length - 1 : this.pointedBin];
      const figure = element("b", "", this.format(value));
      return element("li", "", swatch(colour, style), clipped("span", name), figure);
    });
    this.card.part(".legend").replaceChildren(...entries);
  }
}
