// Makes the page's elements. Strings become text nodes here, and nothing else adds to the page, so
// no name can become markup.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// One line, which is cut if it is too long, and is whole under the pointer.
export function clipped(tag, text, ...before) {
  const made = element(tag, "clip", ...before, text);
  made.title = text;
  return made;
}

export function swatch(colour, style = "") {
  const made = element("span", `swatch ${style}`);
  made.style.color = colour;
  return made;
}

// Each heading is a text and a class.
export function table(headings, rows) {
  const cells = headings.map(([text, className]) => element("th", className, text));
  const head = element("thead", "", element("tr", "", ...cells));
  return element("table", "rows", head, element("tbody", "", ...rows));
}

// A section of the page, which shows either its body or a note on why it has none.
export class Card {
  constructor(id) {
    this.section = document.getElementById(id);
    this.body = this.part(".body");
  }

  part(selector) {
    return this.section.querySelector(selector);
  }

  show(...children) {
    this.part(".note").hidden = true;
    this.body.hidden = false;
    if (children.length > 0) this.body.replaceChildren(...children);
  }

  explain(note) {
    this.part(".note").textContent = note;
    this.part(".note").hidden = false;
    this.body.hidden = true;
    this.part(".heading .legend, .summary").replaceChildren();
  }
}

export function showTip(event, text) {
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  tip.textContent = text;
  if (!text) return;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.min(event.clientX + 12, room)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}
