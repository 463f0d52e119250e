//! Shows a fault of the config with its line, the place underlined.

use install_config::Fault;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report, Severity,
    ThemeCharacters, ThemeStyles,
};
use std::path::Path;

pub(crate) fn render(fault: &Fault, path: &Path, severity: Severity) -> String {
    let mut diagnostic = MietteDiagnostic::new(format!("{}:{}: {fault}", path.display(), fault.line))
        .with_severity(severity)
        .with_help(&fault.fix);
    // Only the fault's own line is known to be free of secrets; the empty lines before it give it its number.
    let padding = "\n".repeat(fault.line.saturating_sub(1));
    let mut source = String::new();
    if let Some(excerpt) = &fault.excerpt {
        diagnostic = diagnostic
            .with_label(LabeledSpan::underline(padding.len() + excerpt.span.start..padding.len() + excerpt.span.end));
        source = format!("{padding}{}\n", excerpt.text);
    }
    let report = Report::new(diagnostic).with_source_code(NamedSource::new(path.display().to_string(), source));

    let styles = if console::colors_enabled_stderr() { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let characters = ThemeCharacters {
        error: "error:".into(),
        warning: "warning:".into(),
        underline: '^',
        ..ThemeCharacters::ascii()
    };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { characters, styles })
        .with_context_lines(0)
        .with_wrap_lines(false);
    let mut text = String::new();
    match handler.render_report(&mut text, report.as_ref()) {
        Ok(()) => format!("{}\n", text.trim()),
        Err(_) => format!("{}:{}: {fault}; {}\n", path.display(), fault.line, fault.fix),
    }
}
