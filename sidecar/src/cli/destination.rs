//! Where the commands write.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use tempfile::NamedTempFile;

use super::Outcome;
use crate::{Error, Result};

pub enum Destination {
    Terminal,
    /// Standard output, a device or a pipe.
    Stream(Box<dyn Write + Send>),
    /// A file that takes its real name only once it is whole.
    File(NamedTempFile, PathBuf),
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::internal(format!("cannot write {}: {cause}", path.display()))
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(if io::stdout().is_terminal() {
                Self::Terminal
            } else {
                Self::Stream(Box::new(io::stdout()))
            });
        };
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|facts| !facts.is_file()) {
            return Ok(Self::Stream(Box::new(
                std::fs::File::create(path).map_err(|error| unwritable(path, error))?,
            )));
        }
        let path = path
            .canonicalize()
            .or_else(|_| std::path::absolute(path))
            .map_err(|error| unwritable(path, error))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(
            existing.map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |facts| facts.permissions()),
        );
        let file = builder
            .prefix(".isoql-")
            .tempfile_in(path.parent().unwrap_or(&path))
            .map_err(|error| unwritable(&path, error.kind().into()))?;
        Ok(Self::File(file, path))
    }

    /// False when the reader of a pipe has gone, which is no fault.
    pub fn write(&mut self, bytes: &[u8]) -> Result<bool> {
        match self {
            Self::Terminal => Self::Stream(Box::new(io::stdout())).write(bytes),
            Self::File(file, path) => {
                file.write_all(bytes).map(|()| true).map_err(|error| unwritable(path, error))
            }
            Self::Stream(out) => match out.write_all(bytes).and_then(|()| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
                written => written.map(|()| true).map_err(|error| unwritable(Path::new("the output"), error)),
            },
        }
    }

    pub fn finish(self) -> Result<()> {
        let Self::File(file, path) = self else { return Ok(()) };
        file.persist(&path).map(drop).map_err(|failure| unwritable(&path, failure.error))
    }

    pub fn whole(mut self, text: &str) -> Outcome {
        self.write(text.as_bytes())?;
        self.finish()?;
        Ok(ExitCode::SUCCESS)
    }
}
