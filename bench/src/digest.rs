//! `trace-digest` beside other ways of getting through the same file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use flate2::read::MultiGzDecoder;
use serde::Deserialize;

use crate::process::{Run, measure, median, this_program};

const ROUNDS: usize = 5;
const PYTHON_SUM: &str = "import collections, gzip, json, sys
totals = collections.Counter()
for event in json.load(gzip.open(sys.argv[1]))['traceEvents']: totals[event['name']] += event.get('dur', 0)";

pub fn compare(digest_program: &Path, traces: &[&str]) -> Result<()> {
    for &trace in traces {
        let with = |program: &Path, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.args(arguments).arg(trace);
            command
        };
        let mut contenders = [
            ("gzip -t, the yardstick", with("gzip".as_ref(), &["-t"])),
            ("trace-digest, the whole report", with(digest_program, &[])),
            ("inflate alone (zlib-rs)", this_program(&["digest-contender", "inflate", trace])?),
            ("flate2 and typed serde_json, one sum", this_program(&["digest-contender", "serde", trace])?),
            ("Python's json, one sum", with("python3".as_ref(), &["-c", PYTHON_SUM])),
        ];
        let mut runs: [Vec<Run>; 5] = Default::default();
        for _ in 0..ROUNDS {
            for ((_, command), runs) in contenders.iter_mut().zip(&mut runs) {
                runs.push(measure(command)?);
            }
        }

        let name = Path::new(trace).file_name().unwrap_or_default().display();
        println!("\n{name}, {:.1} MB; medians of {ROUNDS} runs", File::open(trace)?.metadata()?.len() as f64 / 1e6);
        println!("{:<40}{:>8}{:>12}{:>8}", "", "s", "of gzip -t", "MB");
        let seconds = |runs: &[Run]| median(runs.iter().map(|run| run.seconds));
        for ((label, _), own) in contenders.iter().zip(&runs) {
            let (ratio, peak_mb) = (seconds(own) / seconds(&runs[0]), median(own.iter().map(|run| run.peak_mb)));
            println!("{label:<40}{:>8.3}{ratio:>12.2}{peak_mb:>8.0}", seconds(own));
        }
    }
    Ok(())
}

pub fn run_contender(name: &str, trace: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Trace<'a> {
        #[serde(borrow, rename = "traceEvents")]
        events: Vec<Event<'a>>,
    }
    #[derive(Deserialize)]
    struct Event<'a> {
        #[serde(borrow)]
        name: Cow<'a, str>,
        #[serde(default)]
        dur: f64,
    }

    let mut inflated = MultiGzDecoder::new(File::open(trace)?);
    match name {
        "inflate" => println!("{}", io::copy(&mut inflated, &mut io::BufWriter::with_capacity(1 << 18, io::sink()))?),
        "serde" => {
            let mut text = String::new();
            inflated.read_to_string(&mut text)?;
            let mut totals = HashMap::<_, f64>::new();
            for event in serde_json::from_str::<Trace<'_>>(&text)?.events {
                *totals.entry(event.name).or_default() += event.dur;
            }
            println!("{}", totals.len());
        }
        _ => bail!("no contender is called {name}"),
    }
    Ok(())
}
