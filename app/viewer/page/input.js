// Turns the pointer, touches and keys into the messages of `stream/message.rs`.

/** @typedef {(message: object) => void} Send */

/** As a wheel reports them, by its `deltaMode`. */
const UNITS_IN_NOTCH = [100, 3, 1];
/** Pointers report faster than any frame could follow. */
const MOVE_INTERVAL_MS = 4;
const MAX_TEXT = 500;

/**
 * @param {number} value
 * @param {number} limit
 */
function within(value, limit) {
  return Math.max(-limit, Math.min(limit, value));
}

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf(event) {
  return { ctrl: event.ctrlKey || event.metaKey, shift: event.shiftKey, alt: event.altKey };
}

/**
 * @param {HTMLElement} surface It takes the events.
 * @param {HTMLCanvasElement} picture It is fitted inside that.
 * @param {Send} send
 */
function followPointer(surface, picture, send) {
  /** @param {MouseEvent} event */
  const placeOf = (event) => {
    const box = surface.getBoundingClientRect();
    const scale = Math.min(box.width / picture.width, box.height / picture.height);
    const x = 0.5 + (event.clientX - box.left - box.width / 2) / (scale * picture.width);
    const y = 0.5 + (event.clientY - box.top - box.height / 2) / (scale * picture.height);
    return { x: within(x || 0, 50), y: within(y || 0, 50) };
  };
  /** @type {Map<number, { x: number, y: number }>} */
  const fingers = new Map();
  /** @type {number | null} */
  let heldButton = null;
  let lastMove = 0;
  let lateMove = 0;

  const spread = () => {
    const [first, second] = fingers.values();
    const apart = Math.hypot((first.x - second.x) * picture.width, (first.y - second.y) * picture.height);
    return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, apart: Math.max(apart, 1) };
  };

  surface.addEventListener("pointerdown", (event) => {
    clearTimeout(lateMove);
    surface.setPointerCapture(event.pointerId);
    if (event.pointerType === "touch") fingers.set(event.pointerId, placeOf(event));
    if (fingers.size > 1) {
      heldButton = null;
      send({ type: "blur" });
    } else if (event.button <= 2) {
      heldButton = event.button;
      send({ type: "button", ...placeOf(event), button: heldButton, is_down: true, modifiers: modifiersOf(event) });
    }
  });
  surface.addEventListener("pointermove", (event) => {
    if (fingers.size > 1 && fingers.has(event.pointerId)) {
      const before = spread();
      fingers.set(event.pointerId, placeOf(event));
      const { x, y, apart } = spread();
      const ratio = Math.exp(within(Math.log(apart / before.apart), 2));
      send({ type: "pinch", x: x - before.x, y: y - before.y, ratio });
      return;
    }
    if (fingers.has(event.pointerId)) fingers.set(event.pointerId, placeOf(event));
    const move = () => {
      lastMove = performance.now();
      send({ type: "move", ...placeOf(event) });
    };
    clearTimeout(lateMove);
    if (performance.now() - lastMove < MOVE_INTERVAL_MS) lateMove = setTimeout(move, MOVE_INTERVAL_MS);
    else move();
  });
  /** @param {PointerEvent} event */
  const lift = (event) => {
    clearTimeout(lateMove);
    if (event.type === "pointercancel") send({ type: "blur" });
    else if (heldButton !== null) {
      send({ type: "button", ...placeOf(event), button: heldButton, is_down: false, modifiers: modifiersOf(event) });
    }
    heldButton = null;
    fingers.delete(event.pointerId);
  };
  surface.addEventListener("pointerup", lift);
  surface.addEventListener("pointercancel", lift);
  surface.addEventListener("pointerleave", () => send({ type: "leave" }));
  surface.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    event.stopPropagation();
  });
  const turnWheel = (/** @type {WheelEvent} */ event) => {
    // A notebook still scrolls past a view that has not been clicked.
    if (!surface.matches(":focus-within") && surface.parentElement !== document.body) return;
    event.preventDefault();
    send({ type: "move", ...placeOf(event) });
    send({ type: "wheel", notches: within(-event.deltaY / UNITS_IN_NOTCH[event.deltaMode], 20) });
  };
  surface.addEventListener("wheel", turnWheel, { passive: false });
}

/**
 * @param {HTMLElement} surface
 * @param {HTMLInputElement} field It has the focus while a text field does, so that a phone shows its keyboard.
 * @param {Send} send
 */
function followKeys(surface, field, send) {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const { key } = event;
    const modifiers = modifiersOf(event);
    const isOwnShortcut = !modifiers.ctrl || ["s", "a", "z"].includes(key.toLowerCase());
    // The browser keeps its own keys, such as those that reload, zoom and paste.
    if (!isOwnShortcut || /^(Tab|F[2-9]|F1[02])$/.test(key) || event.isComposing) return;
    if (modifiers.alt && [...key].length > 1) return;
    event.preventDefault();
    event.stopPropagation();
    const isDown = event.type === "keydown";
    send({ type: "key", key: key.slice(0, 32), is_down: isDown, is_repeat: event.repeat, modifiers });
    if (isDown && [...key].length === 1 && !modifiers.ctrl) send({ type: "text", text: key });
  };
  /** @param {string} text */
  const type = (text) => {
    if (text) send({ type: "text", text: [...text].slice(0, MAX_TEXT).join("") });
  };
  const flush = () => {
    type(field.value);
    field.value = "";
  };
  surface.addEventListener("keydown", press);
  surface.addEventListener("keyup", press);
  field.addEventListener("input", (event) => {
    if (!(event instanceof InputEvent && event.isComposing)) flush();
  });
  field.addEventListener("compositionend", flush);
  surface.addEventListener("focusout", (event) => {
    if (!(event.relatedTarget instanceof Node && surface.contains(event.relatedTarget))) send({ type: "blur" });
  });
}
