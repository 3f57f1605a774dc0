// The buttons that download the data and the picture, and copy the command that repeats the run.

import { button, element, setText } from "./dom.js";

export class Takeaway {
  constructor(ask) {
    const request = (kind) => () => {
      this.asked = true; // a notebook may show one widget twice, and only one should save the file
      ask(kind);
    };
    this.buttons = element(
      "div.group",
      {},
      button("Download data", request("data")),
      button("Download picture", request("picture")),
      button("Copy command", request("command")),
    );
    [this.command, this.note] = [element("code"), element("span.aside")];
    this.node = element("div.command", { role: "status", hidden: "" }, this.command, this.note);
  }

  save({ name }, [content]) {
    if (!this.asked) return;
    this.asked = false;
    const href = URL.createObjectURL(new Blob([content]));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async copy({ command, note }) {
    setText(this.command, command);
    setText(this.note, note);
    this.node.hidden = false;
    if (!command) return;
    try {
      await navigator.clipboard.writeText(command);
      setText(this.note, `Copied. ${note}`);
    } catch {
      getSelection().selectAllChildren(this.command); // browsers keep the clipboard from pages on other computers
      setText(this.note, `Press Ctrl-C to copy it. ${note}`);
    }
  }

  /** The command was for a moment that has passed. */
  expire() {
    this.node.hidden = true;
  }
}
