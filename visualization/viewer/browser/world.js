// The picture of the world: fits a scene to the canvas, zooms and pans, and reports clicks in the scene's own units.

import { blank, button, element } from "./dom.js";
import { isEmpty, paint, paintNames, sample } from "./layers.js";

const REACH = 9; // pixels within which the pointer is on something

export class World {
  /** `pointer` has click(at), drag(points) and isDrawing(). A place is given as [x, y, how near counts]. */
  constructor(pointer) {
    this.canvas = element("canvas", { role: "img", "aria-label": "The world" });
    this.legend = element("div.legend", { role: "list", "aria-label": "Legend" });
    this.zooms = element(
      "div.zoom",
      {},
      button("+", () => this.zoomBy(1.6), { "aria-label": "Zoom in" }),
      button("−", () => this.zoomBy(1 / 1.6), { "aria-label": "Zoom out" }),
    );
    this.node = element("div.world", {}, element("div.canvas", {}, this.canvas), this.legend);
    this.listen(pointer);
  }

  show(frame) {
    if (frame.run !== this.frame?.run) {
      Object.assign(this, { zoom: 1, pan: [0, 0], bounds: null, keys: new Map() });
      this.legend.replaceChildren();
    }
    this.frame = frame;
    this.updateLegend(frame.scene.layers);
    this.draw();
  }

  draw() {
    if (!this.frame) return;
    const { scene, details } = this.frame;
    const { context, width, height, em } = blank(this.canvas);
    const view = (this.view = this.fit(scene, width, height, em));
    if (scene.grid) paintGround(context, scene.grid, view);
    for (const layer of scene.layers) paint(context, layer, view);
    for (const layer of scene.layers) paintNames(context, layer, view, em, width);
    if (details?.point) {
      context.beginPath();
      context.arc(view.x(details.point[0]), view.y(details.point[1]), 0.75 * view.landmark, 0, 2 * Math.PI);
      for (const [strokeStyle, lineWidth] of [["white", 5], ["black", 2]]) {
        Object.assign(context, { strokeStyle, lineWidth }).stroke();
      }
    }
  }

  fit(scene, width, height, em) {
    this.bounds = scene.grid ? [-0.5, -0.5, scene.grid[0] - 0.5, scene.grid[1] - 0.5] : widen(this.bounds, scene);
    const [left, low, right, high] = this.bounds;
    const margin = scene.grid ? 2 : 4 * em;
    const whole = Math.min((width - margin) / (right - left), (height - margin) / (high - low));
    const scale = this.zoom * (whole > 0 && whole < Infinity ? whole : 1);
    const down = scene.grid ? scale : -scale;
    const originX = width / 2 + this.pan[0] - (scale * (left + right)) / 2;
    const originY = height / 2 + this.pan[1] - (down * (low + high)) / 2;
    const usual = Math.max(Math.min(width, height) / 28, 12);
    return {
      x: (x) => originX + scale * x,
      y: (y) => originY + down * y,
      at: (x, y) => [(x - originX) / scale, (y - originY) / down, REACH / scale],
      scale,
      zoom: this.zoom,
      landmark: scene.grid ? Math.max(Math.min(1.2 * scale, 1.2 * usual * this.zoom), 0.36 * scale, 0.7 * usual) : usual,
    };
  }

  zoomBy(factor, about = [0, 0]) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), 100);
    this.pan = this.pan.map((pan, axis) => (zoom === 1 ? 0 : about[axis] + ((pan - about[axis]) * zoom) / this.zoom));
    this.zoom = zoom;
    this.draw();
  }

  listen(pointer) {
    const { canvas } = this;
    let last = null;
    let moved = 0;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || !this.view) return;
      canvas.setPointerCapture(event.pointerId);
      [last, moved] = [[event.offsetX, event.offsetY], 0];
      if (pointer.isDrawing()) pointer.click(this.view.at(...last));
    };
    canvas.onpointermove = (event) => {
      if (!last) return;
      const [from, step] = [last, [event.offsetX - last[0], event.offsetY - last[1]]];
      last = [event.offsetX, event.offsetY];
      moved += Math.hypot(...step);
      if (!pointer.isDrawing()) {
        this.pan = this.pan.map((pan, axis) => pan + step[axis]);
        this.zoomBy(1);
      } else if (this.frame.scene.grid) {
        const count = Math.ceil((2 * Math.hypot(...step)) / this.view.scale); // so that a quick stroke skips no cell
        const along = (_, index) => from.map((start, axis) => start + (step[axis] * (index + 1)) / count);
        pointer.drag(Array.from({ length: count }, along).map((point) => this.view.at(...point)));
      }
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      if (last && moved < REACH && !pointer.isDrawing()) pointer.click(this.view.at(...last));
      last = null;
    };
    canvas.onwheel = (event) => {
      if (!(event.ctrlKey || event.metaKey)) return; // a plain wheel scrolls the page; a pinch arrives with ctrlKey
      event.preventDefault();
      const about = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
      this.zoomBy(Math.exp(-event.deltaY / 200), about);
    };
  }

  /** A key appears with its layer's first item, and stays while the scene has the layer, so that it does not flicker. */
  updateLegend(layers) {
    const name = (layer) => layer.label + layer.colour;
    const shown = layers.filter((layer) => layer.label && (this.keys.has(name(layer)) || !isEmpty(layer)));
    if (shown.map(name).join() === [...this.keys.keys()].join()) return;
    this.keys = new Map(shown.map((layer) => [name(layer), this.keys.get(name(layer)) ?? key(layer)]));
    this.legend.replaceChildren(...this.keys.values());
  }
}

function key(layer) {
  const swatch = element("canvas", { width: 48, height: 48 });
  paint(swatch.getContext("2d"), sample(layer), { x: (x) => 24 + 36 * x, y: (y) => 24 + 36 * y, landmark: 56 });
  return element("span", { role: "listitem" }, swatch, layer.label);
}

/** Bounds only ever grow, so that the picture holds still as its contents move. */
function widen(bounds, scene) {
  const wider = bounds ?? [Infinity, Infinity, -Infinity, -Infinity];
  for (const values of scene.layers.flatMap(({ points, starts, ends }) => [points, starts, ends])) {
    values?.forEach((value, index) => {
      if (value < wider[index % 2]) wider[index % 2] = value;
      if (value > wider[2 + (index % 2)]) wider[2 + (index % 2)] = value;
    });
  }
  return wider;
}

function paintGround(context, [columns, rows], view) {
  const [left, top, width, height] = [view.x(-0.5), view.y(-0.5), columns * view.scale, rows * view.scale];
  context.fillStyle = "#fbfaf6";
  context.fillRect(left, top, width, height);
  if (view.scale >= 10) {
    context.fillStyle = "#e9e7df";
    for (let x = 1; x < columns; x++) context.fillRect(Math.round(view.x(x - 0.5)), top, 1, height);
    for (let y = 1; y < rows; y++) context.fillRect(left, Math.round(view.y(y - 0.5)), width, 1);
  }
  Object.assign(context, { strokeStyle: "#c4c8ce", lineWidth: 1 }).strokeRect(left, top, width, height);
}
