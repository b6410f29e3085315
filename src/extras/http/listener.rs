//! Accepts connections, with the limits on their number and time that `axum::serve` lacks.

use std::{
    pin::pin,
    sync::{Arc, LazyLock, Weak},
    time::Duration,
};

use axum::{Router, http::StatusCode};
use futures_util::TryFutureExt;
use http_body_util::BodyExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{self, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::{Semaphore, watch},
    time::{Instant, sleep, timeout},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{io::InspectReader, sync::CancellationToken, task::TaskTracker};

use super::refusal::Refusal;
use crate::{error::Failure, time_limit};

const MAX_CONNECTIONS: usize = 512;
/// Sockets beyond the limit: those that are being refused, or are closing.
const SPARE_SOCKETS: usize = 16;
/// For a request's head, for its body, and for a client that stops reading.
pub static IO_TIMEOUT: LazyLock<Duration> =
    LazyLock::new(|| time_limit(Duration::from_secs(10), "TACKBOARD_MCP_TEST_IO_MS"));
/// Longer than proxies keep a connection (up to 600 s), so that it is they who close it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(620);
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// A request's head is on its way.
    Reading,
    Serving,
    Idle,
}

struct Connection {
    phase: watch::Sender<(Phase, Instant)>,
    /// Cancelled when its place is needed.
    evicted: CancellationToken,
}

impl Connection {
    fn enter(&self, phase: Phase) {
        self.phase.send_replace((phase, Instant::now()));
    }

    fn phase(&self) -> Phase {
        self.phase.borrow().0
    }

    /// When it entered its phase.
    fn since(&self) -> Instant {
        self.phase.borrow().1
    }

    async fn times_out(&self) {
        let mut changes = self.phase.subscribe();
        loop {
            let limit = match changes.borrow_and_update().0 {
                Phase::Reading => *IO_TIMEOUT,
                Phase::Serving => Duration::MAX,
                Phase::Idle => IDLE_TIMEOUT,
            };
            if timeout(limit, changes.changed()).await.is_err() {
                return;
            }
        }
    }
}

/// A response's body holds this, so that the connection turns idle once the body is sent.
struct Serving(Arc<Connection>);

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.enter(Phase::Idle);
    }
}

/// The file handles of every tack process, the token file and the audit log.
#[cfg(unix)]
const OTHER_HANDLES: u64 = 176;

fn max_connections() -> usize {
    #[cfg(unix)]
    if let Some(handles) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return handles.saturating_sub(OTHER_HANDLES).max(handles / 4).min(MAX_CONNECTIONS as u64)
            as usize;
    }
    MAX_CONNECTIONS
}

/// Accepts until `stop`, and returns the connections that are then still finishing a request.
pub async fn accept(listener: TcpListener, app: Router, stop: CancellationToken) -> TaskTracker {
    let limit = max_connections();
    let tasks = TaskTracker::new();
    let sockets = Arc::new(Semaphore::new(limit + SPARE_SOCKETS));
    let full = Router::new().fallback(async move || {
        let busy = Failure::busy(&format!("The server is busy with {limit} connections"));
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, busy)
    });
    let mut open: Vec<Weak<Connection>> = Vec::new();
    let next = async || (sockets.clone().acquire_owned().await, listener.accept().await);
    while let Some((socket, accepted)) = stop.run_until_cancelled(next()).await {
        let Ok((mut stream, _)) = accepted else {
            // Out of file handles, most likely, until some connection ends.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        open.retain(|other| other.upgrade().is_some_and(|other| !other.evicted.is_cancelled()));
        let has_place = open.len() < limit || evict_one(&open);
        let phase = watch::Sender::new((Phase::Reading, Instant::now()));
        let connection = Arc::new(Connection { phase, evicted: CancellationToken::new() });
        if has_place {
            open.push(Arc::downgrade(&connection));
        }
        let app = if has_place { &app } else { &full }.clone();
        let task = tasks.token();
        let stop = stop.clone();
        tokio::spawn(async move {
            let has_replied = serve_connection(&mut stream, app, connection, stop).await;
            drop(task);
            // Closing with a body unread would reset the connection, and could lose our refusal.
            if has_replied && stream.shutdown().await.is_ok() {
                let _ = timeout(LINGER, io::copy(&mut stream, &mut io::sink())).await;
            }
            drop(socket);
        });
    }
    tasks.close();
    tasks
}

/// Ends the connection that has gone longest without a request, if any has none now.
fn evict_one(open: &[Weak<Connection>]) -> bool {
    let unused =
        open.iter().filter_map(Weak::upgrade).filter(|other| other.phase() != Phase::Serving);
    let Some(oldest) = unused.min_by_key(|other| other.since()) else { return false };
    oldest.evicted.cancel();
    true
}

/// Returns whether a reply may still be on its way to the client.
async fn serve_connection(
    stream: &mut TcpStream,
    app: Router,
    connection: Arc<Connection>,
    stop: CancellationToken,
) -> bool {
    let _ = stream.set_nodelay(true);
    let stream = InspectReader::new(stream, |bytes: &[u8]| {
        if !bytes.is_empty() && connection.phase() == Phase::Idle {
            connection.enter(Phase::Reading);
        }
    });
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(*IO_TIMEOUT));
    let app = TowerToHyperService::new(app);
    let service = service_fn(|request| {
        connection.enter(Phase::Serving);
        let serving = Serving(connection.clone());
        // This closure changes nothing. It makes the body own `serving`.
        let keep = move |error| {
            let _owned = &serving;
            error
        };
        app.call(request).map_ok(|response| response.map(|body| body.map_err(keep)))
    });
    let mut http =
        pin!(http1::Builder::new().serve_connection(TokioIo::new(Box::pin(stream)), service));
    tokio::select! {
        _ = http.as_mut() => return true,
        () = connection.times_out() => return false,
        () = connection.evicted.cancelled() => {}
        () = stop.cancelled() => {}
    }
    let phase = connection.phase();
    if phase != Phase::Reading {
        // This lets a reply finish, and ends an idle connection at once.
        http.as_mut().graceful_shutdown();
        let _ = http.await;
    }
    phase == Phase::Serving
}
