// A notebook's widget: one view, over the notebook's own channel. `_notebook.py` is its other end.

/**
 * What it uses of anywidget's model.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(content: object) => void} send
 * @property {{ get_model: (id: string) => Promise<any> }} [widget_manager]
 * @property {(event: string, listener: (content: any, buffers: DataView<ArrayBuffer>[]) => void) => void} on
 * @property {(event: string, listener: (content: any, buffers: DataView<ArrayBuffer>[]) => void) => void} off
 */

/**
 * Has JupyterLab send the widget's messages to a subshell: a thread of the kernel that answers while a cell runs.
 * @param {Model} model
 */
async function useSubshell(model) {
  const comm = (await model.widget_manager?.get_model(model.get("comm_id")))?.comm?.jsServicesComm;
  if (comm?.subshellId !== null) return;
  comm.commsOverSubshells = "perComm";
  // A kernel that has no subshells never starts one.
  await Promise.race([comm.subshellStarted, new Promise((resolve) => setTimeout(resolve, 2000))]);
}

/** @param {{ model: Model, el: HTMLElement }} widget */
function render({ model, el }) {
  // Every view of a widget gets all its messages, so each connection has a name.
  let page = "";
  let timer = 0;
  let isJoined = false;
  const [width, height] = model.get("size");
  const style = { position: "relative", width: "100%", maxWidth: `${width}px`, aspectRatio: `${width} / ${height}` };
  const view = new View(el, style, (text) => {
    if (isJoined) send({ kind: "message", text });
  });
  /** @param {object} content */
  const send = (content) => {
    try {
      model.send({ page, ...content });
    } catch {
      view.say("The kernel has ended or restarted.");
    }
  };

  const join = () => {
    page = Math.random().toString(36).slice(2);
    isJoined = false;
    send({ kind: "join" });
    expectSoon();
  };
  const expectSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => view.say("The kernel does not answer. It may be busy, or have ended."), SILENCE_MS);
  };
  /**
   * @param {{ page: string, kind: string, text?: string }} content
   * @param {DataView<ArrayBuffer>[]} buffers
   */
  const receive = (content, [bytes]) => {
    if (content.page !== page || view.hasEnded) return;
    clearTimeout(timer);
    if (content.kind === "refused") {
      view.say(content.text ?? "");
    } else if (content.kind === "lost") {
      isJoined = false;
      timer = setTimeout(join, RETRY_MS);
    } else {
      if (!isJoined) {
        isJoined = true;
        view.begin();
      }
      view.receive(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength));
      if (!view.hasEnded) expectSoon();
    }
  };
  model.on("msg:custom", receive);
  useSubshell(model)
    .catch(console.warn)
    .then(() => view.hasEnded || join());
  return () => {
    clearTimeout(timer);
    model.off("msg:custom", receive);
    send({ kind: "leave" });
    view.remove();
  };
}

export default { render };
