// Play, Pause, Step, Reset and the speed. It asks the model for one frame at a time, as fast as the screen shows them.

import { button, element, format, setText } from "./dom.js";

const SPEEDS = [1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, Infinity]; // ticks a second
const ALL_THAT_FIT = 2 ** 40;

export class Player {
  constructor(send, speed) {
    this.send = send;
    this.id = String(Math.random()); // a notebook may show one widget twice, and each must know its own answers
    this.buttons = {
      play: button("Play", () => this.play(), { class: "abm-play" }),
      pause: button("Pause", () => this.pause(), { class: "abm-pause" }),
      step: button("Step", () => this.step(), { class: "abm-step", title: "One tick" }),
      reset: button("Reset", () => this.reset(), { class: "abm-reset", title: "Start again, with the same settings" }),
    };
    const value = SPEEDS.findIndex((notch) => notch >= 0.6 * speed);
    const range = { type: "range", min: 0, max: SPEEDS.length - 1, value, "aria-label": "Speed" };
    this.slider = element("input", { ...range, oninput: () => this.nameSpeed() });
    this.speedName = element("span");
    this.tick = element("div.tick");
    const speedControl = element("div.speed", {}, this.slider, this.speedName);
    this.node = element("div.player", {}, ...Object.values(this.buttons), speedControl, this.tick);
    this.nameSpeed();
    this.pause();
  }

  get speed() {
    return SPEEDS[this.slider.value];
  }

  nameSpeed() {
    const name = this.speed === Infinity ? "full speed" : `${format(this.speed)} tick${this.speed > 1 ? "s" : ""}/s`;
    setText(this.speedName, name);
    this.slider.setAttribute("aria-valuetext", name);
  }

  play() {
    if (!this.playing) Object.assign(this, { owed: 1, lastTime: performance.now() });
    this.setPlaying(true);
  }

  pause() {
    this.setPlaying(false);
  }

  step() {
    this.pause();
    this.send({ kind: "advance", ticks: 1, view: null });
  }

  reset() {
    this.pause();
    this.send({ kind: "reset" });
  }

  setPlaying(playing) {
    this.playing = playing;
    this.buttons.play.setAttribute("aria-pressed", playing);
    this.buttons.pause.setAttribute("aria-pressed", !playing);
  }

  /** Asks for the ticks that are due, unless a frame is on its way. Time that the model cannot keep up with is let go. */
  ask() {
    if (!this.playing || this.waiting) return;
    const now = performance.now();
    this.owed = this.speed === Infinity ? 0 : this.owed + (this.speed * Math.min(now - this.lastTime, 250)) / 1000;
    this.lastTime = now;
    const ticks = this.speed === Infinity ? ALL_THAT_FIT : Math.floor(this.owed);
    if (ticks < 1) return;
    this.owed %= 1;
    this.waiting = true;
    this.send({ kind: "advance", ticks, view: this.id });
  }

  received({ answers, ended }) {
    if (answers === this.id) this.waiting = false;
    if (ended) this.pause();
  }

  /** Digits are grouped by spacing alone, so that the text stays a plain number. */
  show({ tick }) {
    const groups = String(tick).split(/(?=(?:\d{3})+$)/);
    this.tick.replaceChildren("Tick ", ...groups.map((group) => element("span", {}, group)));
  }

  stop() {
    this.waiting = false;
    this.pause();
  }
}
