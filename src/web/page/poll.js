// Keeps asking the server for one answer.

import { token } from "./token.js";

const PATIENCE_MS = 15000;

async function ask(path) {
  try {
    const response = await fetch(path, {
      headers: token() ? { Authorization: `Bearer ${token()}` } : {},
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.ok) return { answer: await response.json() };
    return { refused: response.status === 401, problem: (await response.text()).trim() };
  } catch {
    return { problem: "its HTTP server does not answer" };
  }
}

export class Poll {
  constructor(pathOf, gapMs, onChange) {
    this.pathOf = pathOf;
    this.gapMs = gapMs;
    this.onChange = onChange;
    this.round = 0;
    this.answer = null; // the last good one
    this.problem = null;
  }

  // Forgets what it has, and what is under way, which may be for another token.
  restart() {
    this.answer = null;
    this.problem = null;
    this.run(++this.round);
  }

  async run(round) {
    if (round !== this.round) return;
    const outcome = document.hidden && this.answer ? null : await ask(this.pathOf());
    if (round !== this.round) return;
    setTimeout(() => this.run(round), this.gapMs);
    if (!outcome) return;
    this.answer = outcome.answer || this.answer;
    this.problem = outcome.answer ? null : outcome.problem || "its server gave no reason";
    this.onChange(outcome);
  }
}
