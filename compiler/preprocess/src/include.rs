//! Finds, opens and closes files.

use std::fmt::Write;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::directive::Conditional;
use crate::expand::spell;
use crate::lexer::Lexer;
use crate::source::Text;
use crate::{Fault, Header, MacroOption, Preprocessor, Punct, Span, Symbol, Token, limits};

/// Equal for all the names of one file.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    /// An index into `Config::headers`.
    Embedded(usize),
    File(PathBuf),
}

pub(crate) struct Found {
    path: PathBuf,
    identity: Identity,
}

pub(crate) struct OpenFile {
    pub lexer: Lexer,
    pub conditionals: Vec<Conditional>,
    pub is_unread: bool,
    header: Option<Found>,
}

#[derive(Default)]
pub(crate) struct Files {
    /// The innermost is the last.
    pub open: Vec<OpenFile>,
    /// The index of the first embedded header with each name.
    embedded: FxHashMap<PathBuf, usize>,
    texts: FxHashMap<Identity, Arc<Text>>,
    /// Headers that add nothing while this macro is defined, or with no macro, ever again.
    guards: FxHashMap<Identity, Option<Symbol>>,
    searches: usize,
}

impl Files {
    pub fn new(headers: &[Header]) -> Files {
        let named =
            headers.iter().enumerate().map(|(index, header)| (without_dots(header.name.as_ref()), index));
        Files { embedded: named.rev().collect(), ..Files::default() }
    }

    /// The file whose directive is being read.
    pub fn current(&mut self) -> &mut OpenFile {
        self.open.last_mut().expect("a directive comes from an open file")
    }

    pub fn guard_current(&mut self, guard: Option<Symbol>) {
        if let Some(header) = self.open.last().and_then(|file| file.header.as_ref()) {
            let known = self.guards.entry(header.identity.clone()).or_insert(guard);
            *known = known.and(guard);
        }
    }
}

fn decode(bytes: &[u8]) -> Arc<Text> {
    Arc::new(Text::new(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}')))
}

/// Embedded headers are in no file system, so `..` in their names is resolved by the text alone.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    plain
}

impl Preprocessor<'_> {
    /// Opens the main file, and before it the predefined macros and those of the options.
    pub(crate) fn open_source(&mut self, source: &[u8]) {
        if self.has_room(source.len(), Span::default()) {
            self.open(self.config.name, decode(source), None);
        }
        let mut lines = String::new();
        for option in self.config.macros {
            let (directive, text) = match option {
                MacroOption::Define(text) => ("define", text),
                MacroOption::Undefine(text) => ("undef", text),
            };
            let text = text.split(['\n', '\r']).next().unwrap_or_default();
            let (name, body) =
                text.split_once('=').unwrap_or((text, if directive == "define" { "1" } else { "" }));
            _ = writeln!(lines, "#{directive} {name} {body}");
        }
        self.open_verbatim("<options>", lines);
        self.open_verbatim("<predefined>", self.config.predefined.to_owned());
    }

    pub(crate) fn open_verbatim(&mut self, name: &str, text: String) {
        if self.has_room(text.len(), Span::default()) {
            self.open(name, Arc::new(Text::verbatim(text)), None);
        }
    }

    fn has_room(&mut self, bytes: usize, site: Span) -> bool {
        if self.sources.end() as usize + bytes > limits::SOURCE_BYTES {
            self.stop(site, format!("the source and its headers exceed {} MiB", limits::SOURCE_BYTES >> 20));
        }
        !self.has_stopped
    }

    fn open(&mut self, name: &str, text: Arc<Text>, header: Option<Found>) {
        let base = self.sources.add(name, text.clone());
        if self.files.open.is_empty() {
            let end = base + text.joined.trim_end().len() as u32;
            self.end = Span { start: end, end };
        }
        let lexer = Lexer::new(text, base);
        self.files.open.push(OpenFile { lexer, conditionals: Vec::new(), is_unread: true, header });
    }

    pub(crate) fn close_file(&mut self) {
        for conditional in self.files.open.pop().into_iter().flat_map(|file| file.conditionals) {
            self.diagnostics.error(conditional.span, "this conditional has no #endif");
        }
    }

    pub(crate) fn include(&mut self, directive: Token) -> Result<(), Fault> {
        let written = self.files.current().lexer.header_name();
        let line = self.rest_of_line();
        let (name, site) = written
            .unwrap_or_else(|| (self.computed_header_name(&line), line.first().unwrap_or(&directive).span));
        // What follows a missing header is mostly errors that it caused.
        let Some(header) = self.find_header(&name, site)? else {
            self.stop(site, format!("header {name} is not found"));
            return Ok(());
        };
        let guard = self.files.guards.get(&header.identity);
        if guard.is_some_and(|guard| guard.is_none_or(|name| self.expander.definition(name).is_some())) {
            return Ok(());
        }
        if self.files.open.len() > limits::INCLUDE_DEPTH {
            self.stop(site, format!("#include is nested more than {} deep", limits::INCLUDE_DEPTH));
        }
        match self.load(&header.identity) {
            Ok(text) if self.has_room(text.joined.len(), site) => {
                let name = header.path.display().to_string();
                self.open(&name, text, Some(header));
            }
            Ok(_) => {}
            Err(error) => self.stop(site, format!("header {name} cannot be read: {error}")),
        }
        Ok(())
    }

    /// The name with its delimiters.
    pub(crate) fn computed_header_name(&mut self, tokens: &[Token]) -> String {
        match tokens {
            [first, ..] if first.is(Punct::Lt) => spell(tokens, &self.symbols),
            _ => spell(&self.expand_alone(tokens), &self.symbols),
        }
    }

    /// Looks among the embedded headers, then beside the including file, in the `-I` folders and in the
    /// working folder. Names in angle brackets are not looked for beside the including file.
    pub(crate) fn find_header(&mut self, delimited: &str, site: Span) -> Result<Option<Found>, Fault> {
        let between = |open, close| delimited.strip_prefix(open)?.strip_suffix(close);
        let name = between('"', '"').or_else(|| between('<', '>')).filter(|name| !name.is_empty());
        let name =
            Path::new(name.ok_or_else(|| Fault::new(site, "expected \"name\" or <name> of a header"))?);
        self.files.searches += 1;
        if self.files.searches > limits::INCLUSIONS {
            self.stop(site, format!("headers are included more than {} times", limits::INCLUSIONS));
        }
        let includer = self.files.open.last().and_then(|file| file.header.as_ref());
        let beside =
            includer.filter(|_| delimited.starts_with('"')).map(|file| file.path.with_file_name(name));
        let embedded = beside.iter().map(PathBuf::as_path).chain([name]).map(without_dots).find_map(|path| {
            let index = *self.files.embedded.get(&path)?;
            Some(Found { path, identity: Identity::Embedded(index) })
        });
        let in_folders = self.config.include_folders.iter().map(|folder| folder.join(name));
        let mut candidates = beside.into_iter().chain(in_folders).chain([name.to_owned()]);
        Ok(embedded.or_else(|| {
            let path = candidates.find(|path| path.is_file())?;
            Some(Found { identity: Identity::File(path.canonicalize().ok()?), path })
        }))
    }

    fn load(&mut self, identity: &Identity) -> std::io::Result<Arc<Text>> {
        if let Some(text) = self.files.texts.get(identity) {
            return Ok(text.clone());
        }
        let text = match identity {
            Identity::Embedded(index) => decode(self.config.headers[*index].source),
            Identity::File(path) => {
                let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
                if file.metadata()?.len() > limits::SOURCE_BYTES as u64 {
                    return Err(std::io::ErrorKind::FileTooLarge.into());
                }
                (&file).read_to_end(&mut bytes)?;
                decode(&bytes)
            }
        };
        self.files.texts.insert(identity.clone(), text.clone());
        Ok(text)
    }
}
