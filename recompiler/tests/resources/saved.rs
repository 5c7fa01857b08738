//! Saved requests.

use rdna_recompiler::request::{BufferShape, MAX_FILE_BYTES, Request, SavedRequestError, Target, WaveSize};

use crate::guest::shader;

fn request() -> Request {
    let mut request =
        Request::new(shader(&"v_mov_b32 v1, 0x1234\n".repeat(9), WaveSize::Wave32, 4), Target::lavapipe());
    request.specialization.buffers = vec![None, Some(BufferShape { stride: 12, ..BufferShape::default() })];
    request
}

fn refusal(json: &str) -> String {
    Request::from_json(json.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_request_reads_back_also_as_an_editor_saves_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    request().save(&path).unwrap();
    assert_eq!(Request::load(&path).unwrap(), request());
    let edited = format!("\u{feff}{}", request().to_json().replace('\n', "\r\n"));
    assert_eq!(Request::from_json(edited.as_bytes()).unwrap(), request());
}

#[test]
fn a_request_that_is_cut_off_anywhere_says_so() {
    let json = request().to_json();
    for length in 0..json.trim_end().len() {
        let found = Request::from_json(&json.as_bytes()[..length]);
        assert!(matches!(found, Err(SavedRequestError::CutOff(at)) if at == length), "{found:?} at {length}");
    }
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let json = request().to_json();
    let cases = [
        (json.replace("\"version\": 1", "\"version\": 2").replace("wave32", "wave128"), "format version 2"),
        (json.replace("\"user_sgprs\"", "\"user_data\""), "unknown field `user_data`"),
        (json.replacen("00001234", "1234", 1), "not eight hexadecimal digits"),
        (json.replace("\"Int64\"", "\"Int65\""), "\"Int65\" is not a SPIR-V capability"),
        ("{\"shaders\": []}".to_owned(), "not a saved request"),
        ("\x7fELF".to_owned(), "not a saved request"),
        (" ".repeat(MAX_FILE_BYTES + 1), "limit of 64 MiB"),
    ];
    for (json, reason) in cases {
        assert!(refusal(&json).contains(reason), "{}", refusal(&json));
    }
}
