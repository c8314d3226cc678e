//! Serves the page, and its WebSocket at `/stream`. Each connection has a thread, and each page one more that sends.

use std::{
    collections::BTreeMap,
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    os::fd::OwnedFd,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, Result};
use tungstenite::{
    Message, WebSocket,
    handshake::derive_accept_key,
    protocol::{CloseFrame, Role, WebSocketConfig, frame::coding::CloseCode},
};

use super::{
    access::Access,
    hub::{Hub, Watcher},
    message, page,
    request::{Refusal, Request},
    sender::Sender,
};

/// Taken if it is free, so that one line for ssh serves every run.
const USUAL_PORT: u16 = 8765;
const MAX_CONNECTIONS: usize = 64;
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const UNAVAILABLE: &str = "503 Service Unavailable";

/// Where a server listens.
#[derive(Clone, Debug, Default)]
pub struct Address {
    /// By default, loopback.
    pub host: Option<String>,
    /// 0 takes any. By default it is 8765, or any if that is taken.
    pub port: Option<u16>,
    /// The origins of proxies that pages may come through.
    pub origins: Vec<String>,
}

struct Shared {
    hub: Arc<Hub>,
    access: Access,
    /// Oldest first. `None` once the server has stopped.
    connections: Mutex<Option<BTreeMap<u64, Connection>>>,
}

struct Connection {
    stream: Arc<TcpStream>,
    is_page: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It stops listening, and closes every connection, when it is dropped.
pub struct Server {
    shared: Arc<Shared>,
    address: SocketAddr,
    machine: String,
    /// The listening socket, as the type that can shut one down.
    socket: TcpStream,
    listener: Option<thread::JoinHandle<()>>,
}

impl Server {
    pub(crate) fn start(hub: &Arc<Hub>, Address { host, port, origins }: &Address) -> Result<Self> {
        let host = host.as_deref().unwrap_or("127.0.0.1");
        let bind = |port| TcpListener::bind((host.trim_matches(['[', ']']), port));
        let bound = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
        let bound = bound.and_then(|it| Ok((it.local_addr()?, OwnedFd::from(it.try_clone()?).into(), it)));
        let (address, socket, listener) = bound.map_err(|cause| {
            let is_taken = cause.kind() == io::ErrorKind::AddrInUse;
            let port = port.map_or(String::new(), |port| format!(", port {port}"));
            let error = Error::system(format!("cannot listen on {host}{port}")).caused_by(cause);
            if is_taken { error.with_help("choose another port; 0 takes any") } else { error }
        })?;
        let machine = gethostname::gethostname().to_string_lossy().into_owned();
        let access = Access::new(&[host, &machine], address.ip().is_loopback(), origins)?;
        let shared =
            Arc::new(Shared { hub: hub.clone(), access, connections: Mutex::new(Some(BTreeMap::new())) });
        let own = shared.clone();
        let listener =
            thread::Builder::new().name("cugraft-server".into()).spawn(move || accept(&listener, &own));
        let listener =
            listener.map_err(|cause| Error::system("cannot start a thread to serve").caused_by(cause))?;
        Ok(Self { shared, address, machine, socket, listener: Some(listener) })
    }

    /// With the token.
    pub fn url(&self) -> String {
        let Self { address, machine, .. } = self;
        let host = if address.ip().is_unspecified() {
            format!("{machine}:{}", address.port())
        } else {
            address.to_string()
        };
        format!("http://{host}/?token={}", self.shared.access.token)
    }

    /// How to reach it from another machine, if it listens on loopback.
    pub fn forwarding(&self) -> Option<String> {
        let Self { address, machine, .. } = self;
        let line = format!(
            "From another machine, first forward the port: ssh -N -L {}:{address} {machine}",
            address.port()
        );
        address.ip().is_loopback().then_some(line)
    }

    /// What its user must know, if it does not.
    pub fn warning(&self) -> Option<String> {
        let risk =
            "the link is not encrypted: whoever can read its traffic sees the pictures and gets the token";
        (!self.address.ip().is_loopback())
            .then(|| format!("other machines can reach {}, and {risk}", self.address))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        for connection in lock(&self.shared.connections).take().into_iter().flat_map(BTreeMap::into_values) {
            let _ = connection.stream.shutdown(Shutdown::Both);
        }
        // That ends the listener's wait, and frees the port even where a forked child has the socket too.
        if self.socket.shutdown(Shutdown::Both).is_ok() {
            let _ = self.listener.take().map(thread::JoinHandle::join);
        }
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    for (id, stream) in (0..).zip(listener.incoming()) {
        let mut guard = lock(&shared.connections);
        let Some(connections) = &mut *guard else { return };
        let Ok(stream) = stream.map(Arc::new) else {
            // The process may be out of descriptors.
            drop(guard);
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        // Those who have no token must not keep out one who has.
        if connections.len() >= MAX_CONNECTIONS
            && let Some((_, oldest)) = connections.extract_if(.., |_, it| !it.is_page).next()
        {
            let _ = oldest.stream.shutdown(Shutdown::Both);
        }
        let (own, own_stream) = (shared.clone(), stream.clone());
        let serve = move || {
            if let Err(refusal) = own.answer(id, &own_stream) {
                own.refuse(&own_stream, refusal);
            }
            lock(&own.connections).as_mut().map(|connections| connections.remove(&id));
        };
        if thread::Builder::new().name("cugraft-page".into()).spawn(serve).is_ok() {
            connections.insert(id, Connection { stream, is_page: false });
        }
    }
}

impl Shared {
    fn answer(&self, id: u64, stream: &TcpStream) -> std::result::Result<(), Refusal> {
        let _ = stream.set_nodelay(true).and(stream.set_write_timeout(Some(WRITE_TIMEOUT)));
        let request = Request::read(stream)?;
        self.access.check_host(&request)?;
        if let Some((kind, text)) = page::file(&request.path) {
            self.respond(stream, "200 OK", kind, text);
            return Ok(());
        }
        if request.path != "/stream" {
            return Err(Refusal("404 Not Found", "There is no such file."));
        }
        self.access.check_stream(&request)?;
        let is_upgrade = request.values("upgrade").iter().any(|it| it.eq_ignore_ascii_case("websocket"))
            && request.values("sec-websocket-version") == ["13"];
        let ([key], true) = (&request.values("sec-websocket-key")[..], is_upgrade) else {
            // A page asks so, because a browser does not tell it why a WebSocket has failed.
            let advice =
                "The WebSocket does not get through. Behind a proxy, allow its origin and its WebSockets.";
            return Err(self
                .hub
                .refusal()
                .map_or(Refusal("426 Upgrade Required", advice), |it| Refusal(UNAVAILABLE, it)));
        };
        let watcher = self.hub.join().map_err(|reason| Refusal(UNAVAILABLE, reason))?;
        if let Some(connection) = lock(&self.connections).as_mut().and_then(|all| all.get_mut(&id)) {
            connection.is_page = true;
        }
        let head = format!(
            "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\
             Sec-WebSocket-Accept: {}\r\n\r\n",
            derive_accept_key(key.as_bytes())
        );
        if { stream }.write_all(head.as_bytes()).and(stream.set_read_timeout(None)).is_ok() {
            converse(stream, &watcher);
        }
        Ok(())
    }

    fn refuse(&self, stream: &TcpStream, Refusal(status, reason): Refusal) {
        self.respond(stream, status, "text/plain", reason);
    }

    fn respond(&self, mut stream: &TcpStream, status: &str, kind: &str, body: &str) {
        let response = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; \
             frame-ancestors 'self' {}\r\n\r\n{body}",
            body.len(),
            self.access.origins.join(" "),
        );
        // The other end may have gone.
        let _ = stream.write_all(response.as_bytes());
    }
}

/// One of two handles of a connection. Each write is whole, so their frames never mix.
#[derive(Clone, Copy)]
struct Half<'a> {
    stream: &'a TcpStream,
    writing: &'a Mutex<()>,
}

impl Read for Half<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.read(bytes)
    }
}

impl Write for Half<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _turn = lock(self.writing);
        self.stream.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns when the page has gone.
fn converse(stream: &TcpStream, watcher: &Watcher) {
    let half = Half { stream, writing: &Mutex::new(()) };
    let limit = Some(message::MAX_BYTES);
    let config = WebSocketConfig::default()
        .read_buffer_size(message::MAX_BYTES)
        .max_message_size(limit)
        .max_frame_size(limit);
    let open = || WebSocket::from_raw_socket(half, Role::Server, Some(config));
    thread::scope(|scope| {
        let send = || {
            let mut socket = open();
            let mut sender = Sender::new(watcher);
            while sender.next_message().is_some_and(|message| socket.send(Message::binary(message)).is_ok()) {
            }
            if sender.has_ended() {
                // The page closes once it has read all. Closing first could lose the end.
                watcher.wait_for_leaving(CLOSE_TIMEOUT);
            }
            // That ends the wait for its next message.
            if watcher.is_seated() {
                let _ = stream.shutdown(Shutdown::Both);
            }
        };
        if thread::Builder::new().name("cugraft-sender".into()).spawn_scoped(scope, send).is_ok() {
            let mut socket = open();
            if let Err(reason) = listen(&mut socket, watcher) {
                watcher.leave();
                let _ = socket.close(Some(CloseFrame { code: CloseCode::Policy, reason: reason.into() }));
                discard_the_rest(stream);
            }
            let _ = socket.flush();
        }
        watcher.leave();
        let _ = stream.shutdown(Shutdown::Both);
    });
}

/// Closing with bytes unread would reset the connection, and the page might never get the reason.
fn discard_the_rest(mut stream: &TcpStream) {
    let deadline = Instant::now() + CLOSE_TIMEOUT;
    let _ = stream.shutdown(Shutdown::Write).and(stream.set_read_timeout(Some(CLOSE_TIMEOUT)));
    while Instant::now() < deadline && stream.read(&mut [0; 4096]).is_ok_and(|count| count > 0) {}
}

/// The error says what the page has done wrong.
fn listen(socket: &mut WebSocket<Half>, watcher: &Watcher) -> std::result::Result<(), &'static str> {
    loop {
        match socket.read() {
            Ok(Message::Text(text)) => watcher.receive(&text)?,
            Ok(Message::Ping(_) | Message::Pong(_)) => watcher.count_message()?,
            Ok(Message::Binary(_) | Message::Frame(_)) => return Err("a message must be text"),
            Err(tungstenite::Error::Capacity(_)) => return Err(message::TOO_LONG),
            Ok(Message::Close(_)) | Err(_) => return Ok(()),
        }
    }
}
