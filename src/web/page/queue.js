// The first jobs that wait, each with its reason, and those that run.

import { Card, clipped, element, swatch, table } from "./dom.js";
import { count, duration, isKnown } from "./format.js";

const HEADINGS = [["Job"], ["Tenant"], ["Name"], ["State"], ["For", "number"], ["Why"]];

const card = new Card("queue");

function rowOf(job, palette) {
  const runs = job.state === "running";
  const progress =
    runs && isKnown(job.groups)
      ? `; ${count(job.groups_done)} of ${count(job.groups)} groups done`
      : "";
  return element(
    "tr",
    "",
    element("td", "muted", String(job.id)),
    clipped("td", job.tenant, swatch(palette.colourOf(job.tenant))),
    clipped("td", job.name),
    element("td", "", element("span", runs ? "pill good" : "pill", job.state)),
    element("td", "number", duration(runs ? job.run_s : job.wait_s)),
    element("td", "muted", job.reason + progress),
  );
}

export function drawQueue({ jobs, waiting, running }, palette) {
  if (jobs.length === 0) {
    explainQueue("No job is waiting or running.");
    return;
  }
  const part = jobs.length < waiting + running ? `; the oldest ${jobs.length} are shown` : "";
  card.part(".summary").textContent = `${count(waiting)} waiting, ${count(running)} running${part}`;
  const { scrollTop } = card.body;
  card.show(
    table(
      HEADINGS,
      jobs.map((job) => rowOf(job, palette)),
    ),
  );
  card.body.scrollTop = scrollTop;
}

export function explainQueue(note) {
  card.body.replaceChildren();
  card.explain(note);
}
