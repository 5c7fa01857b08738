//! Names from files must not steer a terminal or forge a line.

/// Whether it is a control character, a line break or a change of direction.
pub fn is_obeyed(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that a terminal shows and does not obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if is_obeyed(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Applies [`inert_json`] to what `serde_json` writes, which is always whole characters.
struct InertJson<W>(W);

impl<W: Write> Write for InertJson<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        match json.iter().all(|&byte| byte <= b'~') {
            true => self.0.write_all(json)?,
            false => self.0.write_all(inert_json(&String::from_utf8_lossy(json)).as_bytes())?,
        }
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
