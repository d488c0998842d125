// Joins the server's answers and the viewer's choices to the cards.

import { Palette } from "./colours.js";
import { duration } from "./format.js";
import { drawInterference, explainInterference } from "./interference.js";
import { Poll } from "./poll.js";
import { drawQueue, explainQueue } from "./queue.js";
import { drawSeries, explainSeries } from "./series.js";
import { drawSlots, explainSlots } from "./slots.js";
import { drawTenants, explainTenants } from "./tenants.js";
import { drawTiles } from "./tiles.js";
import { canBeToken, findToken, setToken, token } from "./token.js";

const NEEDS_TOKEN = "Shown only with the token.";

const byId = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`input[name=${name}]:checked`).value;

const tenantPalette = new Palette();
const status = new Poll(() => "api/status", 1000, onAnswer);
const timeline = new Poll(() => `api/timeline/${chosen("window")}`, 1000, onAnswer);
const model = new Poll(() => "api/model", 2500, onAnswer);

function whyMissing(poll) {
  return poll.problem ? `Not available: ${poll.problem}.` : "Loading…";
}

function troubleOf({ answer, problem }) {
  if (problem) {
    const stale = answer ? " What is shown is out of date." : "";
    return `The daemon cannot be reached: ${problem}.${stale} Trying again…`;
  }
  return answer && answer.store_problem
    ? `The daemon cannot store jobs: ${answer.store_problem}`
    : "";
}

function drawFrame() {
  const { answer, problem } = status;
  const [state, look] = problem
    ? ["Unreachable", "bad"]
    : answer
      ? ["Live", "good"]
      : ["Connecting", ""];
  // Screen readers speak these whenever they are set.
  for (const [id, text] of [
    ["state", state],
    ["trouble", troubleOf(status)],
  ]) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  }
  byId("state").className = `pill ${look}`;
  byId("trouble").hidden = !troubleOf(status);
  document.querySelector("main").classList.toggle("stale", Boolean(problem));
  byId("unlock").hidden = Boolean(token());
  byId("forget").hidden = byId("colour-by").hidden = !token();
  if (!answer) return;
  byId("about").textContent =
    `Policy ${answer.policy} · up ${duration(answer.uptime_s)} · release ${answer.release}`;
}

function drawPrivateCards() {
  if (token() && status.answer) {
    drawQueue(status.answer, tenantPalette);
    drawTenants(status.answer, tenantPalette);
  } else {
    explainQueue(token() ? whyMissing(status) : NEEDS_TOKEN);
    explainTenants(token() ? whyMissing(status) : NEEDS_TOKEN);
  }
  if (token() && model.answer) drawInterference(model.answer);
  else explainInterference(token() ? whyMissing(model) : NEEDS_TOKEN);
}

function draw() {
  const { labels = [] } = timeline.answer || {};
  const { tenants = [] } = status.answer || {};
  tenantPalette.update([...labels.map(({ tenant }) => tenant), ...tenants.map(({ name }) => name)]);
  drawFrame();
  drawPrivateCards();
  if (status.answer) drawTiles(status.answer, model.answer);
  // Old lines under a live heading would pass for new ones.
  if (status.answer && timeline.answer && (status.problem || !timeline.problem)) {
    const key = chosen("colour-by");
    drawSlots(timeline.answer, status.answer.devices, key, tenantPalette);
    drawSeries(timeline.answer, status.answer, model.answer);
  } else {
    explainSlots(whyMissing(timeline));
    explainSeries(whyMissing(timeline));
  }
}

function useToken(text, wasRefused = false) {
  const isUsable = canBeToken(text);
  setToken(isUsable ? text : "");
  byId("refused").hidden = isUsable && !wasRefused;
  for (const poll of [status, timeline, model]) poll.restart();
  draw();
}

function onAnswer({ refused }) {
  if (refused && token()) useToken("", true);
  else draw();
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  useToken(byId("token").value.trim());
  byId("token").value = "";
});
byId("forget").addEventListener("click", () => useToken(""));
byId("window").addEventListener("change", () => timeline.restart());
byId("colour-by").addEventListener("change", draw);
addEventListener("hashchange", () => useToken(findToken()));
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
useToken(findToken());
