// Small helpers for the page. Text always goes in as text, never as markup.

/** `kind` is a tag with any classes, as in "div.legend". Attributes named on… are listeners. */
export function element(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.map((name) => `abm-${name}`));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A cleared canvas that matches its size on the page, with coordinates in CSS pixels. */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  const { fontSize, fontFamily } = getComputedStyle(canvas);
  context.font = `${0.85 * parseFloat(fontSize)}px ${fontFamily}`;
  return { context, width, height, em: parseFloat(fontSize) };
}

const PRECISE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function format(value) {
  if (value === null) return "none";
  return typeof value === "number" ? (Math.abs(value) >= 1000 ? WHOLE : PRECISE).format(value) : String(value);
}
