//! Errors and warnings, and the build log that shows them.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{SourceMap, Span};

/// The log shows this many errors, and as many warnings.
const MAX_SHOWN: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    /// More about the diagnostic before it.
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
}

/// What `-w` and `-Werror` choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    #[default]
    Show,
    Ignore,
    Fail,
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    warnings: Warnings,
    shown: Vec<Diagnostic>,
    error_count: usize,
    warning_count: usize,
    last_was_shown: bool,
}

impl Diagnostics {
    pub fn new(warnings: Warnings) -> Diagnostics {
        Diagnostics { warnings, ..Diagnostics::default() }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.error_count += 1;
        self.push(self.error_count <= MAX_SHOWN, Severity::Error, span, message);
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        match self.warnings {
            Warnings::Fail => self.error(span, message),
            Warnings::Ignore => self.last_was_shown = false,
            Warnings::Show => {
                self.warning_count += 1;
                self.push(self.warning_count <= MAX_SHOWN, Severity::Warning, span, message);
            }
        }
    }

    /// Adds to the last error or warning.
    pub fn note(&mut self, span: Span, message: impl Into<String>) {
        self.push(self.last_was_shown, Severity::Note, span, message);
    }

    fn push(&mut self, is_shown: bool, severity: Severity, span: Span, message: impl Into<String>) {
        self.last_was_shown = is_shown;
        if is_shown {
            self.shown.push(Diagnostic { severity, span, message: message.into() });
        }
    }

    pub fn error_count(&self) -> usize {
        self.error_count
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether further errors would not be shown, so that a front end may stop.
    pub fn is_full(&self) -> bool {
        self.error_count >= MAX_SHOWN
    }

    pub fn shown(&self) -> &[Diagnostic] {
        &self.shown
    }

    /// The build log, empty if there is nothing to say.
    pub fn render(&self, sources: &SourceMap) -> String {
        let mut log: String = self.shown.iter().map(|each| each.render(sources) + "\n").collect();
        if self.is_full() {
            log += &format!("note: only the first {MAX_SHOWN} errors are shown\n");
        }
        if self.warning_count > MAX_SHOWN {
            log += &format!("note: {} more warnings are not shown\n", self.warning_count - MAX_SHOWN);
        }
        log
    }
}

impl Diagnostic {
    fn render(&self, sources: &SourceMap) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(line) = sources.line(self.span) {
            let place = sources.location(self.span);
            let name = &sources.names()[place.file as usize];
            let start = line.floor_char_boundary(place.column as usize - 1);
            let length = self.span.end.saturating_sub(self.span.start) as usize;
            let marked = AnnotationKind::Primary.span(start..line.floor_char_boundary(start + length));
            group = match line.is_empty() {
                true => group.element(Origin::path(name).line(place.line as usize).char_column(1)),
                false => group.element(
                    Snippet::source(line).path(name).line_start(place.line as usize).annotation(marked),
                ),
            };
        }
        Renderer::plain().render(&[group])
    }
}
