// Paints each kind of layer in a scene. `view` maps the scene to pixels, and says how big a landmark is.

const STEPS = 16; // links are drawn in this many weights, as one stroke for each is far quicker than one for every link
const BOLDEST = 0.3; // of a landmark

function cells(context, layer, view) {
  const image = new ImageData(layer.columns, layer.shade.length / layer.columns);
  layer.shade.forEach((shade, cell) => (image.data[4 * cell + 3] = shade));
  const stencil = new OffscreenCanvas(image.width, image.height);
  const ink = stencil.getContext("2d");
  ink.putImageData(image, 0, 0);
  ink.globalCompositeOperation = "source-in";
  ink.fillStyle = layer.colour;
  ink.fillRect(0, 0, image.width, image.height);
  context.imageSmoothingEnabled = false;
  const [left, top] = [view.x(-0.5), view.y(-0.5)];
  context.drawImage(stencil, left, top, view.x(image.width - 0.5) - left, view.y(image.height - 0.5) - top);
}

function byWeight({ starts, ends, weight }, view, trace) {
  const paths = new Map();
  weight.forEach((value, link) => {
    const step = Math.round(STEPS * Math.sqrt(Math.min(value, 1))); // finer among the faint
    if (!(step > 0)) return;
    if (!paths.has(step)) paths.set(step, new Path2D());
    const [x, y] = [2 * link, 2 * link + 1];
    trace(paths.get(step), view.x(starts[x]), view.y(starts[y]), view.x(ends[x]), view.y(ends[y]));
  });
  return [...paths].map(([step, path]) => [(step / STEPS) ** 2, path]);
}

function line(path, x, y, toX, toY) {
  path.moveTo(x, y);
  path.lineTo(toX, toY);
}

function links(context, layer, view) {
  context.lineCap = layer.weight.length > 3000 ? "butt" : "round";
  for (const [weight, path] of byWeight(layer, view, line)) {
    // A line under a pixel wide is drawn as a faint hairline, which looks the same and is many times quicker.
    const width = BOLDEST * view.landmark * weight;
    context.lineWidth = Math.max(width, 1 / devicePixelRatio);
    context.globalAlpha = Math.min(width * devicePixelRatio, 1);
    context.stroke(path);
  }
}

function arrows(context, layer, view) {
  const arrow = (path, x, y, toX, toY) => {
    const angle = Math.atan2(toY - y, toX - x);
    const head = Math.min(0.25 * view.landmark, 0.5 * Math.hypot(toX - x, toY - y));
    line(path, x, y, toX, toY);
    for (const turn of [-0.5, 0.5]) {
      line(path, toX, toY, toX - head * Math.cos(angle + turn), toY - head * Math.sin(angle + turn));
    }
  };
  context.lineCap = "round";
  for (const [weight, path] of byWeight(layer, view, arrow)) {
    context.lineWidth = Math.max(0.08 * view.landmark * weight, 1);
    context.globalAlpha = weight;
    context.stroke(path);
  }
}

function corners(count, radius, start = 0) {
  return Array.from({ length: count }, (_, corner) => {
    const angle = start + (2 * Math.PI * corner) / count;
    return [radius(corner) * Math.sin(angle), -radius(corner) * Math.cos(angle)];
  });
}

// Scaled to look as big as a circle of radius 1.
const OUTLINES = {
  square: corners(4, () => 1.3, Math.PI / 4),
  triangle: corners(3, () => 1.35),
  star: corners(10, (corner) => (corner % 2 ? 0.65 : 1.5)),
};

function markers(context, { points, size, shape }, view) {
  const outline = OUTLINES[shape];
  context.strokeStyle = "white";
  size.forEach((share, marker) => {
    const [x, y] = [view.x(points[2 * marker]), view.y(points[2 * marker + 1])];
    const radius = Math.max((share * view.landmark) / 2, 1);
    if (radius < 1.8) return context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius); // too small for a shape
    context.beginPath();
    if (outline) outline.forEach(([across, down]) => context.lineTo(x + radius * across, y + radius * down));
    else context.arc(x, y, radius, 0, 2 * Math.PI);
    context.closePath();
    context.lineWidth = radius / 3;
    if (size.length < 500) context.stroke();
    context.fill();
  });
}

const PAINTERS = { Cells: cells, Links: links, Arrows: arrows, Markers: markers };

export function paint(context, layer, view) {
  context.save();
  context.fillStyle = context.strokeStyle = layer.colour;
  PAINTERS[layer.kind]?.(context, layer, view);
  context.restore();
}

/** The markers' names, leaving out any that would run into another. */
export function paintNames(context, { points, names = [] }, view, em, width) {
  const taken = [];
  Object.assign(context, { fillStyle: "#1d2530", strokeStyle: "white", lineWidth: 3, lineJoin: "round" });
  names.forEach((name, marker) => {
    const [length, x] = [context.measureText(name).width, view.x(points[2 * marker])];
    const left = x + em / 2 + length < width ? x + em / 2 : x - em / 2 - length;
    const y = view.y(points[2 * marker + 1]) - em / 2;
    if (taken.some((other) => Math.abs(other.y - y) < em && other.left < left + length && left < other.right)) return;
    taken.push({ left, right: left + length, y });
    context.strokeText(name, left, y);
    context.fillText(name, left, y);
  });
}

export function isEmpty(layer) {
  return layer.shade ? !layer.shade.some(Boolean) : !(layer.weight ?? layer.size)?.length;
}

/** A one-item copy of a layer, around the point 0,0, for its key in the legend. */
export function sample(layer) {
  const ends = { starts: [-0.5, 0], ends: [0.5, 0], weight: [layer.kind === "Arrows" ? 1 : 0.6] };
  const shade = [layer.shade?.reduce((most, value) => Math.max(most, value))];
  return { ...layer, ...ends, shade, columns: 1, points: [0, 0], size: [0.55] };
}
