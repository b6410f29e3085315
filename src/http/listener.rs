//! Connections: how many, how slow, and how they end. `axum::serve` sets no such limits.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io,
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::endpoint::refuse;
use crate::error::Failure;

const MAX_CONNECTIONS: usize = 512;
/// For a request's head, for its body, for a client that stops reading, and between requests.
pub const SLOW: Duration = Duration::from_secs(10);
const LINGER: Duration = Duration::from_secs(2);

/// Accepts until `stop`, and returns the connections that are then still finishing a request.
pub async fn accept(listener: TcpListener, app: Router, stop: CancellationToken) -> TaskTracker {
    let (open, places) = (TaskTracker::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    let full = Router::new().fallback(async || {
        let busy = Failure::busy(&format!("The server has {MAX_CONNECTIONS} connections open"));
        refuse((StatusCode::SERVICE_UNAVAILABLE, busy))
    });
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let Ok((mut stream, _)) = accepted else {
            // Out of file handles, most likely, until some connection ends.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let place = places.clone().try_acquire_owned().ok();
        let (app, patience) =
            if place.is_some() { (app.clone(), SLOW) } else { (full.clone(), LINGER) };
        let (held, stop) = ((place, open.token()), stop.clone());
        tokio::spawn(async move {
            converse(&mut stream, app, patience, stop).await;
            drop(held);
            // Closing with a body unread would reset the connection, and could lose our refusal.
            let _ = timeout(LINGER, io::copy(&mut stream, &mut io::sink())).await;
        });
    }
    open.close();
    open
}

async fn converse(
    stream: &mut TcpStream,
    app: Router,
    patience: Duration,
    stop: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(patience));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience);
    let mut connection =
        pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(app)));
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
