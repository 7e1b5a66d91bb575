//! What each name means. A table holds the innermost meaning, and a log restores the outer ones.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::Number;
use ferrocl_preprocess::{Span, Symbol, Token};

use super::{Parsed, Parser, Reported};
use crate::tree::{LocalId, Named, Object, StaticId};
use crate::types::Ty;

#[derive(Clone, Copy)]
pub enum Entity<'a> {
    Typedef(Ty<'a>),
    Enumerator(u64, Number),
    Local {
        frame: usize,
        id: LocalId,
    },
    Static(StaticId),
    /// One of `Parser::function_names`.
    Function,
    /// A struct, union or enumeration.
    Tag(Ty<'a>),
}

#[derive(Clone, Copy)]
pub enum Namespace {
    Ordinary,
    Tags,
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    entity: Entity<'a>,
    name: Symbol,
    span: Span,
    depth: usize,
    slot: usize,
    hidden: u32,
}

pub struct Scopes<'a> {
    /// By symbol and namespace, the place in `bindings` counted from 1.
    innermost: Vec<u32>,
    bindings: Vec<Binding<'a>>,
    depth: usize,
}

fn slot(name: Symbol, namespace: Namespace) -> usize {
    2 * name.index() + namespace as usize
}

impl<'a> Scopes<'a> {
    pub fn new(symbol_count: usize) -> Scopes<'a> {
        Scopes { innermost: vec![0; 2 * symbol_count], bindings: Vec::new(), depth: 0 }
    }

    fn binding(&self, name: Symbol, namespace: Namespace) -> Option<&Binding<'a>> {
        self.bindings.get((self.innermost[slot(name, namespace)] as usize).checked_sub(1)?)
    }

    pub fn find(&self, name: Symbol, namespace: Namespace) -> Option<Entity<'a>> {
        self.binding(name, namespace).map(|binding| binding.entity)
    }

    /// What the current scope itself declares.
    pub fn find_here(&self, name: Symbol, namespace: Namespace) -> Option<(Entity<'a>, Span)> {
        let binding = self.binding(name, namespace).filter(|binding| binding.depth == self.depth)?;
        Some((binding.entity, binding.span))
    }

    pub fn bind(&mut self, name: Symbol, span: Span, entity: Entity<'a>) {
        let is_tag = matches!(entity, Entity::Tag(_));
        let slot = slot(name, if is_tag { Namespace::Tags } else { Namespace::Ordinary });
        self.bindings.push(Binding {
            entity,
            name,
            span,
            depth: self.depth,
            slot,
            hidden: self.innermost[slot],
        });
        self.innermost[slot] = self.bindings.len() as u32;
    }

    pub fn depth(&self) -> usize {
        self.depth
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.bindings.len();
        self.scopes.depth += 1;
        let result = parse(self);
        self.scopes.depth -= 1;
        if self.options.describes_variables {
            self.note_variables(outer);
        }
        for binding in self.scopes.bindings.drain(outer..).rev() {
            self.scopes.innermost[binding.slot] = binding.hidden;
        }
        result
    }

    /// Records the variables of the scope that ends here, whose bindings start at `first`.
    fn note_variables(&mut self, first: usize) {
        let Some(frame) = self.frames.last_mut() else { return };
        for binding in &self.scopes.bindings[first..] {
            let object = match binding.entity {
                Entity::Local { id, .. } => Object::Local(id),
                Entity::Static(id) if self.program.statics[id].linkage == Linkage::Internal => {
                    Object::Static(id)
                }
                _ => continue,
            };
            let name = self.symbols.text(binding.name);
            frame.named.push(Named { name, object, start: binding.span, end: self.previous });
        }
    }

    pub(super) fn lookup(&self, name: Symbol) -> Option<Entity<'a>> {
        self.scopes.find(name, Namespace::Ordinary)
    }

    /// Binds an ordinary name, which the same scope may declare again only with the same meaning.
    pub(super) fn declare(&mut self, name: Token, entity: Entity<'a>) -> Parsed<()> {
        if let Some((earlier, span)) = self.scopes.find_here(name.text, Namespace::Ordinary) {
            return match (earlier, entity) {
                (Entity::Function, Entity::Function) => Ok(()),
                (Entity::Static(a), Entity::Static(b)) if a == b => Ok(()),
                (Entity::Typedef(a), Entity::Typedef(b)) if a.matches(b) && a.qualifiers == b.qualifiers => {
                    Ok(())
                }
                _ => self.clash(name, "redefinition of", span),
            };
        }
        self.scopes.bind(name.text, name.span, entity);
        Ok(())
    }

    pub(super) fn clash<T>(&mut self, name: Token, problem: &str, earlier: Span) -> Parsed<T> {
        self.diagnostics.error(name.span, format!("{problem} '{}'", self.text(name.text)));
        self.diagnostics.note(earlier, "the earlier declaration is here");
        Err(Reported)
    }

    /// Refuses a name that means nothing, unless an earlier error may be the reason.
    pub fn unknown<T>(&mut self, name: Token, problem: &str) -> Parsed<T> {
        if self.doubtful_names.contains(&name.text) {
            return Err(Reported);
        }
        self.fail(name.span, format!("{problem} '{}'", self.text(name.text)))
    }
}
