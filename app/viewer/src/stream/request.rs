//! Reads the head of one HTTP request, within limits.

use std::{
    io::Read,
    net::TcpStream,
    time::{Duration, Instant},
};

const MAX_BYTES: usize = 16 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Request {
    pub(super) path: String,
    pub(super) query: String,
    /// With their names in lower case.
    headers: Vec<(String, String)>,
}

/// An answer that is no file and no WebSocket: its status, and a sentence for the user.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Refusal(pub(super) &'static str, pub(super) &'static str);

impl Request {
    pub(super) fn read(mut stream: &TcpStream) -> Result<Self, Refusal> {
        let deadline = Instant::now() + TIMEOUT;
        let mut bytes = vec![0; MAX_BYTES];
        let mut filled = 0;
        while filled < MAX_BYTES {
            let timeout = deadline.saturating_duration_since(Instant::now());
            let read =
                stream.set_read_timeout(Some(timeout)).and_then(|()| stream.read(&mut bytes[filled..]));
            let late = Refusal("408 Request Timeout", "A request must come within 5 seconds.");
            filled += read.ok().filter(|&count| count > 0).ok_or(late)?;
            if let Some(request) = Self::parse(&bytes[..filled])? {
                return Ok(request);
            }
        }
        Err(Refusal("431 Request Header Fields Too Large", "A request has at most 16 KiB."))
    }

    /// `None` if there is more to come.
    pub(super) fn parse(bytes: &[u8]) -> Result<Option<Self>, Refusal> {
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut head = httparse::Request::new(&mut headers);
        if head.parse(bytes).map_err(|_| Refusal("400 Bad Request", "That is not HTTP."))?.is_partial() {
            return Ok(None);
        }
        if head.method != Some("GET") {
            return Err(Refusal("405 Method Not Allowed", "Only GET is answered."));
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let owned =
            |it: &httparse::Header| (it.name.to_ascii_lowercase(), String::from_utf8_lossy(it.value).into());
        Ok(Some(Self {
            path: path.into(),
            query: query.into(),
            headers: head.headers.iter().map(owned).collect(),
        }))
    }

    /// Every value that a header has. `name` is in lower case.
    pub(super) fn values(&self, name: &str) -> Vec<&str> {
        self.headers.iter().filter(|(own, _)| own == name).map(|(_, value)| value.as_str()).collect()
    }
}
