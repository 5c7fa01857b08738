//! Answers straight from files, with only a few runs' spans in memory at a time.

use std::fs::Metadata;
use std::path::Path;

use super::{Answer, ChoiceError, choose, numbered};
use crate::read::Purpose;
use crate::{Capture, DigestOptions, Input, ReadError, ReadOptions, parallel};

/// Why some files give no answer.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the cases are their types")]
pub enum AnswerError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Choice(#[from] ChoiceError),
}

impl Answer {
    /// What [`Self::of_one`] or [`Self::of_two`] says of the inputs at these paths, in the memory of a few runs however
    /// many there are.
    pub fn read(
        (path, change): (&Path, Option<&Path>),
        builds: &[String],
        reading: &ReadOptions<'_>,
        options: &DigestOptions,
    ) -> Result<Self, AnswerError> {
        let Some(change) = change else {
            let mut input = Input::read_for(Purpose::Alone(options.ranges), path, reading)?;
            if let Some(run) = digested(&input, builds).map(|index| &mut input.runs[index])
                && run.capture.reduction.is_some()
            {
                let whole = Capture::read_with(&run.path, reading)?;
                run.capture = Capture { series: std::mem::take(&mut run.capture.series), ..whole };
            }
            return Ok(Self::of_one(&input, builds, options)?);
        };
        let paths = [path, change];
        let read = |side: usize, reading: &ReadOptions<'_>| {
            Input::read_for(Purpose::Side(options.ranges[side]), paths[side], reading)
        };
        let sizes = paths.map(|path| path.metadata().ok().filter(Metadata::is_file).map(|file| file.len()));
        let inputs = if let [Some(base), Some(change)] = sizes {
            let mut readings = [reading.clone(), reading.clone()];
            // Progress is that of the larger.
            readings[usize::from(change <= base)].progress = None;
            parallel::map(&readings, read).into_iter().collect::<Result<_, _>>()?
        } else {
            // A folder keeps the cores busy by itself, and a mistyped base must not wait for a long file or a pipe.
            vec![read(0, reading)?, read(1, reading)?]
        };
        Ok(Self::of_two([&inputs[0], &inputs[1]], builds, options)?)
    }
}

/// The index of the run that gets the whole report, if one does.
fn digested(input: &Input, builds: &[String]) -> Option<usize> {
    let all = numbered(&input.runs);
    let number = match builds {
        _ if input.base_runs.is_some() => return None,
        [] if all.iter().map(|&(number, _)| number).max() != Some(2) => all.last()?.0,
        [only] => choose(&all, only).ok()?.first()?.0,
        _ => return None,
    };
    all.iter().rposition(|&(own, _)| own == number)
}
