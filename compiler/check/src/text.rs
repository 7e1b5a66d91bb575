//! The words of the reports. They are a constant of the code, so that they come back from the cache with it.

use ferrocl_ir::{Builder, GlobalId, Loc, Op, Query, Type, Value};
use rustc_hash::FxHashMap;

/// Phrases that end in a zero, each known by its offset. The first, at 0, is empty.
pub struct Text<'a> {
    global: GlobalId,
    kernel: &'a str,
    files: &'a [String],
    bytes: Vec<u8>,
    offsets: FxHashMap<String, u32>,
}

impl<'a> Text<'a> {
    pub fn new(global: GlobalId, kernel: &'a str, files: &'a [String]) -> Text<'a> {
        Text { global, kernel, files, bytes: vec![0], offsets: FxHashMap::default() }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The phrase's offset, as an `i32`.
    pub fn phrase(&mut self, b: &mut Builder, phrase: String) -> Value {
        let offset = self.offsets.entry(phrase).or_insert_with_key(|phrase| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend(phrase.bytes().chain([0]));
            offset
        });
        b.bits(Type::I32, (*offset).into())
    }

    pub fn place(&self, loc: Loc) -> String {
        match self.files.get(usize::from(loc.file)).filter(|_| loc.line > 0) {
            Some(file) => format!("{file}:{}:{}", loc.line, loc.column),
            None => "an unknown line".into(),
        }
    }

    /// The phrase for the builder's place.
    pub fn here(&mut self, b: &mut Builder) -> Value {
        self.phrase(b, self.place(b.loc))
    }

    /// The operands that every report starts with: the services, the text, the kernel, the place and the work-item.
    pub fn witness(&mut self, b: &mut Builder) -> Vec<Value> {
        let (services, text) = (b.query(Query::Services), b.emit(Op::Global(self.global), Type::PTR, &[]));
        let (kernel, place) = (self.phrase(b, self.kernel.into()), self.here(b));
        let item = [0, 1, 2].map(|dimension| b.query(Query::GlobalId(dimension)));
        [&[services, text, kernel, place], &item[..]].concat()
    }
}
