// The browser's half of upload.py.

import { button, element, setText } from "./dom.js";

const PIECE = 2 ** 20; // bytes

function render({ model, el }) {
  const label = model.get("label");
  const problem = element("div.error", { role: "alert" });
  const upload = async () => {
    const [file] = input.files;
    setText(problem, "");
    try {
      if (file.size > model.get("largest")) throw Error("it is too large. Name it on the command line.");
      const content = await file.arrayBuffer();
      model.send({ kind: "begin", name: file.name });
      for (let start = 0; start < file.size; start += PIECE) {
        model.send({ kind: "piece" }, undefined, [content.slice(start, start + PIECE)]);
      }
      model.send({ kind: "end" });
    } catch (error) {
      setText(problem, `cannot upload ${file?.name}: ${error.message}`);
    }
    input.value = ""; // so that the same file, once mended, can be chosen again
  };
  const input = element("input", { type: "file", "aria-label": label, onchange: upload });
  const name = element("span");
  const remove = button("×", () => model.send({ kind: "remove" }), { "aria-label": "Remove the file" });
  const show = () => {
    setText(name, model.get("file_name") || "Upload…");
    remove.hidden = !model.get("file_name");
  };
  const chooser = element("label", {}, element("span.aside", {}, label), name, input);
  el.append(element("div.upload", {}, chooser, remove), problem);
  model.on("change:file_name", show);
  show();
}

export default { render };
