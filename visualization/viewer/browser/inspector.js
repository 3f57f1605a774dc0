// The details of whatever was clicked, kept up to date as the model runs.

import { button, element, format, setText } from "./dom.js";

export class Inspector {
  constructor(toggle) {
    this.title = element("div.heading");
    this.toggle = button("", toggle);
    this.body = element("div");
    const head = element("div.row", {}, this.title, this.toggle);
    this.node = element("div.panel.inspector", { role: "region", "aria-label": "Details" }, head, this.body);
  }

  show({ details, inspectable, closable }) {
    this.node.hidden = !inspectable;
    this.toggle.hidden = !closable || (details?.closed ?? null) === null;
    setText(this.toggle, details?.closed ? "Open it" : "Close it");
    setText(this.title, details?.title ?? "Look inside");
    const content = JSON.stringify(details);
    if (content === this.content) return;
    this.content = content;
    if (!details) return this.body.replaceChildren(element("span.aside", {}, "Click a place or an agent in the picture."));
    this.body.replaceChildren(...details.facts.map(fact), ...details.bars.map(bars));
  }
}

function fact([name, value]) {
  return element("div.row", {}, element("span", {}, name), element("b", {}, format(value)));
}

function bars({ title, shares, colour }) {
  const rows = shares.flatMap(([label, share]) => {
    const bar = element("i");
    Object.assign(bar.style, { width: `${100 * share}%`, background: colour });
    return [element("span", {}, label), element("div", {}, bar), element("b", {}, `${(100 * share).toFixed(0)}%`)];
  });
  return element("div", {}, element("div.aside", {}, title), element("div.bars", {}, ...rows));
}
