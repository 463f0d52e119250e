//! Reads a line from the terminal, with or without showing what the user types.
//!
//! The terminal's own line editing (canonical mode) handles a visible answer. A hidden answer is
//! read byte by byte, because a pull secret can be longer than a line in canonical mode.

use crate::{
    failure::{Failure, Result, Status},
    terminal::say,
};
use rustix::{
    io::{Errno, ioctl_fionread, read},
    termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios},
};
use signal_hook::{
    consts::{SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
    low_level::emulate_default_handler,
};
use std::{io, thread};

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;
const CTRL_H: u8 = 0x08;
const CTRL_U: u8 = 0x15;
const CTRL_W: u8 = 0x17;
const BACKSPACE: u8 = 0x7f;

/// The length at which Linux silently cuts off a line in canonical mode.
pub(super) const MAX_VISIBLE_LINE: usize = 4095;

/// Whether the terminal shows what the user types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Echo {
    Visible,
    Hidden,
}

/// The terminal, whose settings are restored when this value is dropped or a signal ends the program.
///
/// The echo is off between the questions. A secret that is pasted before its prompt appears is
/// therefore not shown.
pub(super) struct Terminal {
    original: Termios,
    visible: Termios,
    hidden: Termios,
}

impl Terminal {
    pub(super) fn open() -> Result<Self> {
        let original = termios::tcgetattr(io::stdin()).map_err(unreadable)?;
        restore_on_signal(original.clone()).map_err(unreadable)?;

        // In both modes, Ctrl-C arrives as a byte and not as a signal.
        let mut visible = original.clone();
        visible.local_modes |= LocalModes::ECHO | LocalModes::ICANON;
        visible.special_codes[SpecialCodeIndex::VINTR] = 0;
        visible.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
        let mut hidden = original.clone();
        hidden.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        hidden.special_codes[SpecialCodeIndex::VMIN] = 1;
        hidden.special_codes[SpecialCodeIndex::VTIME] = 0;

        apply(&hidden)?;
        Ok(Self {
            original,
            visible,
            hidden,
        })
    }

    /// Prints `prompt`, and returns what the user types. Further lines are read until `is_complete`
    /// accepts the text, or the user enters an empty line.
    pub(super) fn read(
        &self,
        prompt: &str,
        echo: Echo,
        is_complete: impl Fn(&str) -> bool,
    ) -> Result<String> {
        if echo == Echo::Visible {
            apply(&self.visible)?;
        }
        say(&format!("{prompt}: "));
        let mut text = read_line()?;
        while !is_complete(&text) {
            let line = read_line()?;
            if line.is_empty() && !has_input() {
                break;
            }
            text += "\n";
            text += &line;
        }
        apply(&self.hidden)?;
        if echo == Echo::Hidden {
            // The rest of a pasted secret must not answer the next question.
            self.discard_input();
            say("\n");
        }
        Ok(text)
    }

    /// Discards the input that no question has read, such as the rest of a paste.
    pub(super) fn discard_input(&self) {
        // A long paste arrives in parts, so this reads until nothing comes for a tenth of a second.
        let mut timed = self.hidden.clone();
        timed.special_codes[SpecialCodeIndex::VMIN] = 0;
        timed.special_codes[SpecialCodeIndex::VTIME] = 1;
        if apply(&timed).is_ok() && has_input() {
            while read(io::stdin(), &mut [0; 1024]).is_ok_and(|count| count > 0) {}
        }
        // If the terminal has been closed, the next read reports that.
        let _ = apply(&self.hidden);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.discard_input();
        restore(&self.original);
    }
}

fn apply(settings: &Termios) -> Result {
    termios::tcsetattr(io::stdin(), OptionalActions::Now, settings).map_err(unreadable)
}

/// Restores the terminal's settings. Unread input is dropped, so that the shell does not run it.
fn restore(original: &Termios) {
    // This fails only if the terminal has been closed.
    let _ = termios::tcsetattr(io::stdin(), OptionalActions::Flush, original);
}

/// Starts a thread that restores the settings `original` before a signal ends the program.
fn restore_on_signal(original: Termios) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            restore(&original);
            let _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

fn has_input() -> bool {
    ioctl_fionread(io::stdin()).is_ok_and(|count| count > 0)
}

/// Reads one line. The keys that delete text arrive here only if the terminal has not applied them.
/// Any other control character stays in the line, for the caller to reject.
fn read_line() -> Result<String> {
    let mut line = Vec::new();
    loop {
        match read_byte()? {
            None | Some(CTRL_C) => return Err(cancelled()),
            Some(CTRL_D) if line.is_empty() => return Err(cancelled()),
            Some(b'\n' | b'\r') => return Ok(String::from_utf8_lossy(&line).into()),
            Some(CTRL_U) => line.clear(),
            Some(CTRL_W) => {
                let space = line.trim_ascii_end().iter().rposition(|byte| *byte == b' ');
                line.truncate(space.map_or(0, |index| index + 1));
            }
            Some(BACKSPACE | CTRL_H) => {
                let mut text = String::from_utf8_lossy(&line).into_owned();
                text.pop();
                line = text.into();
            }
            Some(byte) => line.push(byte),
        }
    }
}

/// Reads one byte, or `None` at the end of the input. There is no buffer, so that unread input can
/// be discarded.
fn read_byte() -> Result<Option<u8>> {
    let mut byte = [0];
    loop {
        match read(io::stdin(), &mut byte) {
            Ok(count) => return Ok((count > 0).then_some(byte[0])),
            Err(Errno::INTR) => {}
            Err(error) => return Err(unreadable(error)),
        }
    }
}

fn cancelled() -> Failure {
    say("\n");
    Failure::new(
        Status::Interrupted,
        "the questions were cancelled, and no file was written",
        "run `installer create install-config` again, or add --example NAME",
    )
}

fn unreadable(error: impl Into<io::Error>) -> Failure {
    Failure::new(
        Status::Failed,
        format!("cannot read from the terminal: {}", error.into()),
        "to write a config without questions, add --example NAME",
    )
}
