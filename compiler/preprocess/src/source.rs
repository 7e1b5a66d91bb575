//! Source files, and places in them.

use std::sync::Arc;

/// Offsets into all of a unit's files, laid end to end. The default is no place at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }
}

/// A place as `#line` has it. Lines and columns count from 1, columns in bytes; line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// An index into `SourceMap::names`.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// A file's text with `\n` for every line end, continued lines joined and trigraphs replaced.
#[derive(Debug)]
pub(crate) struct Text {
    pub joined: String,
    /// Where each line of the file as it was saved starts in `joined`.
    line_starts: Vec<u32>,
}

impl Text {
    pub fn new(saved: &str) -> Text {
        let mut text = Text { joined: String::with_capacity(saved.len()), line_starts: vec![0] };
        let mut rest = saved;
        let has_trigraphs = memchr::memmem::find(saved.as_bytes(), b"??").is_some();
        loop {
            let found = match has_trigraphs {
                true => rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r' | b'\\' | b'?')),
                false => memchr::memchr3(b'\n', b'\r', b'\\', rest.as_bytes()),
            };
            let Some(at) = found else { break };
            text.joined.push_str(&rest[..at]);
            rest = text.push_special(&rest[at..]);
        }
        text.joined.push_str(rest);
        text
    }

    /// Text that the preprocessor made, which must not be translated twice.
    pub fn verbatim(joined: String) -> Text {
        let line_ends = memchr::memchr_iter(b'\n', joined.as_bytes()).map(|at| at as u32 + 1);
        Text { line_starts: std::iter::once(0).chain(line_ends).collect(), joined }
    }

    /// Takes the line end, backslash or question mark that `rest` starts with.
    fn push_special<'a>(&mut self, rest: &'a str) -> &'a str {
        fn after_line_end(text: &str) -> Option<&str> {
            text.strip_prefix("\r\n").or_else(|| text.strip_prefix(['\n', '\r']))
        }
        if let Some(next_line) = after_line_end(rest) {
            self.joined.push('\n');
            self.line_starts.push(self.joined.len() as u32);
            return next_line;
        }
        let trigraph = match rest.as_bytes() {
            [b'?', b'?', last, ..] => b"=(/)'<!>-".iter().position(|byte| byte == last),
            _ => None,
        };
        let (character, rest) = match trigraph {
            Some(index) => (b"#[\\]^{|}~"[index], &rest[3..]),
            None => (rest.as_bytes()[0], &rest[1..]),
        };
        if character == b'\\'
            && let Some(next_line) = after_line_end(rest.trim_start_matches([' ', '\t']))
        {
            self.line_starts.push(self.joined.len() as u32);
            return next_line;
        }
        self.joined.push(character.into());
        rest
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }
}

/// From the line with index `from` on, lines count from `line` in the file called `name`.
#[derive(Clone, Copy, Debug)]
struct Numbering {
    from: u32,
    name: u32,
    line: u32,
}

/// One inclusion of a file.
#[derive(Debug)]
struct File {
    start: u32,
    text: Arc<Text>,
    numberings: Vec<Numbering>,
}

#[derive(Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
    names: Vec<String>,
    name_indices: rustc_hash::FxHashMap<String, u32>,
}

impl SourceMap {
    /// The name of every file, each once.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn location(&self, span: Span) -> Location {
        let Some(file) = self.file(span.start) else { return Location::default() };
        let offset = span.start - file.start;
        let index = file.text.line_index(offset);
        let numbering = file.numberings[file.numberings.partition_point(|n| n.from <= index as u32) - 1];
        Location {
            file: numbering.name,
            line: numbering.line.saturating_add(index as u32 - numbering.from),
            column: offset - file.text.line_starts[index] + 1,
        }
    }

    /// The line on which `span` starts, without its line end.
    pub(crate) fn line(&self, span: Span) -> Option<&str> {
        let file = self.file(span.start)?;
        let Text { joined, line_starts } = &*file.text;
        let index = file.text.line_index(span.start - file.start);
        let end = line_starts.get(index + 1).map_or(joined.len(), |&end| end as usize);
        Some(joined[line_starts[index] as usize..end].trim_end_matches('\n'))
    }

    /// The offset that the next file will start at. A gap after each file gives its end a place.
    pub(crate) fn end(&self) -> u32 {
        self.files.last().map_or(1, |file| file.start + file.text.joined.len() as u32 + 1)
    }

    /// Gives the offset that the text starts at.
    pub(crate) fn add(&mut self, name: &str, text: Arc<Text>) -> u32 {
        let (start, name) = (self.end(), self.name_index(name));
        self.files.push(File { start, text, numberings: vec![Numbering { from: 0, name, line: 1 }] });
        start
    }

    /// Renumbers the lines after the one that holds `offset`.
    pub(crate) fn renumber(&mut self, offset: u32, name: Option<&str>, line: u32) {
        let current = self.location(Span { start: offset, end: offset }).file;
        let name = name.map_or(current, |name| self.name_index(name));
        let index = self.files.partition_point(|file| file.start <= offset) - 1;
        let file = &mut self.files[index];
        let from = file.text.line_index(offset - file.start) as u32 + 1;
        file.numberings.push(Numbering { from, name, line });
    }

    fn name_index(&mut self, name: &str) -> u32 {
        *self.name_indices.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() as u32 - 1
        })
    }

    fn file(&self, offset: u32) -> Option<&File> {
        self.files[..self.files.partition_point(|file| file.start <= offset)].last()
    }
}
