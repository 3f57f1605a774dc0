// The live chart, and under it every metric's present value. Clicking a metric charts it.

import { blank, button, element, format, setText } from "./dom.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const words = (name) => name.replaceAll("_", " ");

export class Chart {
  constructor() {
    this.title = element("div.heading");
    this.canvas = element("canvas", { role: "img", "aria-label": "Chart" });
    this.readouts = element("div.readouts");
    this.node = element("div.panel.chart", {}, this.title, element("div.canvas", {}, this.canvas), this.readouts);
    this.chosen = null; // a metric to chart in place of the model's own choice
  }

  show(frame) {
    this.frame = frame;
    this.rows ??= frame.metrics.map(([name]) => this.addReadout(name));
    this.draw();
  }

  addReadout(name) {
    const choose = () => {
      const { metrics, reference } = this.frame.chart;
      this.chosen = [...metrics, reference, this.chosen].includes(name) ? null : name;
      this.draw();
    };
    const [key, value] = [element("i"), element("b")];
    const row = button(key, choose, { title: "Chart this" });
    row.append(element("span", {}, words(name)), value);
    this.readouts.append(row);
    return { key, value };
  }

  curves() {
    const { chart, metrics, history } = this.frame;
    const curve = (name, look) => {
      const index = metrics.findIndex(([metric]) => metric === name);
      return { index, values: history[1 + index], dash: [], ...look };
    };
    if (this.chosen) return [curve(this.chosen, { colour: chart.colours[1], width: 2.5 })];
    const colour = (order) => chart.colours[order % chart.colours.length];
    return [
      ...chart.metrics.map((name, order) => curve(name, { colour: colour(order), width: order ? 2 : 4 })),
      ...(chart.reference ? [curve(chart.reference, { colour: "black", width: 1.5, dash: [6, 4], steps: true })] : []),
    ];
  }

  draw() {
    if (!this.frame) return;
    const { chart, metrics, history } = this.frame;
    const curves = this.curves();
    setText(this.title, this.chosen ? words(this.chosen) : chart.axis);
    this.rows.forEach(({ key, value }, index) => {
      const curve = curves.find((curve) => curve.index === index);
      key.style.borderTop = curve ? `3px ${curve.steps ? "dashed" : "solid"} ${curve.colour}` : "";
      setText(value, format(metrics[index][1]));
    });

    const { context, width, height, em } = blank(this.canvas);
    const box = { left: 3 * em, right: width - 1.2 * em, top: 0.6 * em, bottom: height - 2.4 * em };
    const ticks = history[0];
    const x = timeAxis(ticks, curves[0].values, chart.log_time, box);
    const y = valueAxis(curves, box);
    paintAxes(context, box, x, y, em, chart.log_time ? "tick (logarithmic)" : "tick");
    for (const { values, colour, width, dash, steps } of curves) {
      context.beginPath();
      values.forEach((value, point) => {
        if (Number.isNaN(value)) return; // a gap is a value that did not exist then
        const before = values[point - 1];
        if (!Number.isFinite(before)) context.moveTo(x.at(ticks[point]), y.at(value));
        else if (steps) context.lineTo(x.at(ticks[point]), y.at(before));
        context.lineTo(steps && point === values.length - 1 ? box.right : x.at(ticks[point]), y.at(value));
      });
      Object.assign(context, { strokeStyle: colour, lineWidth: (width * em) / 15, lineJoin: "bevel" });
      context.setLineDash(dash);
      context.stroke();
    }
    context.setLineDash([]);
  }
}

function roundMarks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((size) => size * power).find((size) => (high - low) / size <= most) ?? 10 * power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step + 0);
}

function timeAxis(ticks, values, isLog, { left, right }) {
  const last = Math.max(ticks.at(-1), 10);
  if (!isLog) return { marks: roundMarks(0, last, 5), at: (tick) => left + ((right - left) * tick) / last };
  const firstMeasured = ticks[values.findIndex(Number.isFinite)] ?? 1;
  const [low, high] = [Math.log10(Math.max(Math.min(firstMeasured / 1.5, last / 10), 1)), Math.log10(last)];
  const at = (tick) => left + ((right - left) * Math.max(Math.log10(tick) - low, 0)) / (high - low);
  const marks = Array.from({ length: 19 }, (_, power) => (high - low < 2.5 ? [1, 3] : [1]).map((size) => size * 10 ** power));
  return { marks: marks.flat().filter((mark) => mark >= 10 ** low && mark <= last), at };
}

function valueAxis(curves, { top, bottom }) {
  const known = curves.flatMap(({ values }) => [...values.filter(Number.isFinite)]);
  let [low, high] = [Math.min(...known), Math.max(...known)];
  if (!known.length || (low >= 0 && high <= 1)) [low, high] = [0, 1]; // most likely a share
  const room = high - low > 1e-9 * Math.abs(high) ? 0.04 * (high - low) : 0.1 * Math.abs(high);
  [low, high] = [low - room, high + room];
  return { marks: roundMarks(low, high, 6), at: (value) => bottom - ((bottom - top) * (value - low)) / (high - low) };
}

function paintAxes(context, { left, right, top, bottom }, x, y, em, label) {
  context.fillStyle = "#e6e8ec";
  for (const mark of y.marks) context.fillRect(left, Math.round(y.at(mark)), right - left, 1);
  for (const mark of x.marks) context.fillRect(Math.round(x.at(mark)), top, 1, bottom - top);
  Object.assign(context, { fillStyle: "#55595f", textAlign: "right", textBaseline: "middle" });
  for (const mark of y.marks) context.fillText(SHORT.format(mark), left - em / 3, y.at(mark));
  context.textAlign = "center";
  for (const mark of x.marks) context.fillText(SHORT.format(mark), x.at(mark), bottom + 0.8 * em);
  context.fillText(label, (left + right) / 2, bottom + 1.8 * em);
}
