//! The process that compiles, and its handle.

use std::collections::hash_map::{Entry, HashMap};
use std::io::{self, BufRead as _, BufReader, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context as _, Result};
use frametrace_pipelines::{Compiler, DeviceSetup};
use serde::{Deserialize, Serialize};

use crate::isolated::{self, Replies};

pub const WORKER: &str = "compile-for-replay";

/// Salted modules would fill the user's caches with entries that nothing reads again.
const DISK_CACHES_OFF: [(&str, &str); 2] = [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")];

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub device: DeviceSetup,
    pub gpu: Option<String>,
    pub state: String,
    pub limit_s: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Compiled {
        ns: u64,
        gpu: String,
        lacks: Vec<String>,
    },
    Failed(String),
    /// Nothing can be compiled.
    NoDevice(String),
}

pub struct Worker {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    pub fn start(folder: &Path) -> Result<Self> {
        let mut command = isolated::command(WORKER)?;
        command.arg(std::path::absolute(folder)?).envs(DISK_CACHES_OFF).env("FRAMETRACE", "0");
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start a process")?;
        Ok(Self { replies: BufReader::new(child.stdout.take().context("no pipe")?), child })
    }

    /// After a failure, start another.
    pub fn compile(&mut self, job: &Job) -> Result<Reply> {
        let mut line = serde_json::to_string(job)? + "\n";
        // If it has ended, its status says more than this error.
        let _ = self.child.stdin.as_mut().context("no pipe")?.write_all(line.as_bytes());
        line.clear();
        self.replies.read_line(&mut line)?;
        match serde_json::from_str(&line) {
            Ok(reply) => Ok(reply),
            Err(_) => Ok(Reply::Failed(isolated::fate(self.child.wait()?, job.limit_s))),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn serve(folder: &Path) -> Result<()> {
    let mut replies = Replies::open()?;
    let (entry, mut compilers) = (isolated::load_vulkan(), HashMap::new());
    for line in io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        replies.send(job.limit_s, || {
            let open = |device| Compiler::new(entry.as_ref()?, device, job.gpu.as_deref()).map_err(|it| it.to_string());
            let compiler = match compilers.entry(job.device.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => match open(&job.device) {
                    Ok(compiler) => unknown.insert(compiler),
                    Err(problem) => return Reply::NoDevice(problem),
                },
            };
            let salt = format!("frametrace salt {:032x}", fastrand::u128(..));
            // SAFETY: the state has passed its checksum, and this process is there to be lost.
            match unsafe { compiler.compile(folder, &job.state, &salt) } {
                Ok(time) => Reply::Compiled {
                    ns: time.as_nanos() as u64,
                    gpu: compiler.name().into(),
                    lacks: compiler.lacks().into(),
                },
                Err(error) => Reply::Failed(error.to_string()),
            }
        })?;
    }
    Ok(())
}
