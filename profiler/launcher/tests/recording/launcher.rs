//! `trace-record` as a command, with programs that use no Vulkan.

use std::fs;
use std::io::{BufRead as _, BufReader};
use std::os::unix::process::ExitStatusExt as _;
use std::process::Stdio;

use crate::sandbox::{Sandbox, printed, succeed, terminate};

#[test]
fn it_ends_as_the_program_does() {
    let sandbox = Sandbox::new();
    let status = |program: &[&str]| sandbox.trace_record(&[&["--"], program].concat()).output().unwrap().status;
    assert_eq!(status(&["sh", "-c", "exit 7"]).code(), Some(7));
    assert_eq!(status(&["sh", "-c", "kill -INT $$"]).signal(), Some(libc::SIGINT));
    assert_eq!(status(&["sh", "-c", "kill -KILL $$"]).signal(), Some(libc::SIGKILL));
    assert_eq!(status(&["./missing"]).code(), Some(127));
    assert_eq!(status(&["/"]).code(), Some(126));
    assert_eq!(sandbox.contents("tmp").len(), 0);
}

#[test]
fn a_signal_reaches_the_program() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 9' TERM; echo ready; while sleep 0.02; do :; done";
    let mut command = sandbox.trace_record(&["sh", "-c", script]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(terminate(&mut child).code(), Some(9));
}

#[test]
fn a_bad_setting_is_refused_before_the_program_starts() {
    let sandbox = Sandbox::new();
    for (command, variable) in [
        (&mut sandbox.trace_record(&["--frames", "-1:5", "--", "touch", "ran"]), "FRAMETRACE_FRAMES"),
        (&mut sandbox.trace_record(&["--seconds", "", "--", "touch", "ran"]), "--seconds"),
        (sandbox.trace_record(&["--", "touch", "ran"]).env("FRAMETRACE_SECONDS", "40"), "FRAMETRACE_SECONDS"),
    ] {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(printed(&output).lines().next().unwrap().contains(variable), "{}", printed(&output));
        assert_eq!(sandbox.contents("out").len(), 0);
    }
}

#[test]
fn a_trace_of_unknown_origin_is_named_and_not_called_missing() {
    let sandbox = Sandbox::new();
    let printed = succeed(&mut sandbox.trace_record(&["sh", "-c", r#"touch "$FRAMETRACE_DIR/trace-a-0.json.gz""#]));
    assert!(printed.contains("trace-a-0.json.gz is new") && !printed.contains("no trace"), "{printed}");
}

#[test]
fn the_layer_is_unpacked_where_only_the_user_can_reach() {
    let sandbox = Sandbox::new();
    let script = r#"stat -c %a "${XDG_CONFIG_DIRS%%:*}"; echo "${XDG_CONFIG_DIRS#*:}""#;
    assert!(succeed(&mut sandbox.trace_record(&["sh", "-c", script])).starts_with("700\n/etc/xdg\n"));
}

#[test]
fn uninstall_removes_all_that_install_wrote_and_nothing_else() {
    let sandbox = Sandbox::new();
    let others = sandbox.path("home/.local/share/vulkan/implicit_layer.d");
    let steps: [&dyn Fn(); 3] =
        [&|| (), &|| fs::create_dir_all(&others).unwrap(), &|| fs::write(others.join("other.json"), "{}").unwrap()];
    for add_to_home in steps {
        add_to_home();
        let before = sandbox.contents("home");
        for action in ["install", "install", "uninstall", "uninstall"] {
            succeed(&mut sandbox.trace_record(&[action]));
            assert_eq!(sandbox.contents("home") == before, action == "uninstall");
        }
    }
}
