//! Reads directives, and skips the groups that conditionals leave out.

use std::rc::Rc;

use crate::definition::{Definition, Macro};
use crate::expand::spell;
use crate::{Fault, Preprocessor, Span, Symbol, Token, TokenKind, literal};

/// An `#if` whose `#endif` has not come yet.
pub(crate) struct Conditional {
    pub span: Span,
    has_taken_group: bool,
    has_else: bool,
    /// The macro of an `#ifndef` that starts its file and has had no other group.
    guard: Option<Symbol>,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Expression,
    Defined(bool),
}

#[derive(Clone, Copy)]
enum Directive {
    If(Test),
    /// `#else` has no test.
    Else(Option<Test>),
    Endif,
    Define,
    Undef,
    Include,
    Line,
    Error,
    Warning,
    Pragma,
    Ident,
}

impl Directive {
    fn named(name: &str) -> Option<Directive> {
        Some(match name {
            "if" => Directive::If(Test::Expression),
            "ifdef" => Directive::If(Test::Defined(true)),
            "ifndef" => Directive::If(Test::Defined(false)),
            "elif" => Directive::Else(Some(Test::Expression)),
            "elifdef" => Directive::Else(Some(Test::Defined(true))),
            "elifndef" => Directive::Else(Some(Test::Defined(false))),
            "else" => Directive::Else(None),
            "endif" => Directive::Endif,
            "define" => Directive::Define,
            "undef" => Directive::Undef,
            "include" => Directive::Include,
            "line" => Directive::Line,
            "error" => Directive::Error,
            "warning" => Directive::Warning,
            "pragma" => Directive::Pragma,
            "ident" | "sccs" => Directive::Ident,
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    /// Handles the line after its `#`.
    pub(crate) fn directive(&mut self, starts_file: bool) {
        if let Some(name) = self.next_on_line() {
            let outcome = self.named_directive(name, starts_file);
            self.report(outcome);
        }
    }

    fn named_directive(&mut self, name: Token, starts_file: bool) -> Result<(), Fault> {
        let directive = Directive::named(self.text(name));
        if let Some(Directive::Include) = directive {
            return self.include(name);
        }
        let line = self.rest_of_line();
        match directive {
            Some(Directive::If(test)) => {
                let guard =
                    line.first().filter(|_| starts_file && test == Test::Defined(false)).map(|t| t.text);
                let has_taken_group = self.holds(test, name, &line);
                self.conditionals().push(Conditional {
                    span: name.span,
                    has_taken_group,
                    has_else: false,
                    guard,
                });
                if !has_taken_group {
                    self.skip_groups()?;
                }
            }
            Some(Directive::Else(test)) => {
                self.enters_group(test, name, &line)?;
                self.skip_groups()?;
            }
            Some(Directive::Endif) => self.end_conditional(name)?,
            Some(Directive::Define) => self.define(name, &line)?,
            Some(Directive::Undef) => {
                let undefined = self.macro_name(name, &line)?;
                self.expander.set(undefined.text, None);
            }
            Some(Directive::Line) => {
                let line = self.expand_alone(&line);
                self.renumber(name, &line)?;
            }
            Some(Directive::Error) => {
                return Err(Fault::new(name.span, format!("#error {}", spell(&line, &self.symbols))));
            }
            Some(Directive::Warning) => {
                self.diagnostics.warning(name.span, format!("#warning {}", spell(&line, &self.symbols)));
            }
            Some(Directive::Pragma) => self.pragma(name.span, line),
            Some(Directive::Ident | Directive::Include) => {}
            None if name.kind == TokenKind::Number => self.renumber(name, &[&[name], &line[..]].concat())?,
            None => return Err(Fault::new(name.span, format!("unknown directive '#{}'", self.text(name)))),
        }
        Ok(())
    }

    fn next_on_line(&mut self) -> Option<Token> {
        self.files.open.last_mut()?.lexer.next_on_line(&mut self.symbols)
    }

    pub(crate) fn rest_of_line(&mut self) -> Vec<Token> {
        self.files.current().lexer.rest_of_line(&mut self.symbols)
    }

    fn conditionals(&mut self) -> &mut Vec<Conditional> {
        &mut self.files.current().conditionals
    }

    fn holds(&mut self, test: Test, directive: Token, line: &[Token]) -> bool {
        let outcome = match test {
            Test::Expression => self.evaluate(directive, line),
            Test::Defined(wanted) => self
                .macro_name(directive, line)
                .map(|name| self.expander.definition(name.text).is_some() == wanted),
        };
        self.report(outcome).unwrap_or(false)
    }

    /// Handles `#elif` or `#else`, and tells whether its group is the one to read.
    fn enters_group(&mut self, test: Option<Test>, directive: Token, line: &[Token]) -> Result<bool, Fault> {
        let Some(mut open) = self.conditionals().pop() else {
            return Err(Fault::new(directive.span, format!("#{} without #if", self.text(directive))));
        };
        if open.has_else {
            self.diagnostics.error(directive.span, format!("#{} after #else", self.text(directive)));
        }
        let enters = !open.has_taken_group && test.is_none_or(|test| self.holds(test, directive, line));
        open.has_taken_group |= enters;
        (open.has_else, open.guard) = (test.is_none(), None);
        self.conditionals().push(open);
        Ok(enters)
    }

    fn end_conditional(&mut self, directive: Token) -> Result<(), Fault> {
        let closed =
            self.conditionals().pop().ok_or_else(|| Fault::new(directive.span, "#endif without #if"))?;
        if let Some(guard) = closed.guard
            && self.files.current().lexer.is_at_end()
        {
            self.files.guard_current(Some(guard));
        }
        Ok(())
    }

    /// Skips to the next group to read, or past the `#endif`.
    fn skip_groups(&mut self) -> Result<(), Fault> {
        let mut depth = 0;
        while self.files.current().lexer.skip_to_directive(&mut self.symbols) {
            let Some(name) = self.next_on_line() else { continue };
            match Directive::named(self.text(name)) {
                Some(Directive::If(_)) => depth += 1,
                Some(Directive::Endif) if depth > 0 => depth -= 1,
                Some(Directive::Endif) => {
                    self.files.current().lexer.skip_line();
                    return self.end_conditional(name);
                }
                Some(Directive::Else(test)) if depth == 0 => {
                    let line = self.rest_of_line();
                    if self.enters_group(test, name, &line)? {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn macro_name(&self, directive: Token, line: &[Token]) -> Result<Token, Fault> {
        let name =
            line.first().filter(|name| name.kind == TokenKind::Identifier && self.text(**name) != "defined");
        name.copied().ok_or_else(|| {
            let message = format!("#{} needs an identifier as the macro's name", self.text(directive));
            Fault::new(line.first().unwrap_or(&directive).span, message)
        })
    }

    fn define(&mut self, directive: Token, line: &[Token]) -> Result<(), Fault> {
        let name = self.macro_name(directive, line)?;
        if let Some(&comment) = line.last().filter(|last| last.kind == TokenKind::Stray)
            && self.text(comment).starts_with("/*")
        {
            return Err(Fault::new(comment.span, "the comment is never closed"));
        }
        let definition = Definition::parse(name, &line[1..], &mut self.symbols)?;
        match self.expander.definition(name.text).map(Rc::as_ref) {
            Some(Macro::Defined(old)) if old.is_same_as(&definition) => {}
            Some(old) => {
                self.diagnostics.warning(name.span, format!("macro '{}' is redefined", self.text(name)));
                if let Macro::Defined(old) = old {
                    self.diagnostics.note(old.span, "the previous definition is here");
                }
            }
            None => {}
        }
        self.expander.set(name.text, Some(Rc::new(Macro::Defined(definition))));
        Ok(())
    }

    /// `#line 7 "name"`, or the line marker `# 7 "name"`.
    fn renumber(&mut self, directive: Token, line: &[Token]) -> Result<(), Fault> {
        let fault =
            || Fault::new(directive.span, "#line needs a line number, and may have a file name in quotes");
        let number = line.first().and_then(|&number| self.text(number).parse().ok()).ok_or_else(fault)?;
        let name = match line.get(1) {
            Some(&name) if name.kind == TokenKind::String => {
                self.spend(self.text(name).len(), name.span);
                Some(literal::text(self.text(name)).map_err(|message| Fault::new(name.span, message))?)
            }
            Some(_) => return Err(fault()),
            None => None,
        };
        self.sources.renumber(self.files.current().lexer.offset(), name.as_deref(), number);
        Ok(())
    }
}
