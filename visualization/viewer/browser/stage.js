// The browser's half of stage.py: lays out the parts, and passes messages between them and the model.

import { Chart } from "./chart.js";
import { button, element, setText } from "./dom.js";
import { Inspector } from "./inspector.js";
import { Player } from "./player.js";
import { Takeaway } from "./takeaway.js";
import { World } from "./world.js";

const ARRAYS = { uint8: Uint8Array, float32: Float32Array, float64: Float64Array };

/** Undoes `_pack` in frames.py. Buffers are copied, because they may not be aligned. */
function unpack(value, buffers) {
  if (Array.isArray(value)) return value.map((item) => unpack(item, buffers));
  if (value === null || typeof value !== "object") return value;
  if ("buffer" in value) {
    const { buffer, byteOffset, byteLength } = buffers[value.buffer];
    return new ARRAYS[value.type](buffer.slice(byteOffset, byteOffset + byteLength));
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpack(item, buffers)]));
}

/** The choice of what a click in the picture does. */
function clickTools() {
  const choose = (closes) => {
    tools.closes = closes;
    [inspect, close].forEach((tool, index) => tool.setAttribute("aria-pressed", closes === Boolean(index)));
  };
  const inspect = button("Inspect", () => choose(false));
  const close = button("Close or open", () => choose(true), { title: "On a map, drag to draw or erase a wall" });
  const tools = { node: element("div.group", { hidden: "" }, element("span.aside", {}, "Click to"), inspect, close) };
  choose(false);
  return tools;
}

function render({ model, el }) {
  const send = (request) => model.send(request);
  const player = new Player(send, model.get("speed"));
  const chart = new Chart();
  const tools = clickTools();
  const inspector = new Inspector(() => send({ kind: "toggle" }));
  const takeaway = new Takeaway((kind) => {
    if (kind === "command") player.pause(); // so that it is for what stays on screen
    send({ kind });
  });
  const world = new World({
    isDrawing: () => tools.closes,
    click(at) {
      send({ kind: "pick", at });
      if (tools.closes) send({ kind: "toggle" });
    },
    drag: (through) => send({ kind: "drag", through }),
  });
  const notice = element("div.notice", { role: "status" });
  const toolbar = element("div.toolbar", {}, tools.node, world.zooms, takeaway.buttons);
  const scene = element("div.panel.scene", {}, notice, world.node, toolbar, takeaway.node);
  const side = element("div.side", {}, chart.node, inspector.node);
  el.append(element("div.stage", {}, player.node, scene, side));

  let undrawn = null;
  const handlers = {
    frame(message, buffers) {
      undrawn = unpack(message, buffers);
      player.received(message);
      takeaway.expire();
      setText(notice, message.ended ? "The run has ended." : "");
    },
    busy: () => setText(notice, "Building the model…"),
    failure({ message }) {
      player.stop();
      setText(notice, message);
    },
    download: (message, buffers) => takeaway.save(message, buffers),
    command: (message) => takeaway.copy(message),
  };
  const receive = (message, buffers) => {
    handlers[message.kind](message, buffers);
    if (player.speed === Infinity && !document.hidden && el.isConnected) player.ask(); // do not wait for the screen
  };

  let animation;
  const animate = () => {
    animation = requestAnimationFrame(animate);
    if (el.isConnected) player.ask(); // first, so that the model works while this frame is drawn
    if (!undrawn) return;
    tools.node.hidden = !undrawn.closable;
    for (const part of [player, inspector, world, chart]) part.show(undrawn);
    undrawn = null;
  };
  const resizing = new ResizeObserver(() => [world, chart].forEach((part) => part.draw()));
  [world, chart].forEach((part) => resizing.observe(part.canvas));
  model.on("msg:custom", receive);
  send({ kind: "look" });
  animate();

  return () => {
    cancelAnimationFrame(animation);
    resizing.disconnect();
    model.off("msg:custom", receive);
  };
}

export default { render };
