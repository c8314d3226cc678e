// Shows a viewer's messages in an element, whatever carries them. `stream/sender.rs` makes them.

/**
 * @typedef {object} Header
 * @property {number} serial
 * @property {{ type: string, bytes: number, size: [number, number], top: number, reduction: number }} [picture]
 * @property {{ bytes: number }} [overlay]
 * @property {{ title: string, cursor: string, takes_text: boolean, messages: string[] }} [state]
 * @property {{ name: string, bytes: number, is_last: boolean }} [file]
 * @property {boolean} [toggles_fullscreen]
 * @property {string} [copied]
 * @property {string} [end]
 */

/** The server's limits. A larger page gets fewer pixels than it has. */
const MAX_SIDE = 8192;
const MAX_PIXELS = 3840 * 2400;
/** The server sends something every two seconds. */
const SILENCE_MS = 10000;
const RETRY_MS = 1000;

const COVERING = { position: "absolute", inset: "0", width: "100%", height: "100%", objectFit: "contain" };
const UNSEEN = { position: "absolute", top: "0", width: "1px", height: "1px", overflow: "hidden", opacity: "0" };
const BANNER = {
  position: "absolute",
  left: "50%",
  top: "50%",
  transform: "translate(-50%, -50%)",
  maxWidth: "85%",
  width: "max-content",
  padding: "12px 18px",
  borderRadius: "8px",
  background: "rgba(14, 17, 24, 0.92)",
  color: "#dedede",
  font: "15px/1.4 system-ui, sans-serif",
  whiteSpace: "pre-wrap",
  overflowWrap: "anywhere",
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 * @param {Partial<CSSStyleDeclaration>} style
 */
function addElement(parent, tag, style) {
  const element = parent.appendChild(document.createElement(tag));
  Object.assign(element.style, style);
  return element;
}

class View {
  /**
   * @param {HTMLElement} parent
   * @param {Partial<CSSStyleDeclaration>} style
   * @param {(text: string) => void} transmit
   */
  constructor(parent, style, transmit) {
    this.transmit = transmit;
    const own = { overflow: "hidden", background: "#0e1118", touchAction: "none", userSelect: "none", outline: "none" };
    this.surface = addElement(parent, "div", { ...own, ...style });
    this.surface.tabIndex = 0;
    this.surface.className = "cugraft";
    // JupyterLab then leaves the keys to it.
    this.surface.dataset.lmSuppressShortcuts = "true";
    this.picture = addElement(this.surface, "canvas", COVERING);
    this.overlay = new OverlayCanvas(addElement(this.surface, "canvas", COVERING));
    this.field = addElement(this.surface, "input", { ...UNSEEN, fontSize: "16px" });
    Object.assign(this.field, { tabIndex: -1, autocapitalize: "off", autocomplete: "off", ariaLabel: "Text" });
    this.messages = addElement(this.surface, "div", UNSEEN);
    this.messages.role = "log";
    this.banner = addElement(this.surface, "div", BANNER);
    this.banner.role = "status";
    this.title = "cugraft";
    this.hasEnded = false;
    this.isInSight = true;
    /** @type {Blob[]} */
    this.fileParts = [];
    this.fileName = "";
    /** It stays until the next press. */
    this.lostFileNotice = "";
    this.sentSize = "";
    /** Counts connections, so that an earlier one's messages are not acknowledged in a later one. */
    this.connection = 0;
    this.shown = Promise.resolve();
    this.say("Connecting…");

    const send = this.send.bind(this);
    followPointer(this.surface, this.picture, send);
    followKeys(this.surface, this.field, send);
    this.surface.addEventListener("pointerdown", () => {
      if (this.banner.textContent !== this.lostFileNotice) return;
      this.lostFileNotice = "";
      this.say("");
    });
    const sendSize = this.sendSize.bind(this);
    this.sizes = new ResizeObserver(sendSize);
    this.sizes.observe(this.surface);
    this.sight = new IntersectionObserver((entries) => {
      this.isInSight = entries[entries.length - 1].isIntersecting;
      sendSize();
    });
    this.sight.observe(this.surface);
    this.listeners = new AbortController();
    document.addEventListener("visibilitychange", sendSize, { signal: this.listeners.signal });
    // No event says that a window has moved to a screen with another ratio.
    this.ratioTimer = setInterval(sendSize, 500);
  }

  remove() {
    this.hasEnded = true;
    this.sizes.disconnect();
    this.sight.disconnect();
    this.listeners.abort();
    clearInterval(this.ratioTimer);
    this.overlay.gl?.getExtension("WEBGL_lose_context")?.loseContext();
    this.surface.remove();
  }

  /**
   * Shows text over the picture, or with none takes it away.
   * @param {string} text
   */
  say(text) {
    text = [text, this.lostFileNotice].filter(Boolean).join("\n");
    if (text !== this.banner.textContent) this.banner.textContent = text;
    this.banner.hidden = !text;
  }

  /** @param {object} message */
  send(message) {
    if (!this.hasEnded) this.transmit(JSON.stringify(message));
  }

  /** Ends a connection's conversation. */
  disconnect() {
    this.connection += 1;
    if (this.fileParts.splice(0).length) this.lostFileNotice = `The download of ${this.fileName} was cut off.`;
  }

  /** Starts one. */
  begin() {
    this.disconnect();
    this.sentSize = "";
    this.say("Waiting for the first picture…");
    this.sendSize();
  }

  sendSize() {
    const box = this.surface.getBoundingClientRect();
    const room = Math.min(MAX_SIDE / Math.max(box.width, box.height), Math.sqrt(MAX_PIXELS / box.width / box.height));
    const ratio = Math.max(0.25, Math.min(devicePixelRatio, 8, 0.999 * room));
    const isSeen = this.isInSight && !document.hidden;
    const [width, height] = [box.width, box.height].map((side) => (isSeen ? Math.round(side * ratio) : 0));
    const message = { type: "size", width, height, ratio };
    if (JSON.stringify(message) !== this.sentSize) this.send(message);
    this.sentSize = JSON.stringify(message);
  }

  /**
   * Messages are decoded at the same time, and shown in their order.
   * @param {Uint8Array<ArrayBuffer>} bytes
   */
  receive(bytes) {
    let end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
    /** @type {Header} */
    const header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)));
    const take = (count = 0, type = "") => new Blob([bytes.subarray(end, (end += count))], { type });
    const picture = take(header.picture?.bytes, header.picture?.type);
    const overlay = take(header.overlay?.bytes);
    const file = take(header.file?.bytes);
    const decoded = Promise.all([
      header.picture && createImageBitmap(picture, { colorSpaceConversion: "none" }),
      header.overlay && new Response(overlay.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer(),
    ]);
    if (header.end !== undefined) this.hasEnded = true;
    const connection = this.connection;
    const show = async () => {
      const [bitmap, meshes] = await decoded;
      if (connection !== this.connection) return;
      if (bitmap) this.showPicture(header, bitmap);
      if (meshes) this.overlay.update(meshes);
      this.act(header, file);
      this.send({ type: "ack", serial: header.serial });
    };
    this.shown = this.shown.then(show).catch((error) => this.say(`A picture cannot be shown: ${error}`));
  }

  /**
   * @param {Header} header
   * @param {ImageBitmap} bitmap
   */
  showPicture({ picture }, bitmap) {
    if (!picture) return;
    const { size, top, reduction, type } = picture;
    setSize(this.picture, ...size);
    const context = this.picture.getContext("2d", { alpha: false });
    context?.drawImage(bitmap, 0, top, bitmap.width * reduction, bitmap.height * reduction);
    this.surface.dataset.quality = type === "image/png" && top + bitmap.height === size[1] ? "lossless" : "lossy";
    bitmap.close();
    this.say(this.overlay.gl ? "" : "This browser has no WebGL 2, so the overlay and the legends are missing.");
  }

  /**
   * @param {Header} header
   * @param {Blob} filePart
   */
  act({ state, file, toggles_fullscreen, copied, end }, filePart) {
    if (state) {
      this.title = state.title;
      this.surface.style.cursor = state.cursor;
      this.messages.textContent = state.messages.join("\n");
      if (this.surface.contains(document.activeElement)) {
        (state.takes_text ? this.field : this.surface).focus({ preventScroll: true });
      }
    }
    if (file) {
      this.fileParts.push(filePart);
      this.fileName = file.name;
    }
    if (file?.is_last) {
      const href = URL.createObjectURL(new Blob(this.fileParts.splice(0)));
      Object.assign(document.createElement("a"), { href, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    }
    if (toggles_fullscreen) {
      const toggled = document.fullscreenElement ? document.exitFullscreen() : this.surface.requestFullscreen?.();
      toggled?.catch(() => {});
    }
    if (copied !== undefined) this.copy(copied);
    if (end !== undefined) this.say(end);
  }

  /**
   * A page that is not served securely has no clipboard, and any page may be refused it.
   * @param {string} text
   */
  async copy(text) {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      setTimeout(() => window.prompt("Copy this:", text));
    }
  }
}
