//! Runs commands with a home, a temporary folder and an output folder of their own.

use std::ffi::OsStr;
use std::io::{BufRead as _, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use tempfile::TempDir;

use crate::trace::Trace;

const TRACE_RECORD: &str = env!("CARGO_BIN_EXE_trace-record");
const AS_PROGRAM: &str = "RECORDING_TEST_AS_PROGRAM";
/// Names a driver manifest to use in place of lavapipe's, to try a real GPU.
const DRIVER: &str = "RECORDING_TEST_DRIVER";
pub const SYSTEM_FOLDERS: [&str; 2] = ["/usr/share/vulkan", "/usr/local/share/vulkan"];

pub struct Sandbox {
    root: TempDir,
    display: Option<(Child, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::Builder::new().prefix("récording test ").tempdir().unwrap();
        for folder in ["home", "tmp", "out"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root, display: None }
    }

    pub fn with_display() -> Self {
        let mut sandbox = Self::new();
        let arguments = ["-displayfd", "1", "-nolisten", "tcp", "-noreset"];
        let server = Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = server.expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        sandbox.display = Some((server, format!(":{number}")));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// A command that starts in `out`, with none of the user's settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp")).current_dir(self.path("out"));
        command.env("XDG_RUNTIME_DIR", self.root.path()).env("MESA_SHADER_CACHE_DISABLE", "true");
        command.env("VK_ICD_FILENAMES", env::var_os(DRIVER).unwrap_or_else(|| lavapipe().into()));
        command.envs(self.display.as_ref().map(|(_, name)| ("DISPLAY", name)));
        command
    }

    pub fn trace_record(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(TRACE_RECORD);
        command.args(arguments);
        command
    }

    /// Every file and folder below one of ours.
    pub fn contents(&self, name: &str) -> Vec<PathBuf> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            entries.flat_map(|path| [walk(&path), vec![path]].concat()).collect()
        }
        walk(&self.path(name))
    }

    pub fn trace_files(&self) -> Vec<PathBuf> {
        self.contents("out").into_iter().filter(|path| path.extension() == Some("gz".as_ref())).collect()
    }

    pub fn only_trace(&self) -> Trace {
        let files = self.trace_files();
        assert_eq!(files.len(), 1, "{files:?}");
        Trace::read(&files[0])
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.display {
            terminate(server);
        }
    }
}

fn lavapipe() -> PathBuf {
    let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".into()];
    let manifests = SYSTEM_FOLDERS.map(|folder| names.clone().map(|name| Path::new(folder).join("icd.d").join(name)));
    manifests.into_iter().flatten().find(|manifest| manifest.exists()).expect("lavapipe is installed")
}

pub fn terminate(child: &mut Child) -> std::process::ExitStatus {
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    child.wait().unwrap()
}

/// Whether `condition` comes to hold, within a time that even a loaded machine does not need.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > Duration::from_secs(120) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Everything that a command printed.
pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// Runs a command that has to exit with 0, and gives what it printed.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, printed(&output));
    printed(&output)
}

/// The recorder belongs to a whole process, so a test that records runs again in a process of its own. There this runs
/// `program` and exits. In the test's first process, it gives the arguments and the variable that start the second.
pub fn as_own_process(program: impl FnOnce()) -> impl Fn(&mut Command) -> &mut Command {
    if env::var_os(AS_PROGRAM).is_some() {
        program();
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    move |launcher| {
        launcher.arg(env::current_exe().unwrap()).args(["--exact", &test, "--nocapture"]).env(AS_PROGRAM, "1")
    }
}
