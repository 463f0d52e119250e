//! Reads a line from the terminal, with or without showing what the user types.

use crate::{
    failure::{Failure, Result, Status},
    terminal::say,
};
use console::{Key, Term, measure_text_width};
use rustix::termios::{self, LocalModes, OptionalActions, Termios};
use std::io;

const CTRL_D: char = '\x04';
const CTRL_U: char = '\x15';

/// The terminal, with its own echo and line editing turned off until this value is dropped.
///
/// The echo stays off between the questions too. A secret that is pasted before its prompt appears
/// is therefore not shown, and an arrow key prints nothing.
pub(super) struct Terminal {
    original: Termios,
}

impl Terminal {
    pub(super) fn open() -> Result<Self> {
        let original = termios::tcgetattr(io::stdin()).map_err(unreadable)?;
        let mut quiet = original.clone();
        // Ctrl-C arrives as a key and not as a signal, so that the settings are always restored.
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &quiet).map_err(unreadable)?;
        Ok(Self { original })
    }

    /// Prints `prompt`, and returns the line that the user types. Backspace deletes one character,
    /// and Ctrl-U deletes the line.
    pub(super) fn read_line(&self, prompt: &str, is_hidden: bool) -> Result<String> {
        say(&format!("{prompt}: "));
        let echo = |text: &str| {
            if !is_hidden {
                say(text);
            }
        };
        let erase = |text: &str| echo(&"\x08 \x08".repeat(measure_text_width(text)));
        let (keyboard, mut line) = (Term::stderr(), String::new());
        loop {
            match keyboard.read_key_raw().map_err(unreadable)? {
                Key::Enter => break,
                Key::CtrlC => return Err(cancelled()),
                Key::Char(CTRL_D) if line.is_empty() => return Err(cancelled()),
                Key::Char(CTRL_U) => erase(&std::mem::take(&mut line)),
                Key::Backspace => erase(&String::from_iter(line.pop())),
                Key::Char(typed) if !typed.is_control() => {
                    line.push(typed);
                    echo(&typed.to_string());
                }
                _ => {}
            }
        }
        say("\n");
        Ok(line)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // This fails only if the terminal has been closed.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.original);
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
