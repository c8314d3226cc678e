// The page that the server gives: one view that fills it, over a WebSocket.

function start() {
  // Relative, so that it goes through the same proxy as the page.
  const address = new URL(`stream${location.search}`, location.href);
  /** @type {WebSocket | null} */
  let socket = null;
  const view = new View(document.body, { position: "fixed", inset: "0" }, (text) => {
    if (socket?.readyState === WebSocket.OPEN) socket.send(text);
  });
  view.surface.focus();

  const connect = () => {
    const own = new WebSocket(address.href.replace(/^http/, "ws"));
    socket = own;
    own.binaryType = "arraybuffer";
    let hasOpened = false;
    let silence = 0;
    const lose = async () => {
      clearTimeout(silence);
      own.onclose = own.onmessage = null;
      own.close();
      if (view.hasEnded) return;
      await view.shown;
      view.disconnect();
      const lost = "The connection is lost, or the program has ended. Trying again…";
      // A browser does not say why a WebSocket was refused, but the server does.
      const ask = async () => (await fetch(address, { signal: AbortSignal.timeout(SILENCE_MS) })).text();
      view.say(hasOpened ? lost : await ask().catch(() => lost));
      setTimeout(connect, RETRY_MS);
    };
    const listen = () => {
      clearTimeout(silence);
      silence = setTimeout(lose, SILENCE_MS);
    };
    listen();
    own.onopen = () => {
      hasOpened = true;
      view.begin();
    };
    own.onclose = lose;
    own.onmessage = async (event) => {
      listen();
      view.receive(new Uint8Array(event.data));
      await view.shown;
      if (view.hasEnded) own.close();
      if (document.title !== view.title) document.title = view.title;
    };
  };
  connect();
}

start();
