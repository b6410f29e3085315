//! The server inside `run`, which is an agent's only way to the board.
//!
//! Each agent gets a port on loopback and a password, for as long as it runs. Whoever connects with
//! them is that agent, in its role, on its task. Its calls then take the one path, like any other.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    net::{Ipv4Addr, Shutdown},
    sync::Arc,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
};
use tokio_util::sync::CancellationToken;

use crate::{
    call::{Gateway, Request, Tool},
    error::{Failure, Fatal},
    extras::{
        hex,
        run::{Obstacle, names::Role, process::secrets},
    },
    guard::Caller,
    mcp::stdio::serve_streams,
    settings::Settings,
    tack::Command,
    tools::{OneCommand, ToolInfo, twelve},
};

/// An agent's role leaves out those that are for the other kind.
const TOOLS: [&str; 10] = [
    "take",
    "hand_in",
    "split",
    "verdict",
    "ask",
    "note",
    "create",
    "memo_read",
    "show",
    "history",
];
/// The arguments that are no notes: a hand-in's refs, and the parts of a plan.
const NEVER_MASKED: [&str; 2] = ["refs", "tasks"];

/// The server refuses a longer line, so no more of one is held here.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// The gateway for all agents, with the guards of `run`'s own.
pub fn gateway_for_agents(run: &Gateway) -> Result<Arc<Gateway>, Fatal> {
    let settings = Settings { tools: TOOLS.map(String::from).into(), ..run.settings.clone() };
    run.sibling(&settings, vec![Tool::command::<FileTask>()])
}

/// Propose a task. It waits in the backlog until a person accepts it, whatever status you give.
#[derive(Deserialize, JsonSchema)]
struct FileTask(twelve::Create);

impl OneCommand for FileTask {
    const INFO: ToolInfo = twelve::Create::INFO;

    /// If what agents make started too, one task could make work for ever.
    fn command(self) -> Result<Command, Failure> {
        twelve::Create { status: None, ..self.0 }.command()
    }
}

/// One agent's access.
pub struct AgentServer {
    gateway: Arc<Gateway>,
    caller: Caller,
    listener: TcpListener,
    password: String,
}

impl AgentServer {
    pub async fn open(
        gateway: &Arc<Gateway>,
        name: &str,
        role: Role,
        task: &str,
    ) -> Result<Self, Obstacle> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| error.to_string())?;
        let caller = Caller {
            agent: Some(name.into()),
            role: Some(gateway.guard.role(role.name())?),
            task: Some(task.into()),
            ..gateway.guard.local.clone()
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { gateway: gateway.clone(), caller, listener, password: hex(&random) })
    }

    /// What the relay needs.
    pub fn address(&self) -> io::Result<String> {
        Ok(format!("{}/{}", self.listener.local_addr()?, self.password))
    }

    /// Serves until `agent` ends. No call of that agent's runs after this.
    pub async fn serve_during<T>(self, agent: impl Future<Output = T>) -> T {
        let ended = CancellationToken::new();
        let mut connections = FuturesUnordered::new();
        let mut agent = std::pin::pin!(agent);
        let outcome = loop {
            tokio::select! {
                outcome = &mut agent => break outcome,
                Ok((stream, _)) = self.listener.accept() => {
                    connections.push(self.serve(stream, ended.child_token()));
                }
                // A connection that fails is the agent's own trouble, and its client reports it.
                Some(_) = connections.next() => {}
            }
        };
        ended.cancel();
        connections.count().await;
        outcome
    }

    async fn serve(&self, mut stream: TcpStream, stop: CancellationToken) -> Result<(), Fatal> {
        let mut given = vec![0; self.password.len()];
        stop.run_until_cancelled(stream.read_exact(&mut given)).await.transpose()?;
        if given != self.password.as_bytes() {
            return Ok(());
        }
        let stream = stream.into_std()?;
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        let input = Box::new(Masked::new(stream.try_clone()?));
        let output = Box::new(stream.try_clone()?);
        let request = Request::new(self.caller.clone(), stop);
        let served = serve_streams(self.gateway.clone(), request, input, output).await;
        stream.shutdown(Shutdown::Both)?;
        served
    }
}

/// An agent's messages, with the secrets in them masked.
struct Masked {
    input: BufReader<std::net::TcpStream>,
    line: Cursor<Vec<u8>>,
}

impl Masked {
    fn new(input: std::net::TcpStream) -> Self {
        Self { input: BufReader::new(input), line: Cursor::default() }
    }
}

impl Read for Masked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty() {
            let mut line = Vec::new();
            (&mut self.input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
            if let Ok(mut message) = serde_json::from_slice::<Value>(&line) {
                mask_notes(&mut message);
                line = format!("{message}\n").into_bytes();
            } else if let Ok(text) = str::from_utf8(&line) {
                // The server mends some broken JSON.
                line = secrets::mask(text).into_bytes();
            }
            self.line = Cursor::new(line);
        }
        Read::read(&mut self.line, buffer)
    }
}

fn mask_notes(value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::mask(text),
        Value::Array(items) => items.iter_mut().for_each(mask_notes),
        Value::Object(fields) => {
            let notes =
                fields.iter_mut().filter(|(name, _)| !NEVER_MASKED.contains(&name.as_str()));
            notes.for_each(|(_, note)| mask_notes(note));
        }
        _ => {}
    }
}
