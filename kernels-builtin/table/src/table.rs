//! Finds who defines a name, and remembers the answer.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use ferrocl_ir::builtin::{Builtin, Environment, HostFunction, Signature, Stage};
use ferrocl_ir::{Builder, Value};
use rustc_hash::FxHashMap;

use crate::definition::Definition;

const FAMILIES: &[fn(&str) -> Option<Definition>] = &[
    crate::work_item::define,
    crate::synchronise::define,
    crate::integer::define,
    crate::bit_field::define,
    crate::dot_product::define,
    crate::common::define,
    crate::geometric::define,
    crate::relational::define,
    crate::convert::define,
    crate::vector_data::define,
    crate::atomic::define,
    crate::async_copy::define,
    crate::address_space::define,
    crate::hint::define,
    crate::clock::define,
    crate::work_group::define,
    crate::sub_group::define,
    crate::pipe::define,
    crate::printf::define,
    crate::enqueue::define,
];

pub static HOST_FUNCTIONS: &[&[&HostFunction]] =
    &[&[&crate::copy::STREAM, &crate::clock::READ, &crate::printf::PRINT], crate::enqueue::HOST_FUNCTIONS];

/// A crate that defines built-ins of its own.
pub struct Library {
    overloads: fn(&str) -> Option<Arc<[Signature]>>,
    pub stage: fn(&str, &Signature) -> Stage,
    pub expand: fn(&mut Builder, &Builtin, &[Value], &mut Environment) -> Value,
    pub host_function: fn(&str) -> Option<&'static HostFunction>,
}

macro_rules! libraries {
    ($($library:ident),*) => {
        pub static LIBRARIES: &[Library] = &[$(Library {
            overloads: |name| $library::overloads(name).map(Into::into),
            stage: $library::stage,
            expand: $library::expand,
            host_function: $library::host_function,
        }),*];
    };
}
libraries!(ferrocl_maths, ferrocl_images);

pub enum Entry {
    Own(Definition),
    Delegated(Arc<[Signature]>, &'static Library),
}

thread_local! {
    /// One for each thread, so that a forked child inherits no held lock.
    static KNOWN: RefCell<FxHashMap<Box<str>, Rc<Entry>>> = RefCell::default();
}

pub fn find(name: &str) -> Option<Rc<Entry>> {
    // A thread that is ending has lost its table, and does without.
    if let Ok(Some(entry)) = KNOWN.try_with(|known| known.borrow().get(name).cloned()) {
        return Some(entry);
    }
    let entry = Rc::new(define(name)?);
    KNOWN.try_with(|known| known.borrow_mut().insert(name.into(), entry.clone())).ok();
    Some(entry)
}

/// The entry of a name that a front end or an expansion has already chosen.
pub fn get(name: &str) -> Rc<Entry> {
    find(name).unwrap_or_else(|| panic!("`{name}` is not a built-in function"))
}

fn define(name: &str) -> Option<Entry> {
    let own = FAMILIES.iter().find_map(|define| define(name)).map(Entry::Own);
    own.or_else(|| {
        LIBRARIES.iter().find_map(|library| Some(Entry::Delegated((library.overloads)(name)?, library)))
    })
}
