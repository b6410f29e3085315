//! tack processes that start before their calls arrive. Each still serves one call, and exits.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{sleep, timeout};

use super::{Program, Tack, console_script, process::Process};

/// Agents send a few calls at once, and each waiting process costs as much memory as a Python.
const WAITING: usize = 3;
const IDLE: Duration = Duration::from_secs(180);
/// Starting Python must not compete with the handshake, or with the reply to the last call.
const AFTER_START: Duration = Duration::from_millis(50);
const AFTER_CALL: Duration = Duration::from_millis(1);
/// The yes of `waiting.py`.
const READY: u8 = 0x06;

/// Oldest first, each with the script that it stands for.
#[derive(Default)]
pub struct Prestart(Mutex<VecDeque<(PathBuf, Process)>>);

impl Prestart {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<(PathBuf, Process)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Option<(PathBuf, Process)> {
        self.waiting().pop_front()
    }
}

impl Tack {
    /// The Python in which `program` is started ahead, or why it is spawned plainly.
    pub fn prestart_with(&self, program: &Program) -> Result<(PathBuf, Vec<String>), &'static str> {
        if self.settings.no_prestart {
            return Err("--no-prestart is set");
        }
        console_script::interpreter(program)
            .ok_or("this is not tackboard's own Python script, as pip, pipx and uv write it")
    }

    /// Keeps a few processes waiting for as long as calls keep coming. Never returns.
    pub async fn keep_warm(&self) {
        let prestart = &self.prestart;
        sleep(AFTER_START).await;
        loop {
            if let Ok(program) = self.program().await {
                // While calls are running they need the processors more.
                let wanted = WAITING.saturating_sub(prestart.waiting().len() + self.slots.in_use());
                let started = (0..wanted).map_while(|_| self.start_waiting(&program));
                prestart.waiting().extend(started.map(|process| (program.path.clone(), process)));
            }
            if timeout(IDLE, self.slots.freed.notified()).await.is_err() {
                prestart.waiting().clear();
                self.slots.freed.notified().await;
            }
            sleep(AFTER_CALL).await;
        }
    }

    /// A process that has just said that it is alive and current, and now reads its arguments as
    /// one line of JSON. Until it gets them it may be dropped freely.
    pub(super) async fn prestarted(&self, program: &Program) -> Option<Process> {
        self.prestart_with(program).ok()?;
        while let Some((script, mut process)) = self.prestart.take() {
            if script == program.path && process.exchange(b'?').await == Some(READY) {
                return Some(process);
            }
        }
        // Even one started now beats a plain process, by not finalising.
        let mut process = self.start_waiting(program)?;
        (process.exchange(b'?').await == Some(READY)).then_some(process)
    }

    fn start_waiting(&self, program: &Program) -> Option<Process> {
        let (python, mut args) = self.prestart_with(program).ok()?;
        // `-P` keeps the working directory off the import path.
        args.extend(
            ["-P", "-c", include_str!("waiting.py"), program.path.to_str()?].map(String::from),
        );
        Process::spawn(&python, &args, self.settings.dir.as_deref()).ok()
    }
}
