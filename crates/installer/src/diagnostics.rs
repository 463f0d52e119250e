//! Formats an error or a warning for the terminal, with the faulty part of its line underlined.

use crate::suggested_commands::complete;
use console::style;
use diagnostic::{Diagnostic, Severity};
use install_config::Lint;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError,
    MietteSpanContents, NamedSource, Report, SourceCode, SourceSpan, SpanContents, ThemeCharacters,
    ThemeStyles,
};

/// The source text that miette shows, which is a single line. The lines around it are not shown,
/// since they may hold secrets.
struct Line {
    number: usize,
    column: usize,
    text: String,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (whole, line) = ((0..self.text.len()).into(), self.number.saturating_sub(1));
        Ok(Box::new(MietteSpanContents::new(
            self.text.as_bytes(),
            whole,
            line,
            self.column,
            1,
        )))
    }
}

/// Formats a diagnostic for the terminal: its location and problem, the underlined source line if
/// there is one, and the suggested fix.
pub(crate) fn render(fault: &Diagnostic) -> String {
    let label = match fault.severity {
        Severity::Warning => style(format!("warning[{}]:", fault.name)).yellow(),
        Severity::Error => style("error:".into()).red(),
    };
    let mut text = format!(
        "{} {}\n",
        label.bold().for_stderr(),
        complete(&fault.headline())
    );
    text.extend(excerpt(fault));
    if !fault.fix.is_empty() {
        text += &format!(
            "  {} {}\n",
            style("help:").cyan().for_stderr(),
            complete(&fault.fix)
        );
    }
    if fault.severity == Severity::Error && Lint::find(fault.name).is_some() {
        let label = style("help:").cyan().for_stderr();
        let name = fault.name;
        text += &format!("  {label} to ignore this error, add {name} to `allow` in the config\n");
    }
    text
}

/// Formats the source line that a diagnostic points to, with its number and an underline. Returns
/// `None` if the diagnostic carries no source line.
fn excerpt(fault: &Diagnostic) -> Option<String> {
    let excerpt = fault.excerpt.as_ref()?;
    let source = Line {
        number: fault.line,
        column: excerpt.column,
        text: format!("{}\n", excerpt.text),
    };
    let underlined =
        MietteDiagnostic::new("").with_label(LabeledSpan::underline(excerpt.span.clone()));
    let report = Report::new(underlined).with_source_code(NamedSource::new(&fault.file, source));
    let styles = if console::colors_enabled_stderr() {
        ThemeStyles::ansi()
    } else {
        ThemeStyles::none()
    };
    let characters = ThemeCharacters {
        underline: '^',
        ..ThemeCharacters::ascii()
    };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles });
    let mut text = String::new();
    handler.render_report(&mut text, report.as_ref()).ok()?;
    // miette's first line holds the message, which is empty here.
    let (_, snippet) = text.trim().split_once('\n')?;
    Some(format!("{snippet}\n"))
}
