// Paints each kind of layer in a scene. `view` maps the scene to pixels, and says how big a landmark is.

const STEPS = 16; // links are drawn in this many weights, as one stroke for each is far quicker than one for every link
const BOLDEST = 0.3; // of a landmark
const MANY = 3000; // cells or links; beyond this, setting pixels ourselves is quicker than asking the canvas for shapes

/** A picture in one colour, whose opacity `fill` sets through a function of (pixel, 0 to 255). */
function stencil(width, height, colour, fill) {
  const picture = new OffscreenCanvas(width, height);
  const context = Object.assign(picture.getContext("2d"), { fillStyle: colour });
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  const image = new ImageData(width, height);
  const pixels = image.data;
  fill((pixel, opacity) => {
    pixels[4 * pixel] = red;
    pixels[4 * pixel + 1] = green;
    pixels[4 * pixel + 2] = blue;
    pixels[4 * pixel + 3] += opacity;
  });
  context.putImageData(image, 0, 0);
  return picture;
}

function cells(context, { shade, columns, colour }, view) {
  const fill = (x, y, across, down, draw) => {
    const [left, top] = [Math.round(view.x(x - 0.5)), Math.round(view.y(y - 0.5))];
    draw(left, top, Math.round(view.x(x + across - 0.5)) - left, Math.round(view.y(y + down - 0.5)) - top);
  };
  if (shade.length > MANY) {
    const rows = shade.length / columns;
    const picture = stencil(columns, rows, colour, (ink) => shade.forEach((value, cell) => value && ink(cell, value)));
    context.imageSmoothingEnabled = view.scale < 1;
    return fill(0, 0, columns, rows, (...box) => context.drawImage(picture, ...box));
  }
  shade.forEach((value, cell) => {
    if (!value) return;
    context.globalAlpha = value / 255;
    fill(cell % columns, Math.floor(cell / columns), 1, 1, (...box) => context.fillRect(...box));
  });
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
  const boldest = BOLDEST * view.landmark;
  if (layer.weight.length > MANY && view.zoom < 4 && layer.weight.every((weight) => boldest * weight < 3)) {
    return hairlines(context, layer, view, boldest);
  }
  context.lineCap = "round";
  for (const [weight, path] of byWeight(layer, view, line)) {
    // A line under a pixel wide is drawn as a faint hairline, which looks the same and is many times quicker.
    context.lineWidth = Math.max(boldest * weight, 1 / devicePixelRatio);
    context.globalAlpha = Math.min(boldest * weight * devicePixelRatio, 1);
    context.stroke(path);
  }
}

function hairlines(context, { starts, ends, weight, colour }, view, boldest) {
  const { clientWidth: width, clientHeight: height } = context.canvas;
  if (!width || !height) return;
  const picture = stencil(width, height, colour, (ink) => {
    for (let link = 0; link < weight.length; link++) {
      let x = view.x(starts[2 * link]);
      let y = view.y(starts[2 * link + 1]);
      const across = view.x(ends[2 * link]) - x;
      const down = view.y(ends[2 * link + 1]) - y;
      const steps = Math.ceil(Math.max(Math.abs(across), Math.abs(down)));
      for (let step = 0; step < steps; step++, x += across / steps, y += down / steps) {
        if (x >= 0 && x < width && y >= 0 && y < height) ink((y | 0) * width + (x | 0), 255 * boldest * weight[link]);
      }
    }
  });
  context.drawImage(picture, 0, 0);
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
    context.lineWidth = Math.max(0.11 * view.landmark * weight, 1);
    context.globalAlpha = Math.sqrt(weight);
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

const sprites = new Map();

/** A marker with a white rim, drawn once: copying it is much quicker than filling its outline. */
function sprite(shape, colour, radius) {
  const name = `${shape} ${colour} ${radius}`;
  if (sprites.has(name)) return sprites.get(name);
  if (sprites.size > 500) sprites.clear();
  const half = Math.ceil((shape === "circle" ? 1.2 : 1.7) * radius);
  const context = new OffscreenCanvas(2 * half, 2 * half).getContext("2d");
  if (OUTLINES[shape]) OUTLINES[shape].forEach(([x, y]) => context.lineTo(half + radius * x, half + radius * y));
  else context.arc(half, half, radius, 0, 2 * Math.PI);
  context.closePath();
  Object.assign(context, { fillStyle: colour, strokeStyle: "white", lineWidth: radius / 3, lineJoin: "round" });
  context.stroke();
  context.fill();
  return sprites.set(name, context.canvas.transferToImageBitmap()).get(name);
}

function markers(context, { points, size, shape, colour }, view) {
  const density = context.getTransform().a; // work in the screen's own pixels, where copies need no smoothing
  context.resetTransform();
  context.imageSmoothingEnabled = false;
  size.forEach((share, marker) => {
    const [x, y] = [points[2 * marker], points[2 * marker + 1]];
    const [across, down] = [Math.round(density * view.x(x)), Math.round(density * view.y(y))];
    const radius = Math.round(density * share * view.landmark) / 2;
    if (radius < 2) return context.fillRect(across - 1, down - 1, 2, 2); // too small for a shape
    const picture = sprite(shape, colour, radius);
    context.drawImage(picture, across - picture.width / 2, down - picture.height / 2);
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
