//! The environment variables. `docs/settings.md` describes them.

mod vulkan;

use std::ffi::OsString;
use std::path::PathBuf;

pub use vulkan::{Depth, VulkanSettings};

const NS_PER_SECOND: u64 = 1_000_000_000;
const SECONDS_PER_YEAR: u64 = 31_536_000;

/// A variable with a value that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{name}={value:?} {problem}")]
pub struct SettingError {
    name: String,
    value: OsString,
    problem: String,
}

/// Which frames go into the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Window {
    UntilExit,
    Frames { start: u64, count: u64 },
    Seconds { start_ns: u64, length_ns: u64 },
}

impl Window {
    pub fn spec(self) -> String {
        match self {
            Self::UntilExit => "until exit".into(),
            Self::Frames { start, count } => format!("frames {start}:{count}"),
            Self::Seconds { start_ns, length_ns } => format!("seconds {}:{}", seconds(start_ns), seconds(length_ns)),
        }
    }
}

/// The frames of one block of an in-run A/B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockLength {
    pub settling: u64,
    pub measured: u64,
}

pub(crate) fn seconds(ns: u64) -> f64 {
    ns as f64 / 1e9
}

/// What to record, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub(crate) window: Option<Window>,
    pub(crate) trigger_file: Option<PathBuf>,
    pub(crate) summary_every_ns: Option<u64>,
    pub(crate) hitch_ns: Option<u64>,
    pub(crate) hitch_files: u64,
    pub(crate) ab_switch: Option<String>,
    pub(crate) ab_block: Option<BlockLength>,
    pub(crate) dir: PathBuf,
    pub(crate) build: Option<String>,
    pub(crate) fold_below_ns: u64,
    pub(crate) max_bytes: u64,
    pub(crate) buffer_events: usize,
    pub(crate) uses_system_clock: bool,
    pub(crate) uses_anyps5_names: bool,
    pub(crate) writes_bench_file: bool,
    process: Option<String>,
    /// The part that the Vulkan hooks act on.
    pub vulkan: VulkanSettings,
}

impl Settings {
    /// Reads the settings from `lookup`, which gives a variable's value. `None` means that nothing is to be recorded.
    pub fn parse(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Option<Self>, SettingError> {
        let variables = Variables(&lookup);
        let switch = variables.own("FRAMETRACE");
        match &switch {
            Some(switch) if switch.value == "0" => return Ok(None),
            Some(switch) if switch.value != "1" => return Err(switch.error("must be 1 or 0")),
            _ => {}
        }

        let window = variables.window()?;
        let trigger = variables.either("TRIGGER_FILE");
        let every = variables.either("SUMMARY_EVERY");
        let hitch = variables.own("FRAMETRACE_HITCH_MS");
        let (ab, ab_block) = (variables.own("FRAMETRACE_AB"), variables.own("FRAMETRACE_AB_FRAMES"));
        let bench = variables.anyps5("APS5_TRACE_BENCH");
        if let Some(bench) = bench.as_ref().filter(|bench| bench.value != "1" || every.is_none()) {
            return Err(bench.error("must be 1, and needs APS5_TRACE_SUMMARY_EVERY"));
        }
        if let Some(trigger) = trigger.as_ref().filter(|trigger| trigger.is_anyps5() && window.is_none()) {
            return Err(trigger.error("needs APS5_TRACE_FRAMES or APS5_TRACE_SECONDS"));
        }
        let requests = [
            window.as_ref().map(|(variable, _)| variable),
            trigger.as_ref(),
            every.as_ref(),
            hitch.as_ref(),
            ab.as_ref(),
        ];
        if switch.is_none() && requests.iter().all(Option::is_none) {
            return Ok(None);
        }

        let records_until_exit = trigger.is_some() || ab.is_some() || (every.is_none() && hitch.is_none());
        let number = |name, unit, range| variables.own(name).map(|variable| variable.number(unit, range)).transpose();
        let events = variables.either("EVENTS").map(|events| events.whole(1, 4_194_304)).transpose()?;
        let hitch_files = variables.own("FRAMETRACE_HITCH_FILES").map(|files| files.whole(1, 10_000)).transpose()?;
        Ok(Some(Self {
            uses_anyps5_names: requests.iter().flatten().any(|variable| variable.is_anyps5()),
            writes_bench_file: bench.is_some(),
            window: window.map(|(_, window)| window).or(records_until_exit.then_some(Window::UntilExit)),
            trigger_file: trigger.map(|trigger| trigger.trigger_file()).transpose()?,
            summary_every_ns: every.map(|every| every.number(NS_PER_SECOND, (0.01, SECONDS_PER_YEAR))).transpose()?,
            hitch_ns: hitch.map(|hitch| hitch.number(1_000_000, (0.001, 3_600_000))).transpose()?,
            hitch_files: hitch_files.unwrap_or(10),
            ab_switch: ab.map(|ab| ab.value.to_string_lossy().into_owned()),
            ab_block: ab_block.map(|block| block.block_length()).transpose()?,
            dir: variables.dir()?,
            build: variables.own("FRAMETRACE_BUILD").map(|build| build.value.to_string_lossy().into_owned()),
            fold_below_ns: number("FRAMETRACE_FOLD_US", 1000, (0.0, 1_000_000_000))?.unwrap_or(20_000),
            max_bytes: number("FRAMETRACE_MAX_MB", 1_000_000, (0.01, 1_000_000))?.unwrap_or(500_000_000),
            // A smaller buffer would leave no room for one frame's totals.
            buffer_events: events.map_or(32_768, |events| events.max(1024) as usize),
            uses_system_clock: match variables.own("FRAMETRACE_CLOCK") {
                Some(clock) if clock.value != "system" => return Err(clock.error("must be `system`, or unset")),
                clock => clock.is_some(),
            },
            process: variables.own("FRAMETRACE_PROCESS").map(|name| name.value.to_string_lossy().into_owned()),
            vulkan: VulkanSettings::parse(&lookup)?,
        }))
    }

    /// Whether `FRAMETRACE_PROCESS` lets a program record that goes by any of these names or paths.
    pub fn admits_process(&self, names: impl IntoIterator<Item = OsString>) -> bool {
        let program = |name: &str| match cfg!(windows) {
            true => name.to_lowercase().trim_end_matches(".exe").to_owned(),
            false => name.to_owned(),
        };
        // Under Wine a program's path has backslashes.
        let is_named = |path: OsString, name| {
            path.to_string_lossy().rsplit(['/', '\\']).next().is_some_and(|file| program(file) == program(name))
        };
        self.process.as_deref().is_none_or(|name| names.into_iter().any(|path| is_named(path, name)))
    }

    /// Past the size limit, frames and totals may take some more. At this size a file gets nothing further.
    pub(crate) fn ceiling_bytes(&self) -> u64 {
        self.max_bytes + 500_000_000
    }

    /// Whether spans are wanted outside the window too.
    pub(crate) fn is_continuous(&self) -> bool {
        self.summary_every_ns.is_some() || self.hitch_ns.is_some()
    }
}

struct Variables<'a>(&'a dyn Fn(&str) -> Option<OsString>);

impl Variables<'_> {
    /// An empty one is unset.
    fn own(&self, name: &str) -> Option<Variable> {
        self.anyps5(name).filter(|variable| !variable.value.is_empty())
    }

    /// An empty one is set.
    fn anyps5(&self, name: &str) -> Option<Variable> {
        // `set FRAMETRACE=1 && game` makes the space part of the value.
        let trimmed = |value: &OsString| value.to_str().filter(|_| cfg!(windows)).map(|text| text.trim_end().into());
        self.0(name).map(|value| Variable { name: name.into(), value: trimmed(&value).unwrap_or(value) })
    }

    fn either(&self, suffix: &str) -> Option<Variable> {
        self.own(&format!("FRAMETRACE_{suffix}")).or_else(|| self.anyps5(&format!("APS5_TRACE_{suffix}")))
    }

    fn window(&self) -> Result<Option<(Variable, Window)>, SettingError> {
        let given = match (self.own("FRAMETRACE_FRAMES"), self.own("FRAMETRACE_SECONDS")) {
            (None, None) => (self.anyps5("APS5_TRACE_FRAMES"), self.anyps5("APS5_TRACE_SECONDS")),
            own => own,
        };
        Ok(match given {
            (None, None) => None,
            (Some(frames), Some(seconds)) => return Err(frames.error(&format!("cannot be set with {}", seconds.name))),
            (Some(frames), None) => {
                let pair = frames.pair(whole_number);
                let (start, count) = pair.ok_or_else(|| frames.error("must be start:count, such as 50:200"))?;
                Some((frames, Window::Frames { start, count }))
            }
            (None, Some(seconds)) => {
                let pair = seconds.pair(|text| seconds.scaled(text, NS_PER_SECOND));
                let (start_ns, length_ns) = pair.ok_or_else(|| seconds.error("must be start:length, such as 40:80"))?;
                Some((seconds, Window::Seconds { start_ns, length_ns }))
            }
        })
    }

    fn dir(&self) -> Result<PathBuf, SettingError> {
        let given = self.either("DIR").filter(|dir| !dir.value.is_empty());
        given.unwrap_or_else(|| Variable { name: "FRAMETRACE_DIR".into(), value: ".".into() }).path()
    }
}

struct Variable {
    name: String,
    value: OsString,
}

impl Variable {
    fn is_anyps5(&self) -> bool {
        self.name.starts_with("APS5")
    }

    fn error(&self, problem: &str) -> SettingError {
        SettingError { name: self.name.clone(), value: self.value.clone(), problem: problem.into() }
    }

    /// `start:length`, with a length above zero.
    fn pair(&self, parse: impl Fn(&str) -> Option<u64>) -> Option<(u64, u64)> {
        let (start, length) = self.value.to_str()?.split_once(':')?;
        Some((parse(start)?, parse(length).filter(|&length| length > 0)?))
    }

    fn block_length(&self) -> Result<BlockLength, SettingError> {
        let pair = self.pair(|text| whole_number(text).filter(|&frames| frames <= 1_000_000));
        let (settling, measured) =
            pair.ok_or_else(|| self.error("must be settle:count, such as 10:30, up to a million each"))?;
        Ok(BlockLength { settling, measured })
    }

    /// A count of `unit`s. Only our own variables take a fraction.
    fn scaled(&self, text: &str, unit: u64) -> Option<u64> {
        if self.is_anyps5() {
            return whole_number(text).map(|number| number.saturating_mul(unit));
        }
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        text.parse::<f64>().ok().filter(|_| is_plain).map(|number| (number * unit as f64).round() as u64)
    }

    fn number(&self, unit: u64, (least, most): (f64, u64)) -> Result<u64, SettingError> {
        let (kind, least) = if self.is_anyps5() { ("a whole number", least.ceil()) } else { ("a number", least) };
        let scaled = self.value.to_str().and_then(|text| self.scaled(text, unit));
        scaled
            .filter(|scaled| ((least * unit as f64) as u64..=most * unit).contains(scaled))
            .ok_or_else(|| self.error(&format!("must be {kind} from {least} to {most}")))
    }

    fn whole(&self, least: u64, most: u64) -> Result<u64, SettingError> {
        let number = self.value.to_str().and_then(whole_number).filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| self.error(&format!("must be a whole number from {least} to {most}")))
    }

    /// Absolute, because the program may change its working folder.
    fn path(&self) -> Result<PathBuf, SettingError> {
        std::path::absolute(&self.value).map_err(|error| self.error(&format!("is not a usable path: {error}")))
    }

    fn trigger_file(&self) -> Result<PathBuf, SettingError> {
        let path = self.path()?;
        match path.metadata() {
            Ok(metadata) if !metadata.is_file() => Err(self.error("is not a regular file")),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(self.error(&format!("cannot be watched: {error}")))
            }
            _ => Ok(path),
        }
    }
}

fn whole_number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

#[cfg(test)]
pub(crate) mod tests;
