//! Writes a program as OpenCL C, leaving out what the kernel does not use.

use std::collections::BTreeSet;

use crate::ast::*;
use crate::case::Argument;
use crate::types::{Scalar, Space, Type, snake_case};

/// Precedences. Parentheses appear only where they are needed, which tests the parser.
const LOOSEST: u8 = 0;
const PREFIX: u8 = 11;
const POSTFIX: u8 = 12;

/// The source, and the arguments of the parameters that remain.
pub fn source(program: &Program) -> (String, Vec<Argument>) {
    let mut printer = Printer {
        program,
        used: BTreeSet::new(),
        records: Vec::new(),
        guards: BTreeSet::new(),
        functions: vec![None; program.functions.len()],
    };
    printer.function(program.functions.len() - 1);
    let tables = (0..program.variables.len()).filter(|&id| program.variables[id].space == Space::Constant);
    let tables = printer.declarations(tables, "");
    let arguments = program.kernel().parameters.iter().zip(&program.arguments);
    let arguments =
        arguments.filter(|(id, _)| printer.used.contains(id)).map(|(_, value)| value.clone()).collect();
    let parts = printer.records.into_iter().chain([tables]).chain(printer.guards);
    let text: String = parts.chain(printer.functions.into_iter().flatten()).collect();
    (format!("#pragma OPENCL FP_CONTRACT OFF\n{text}"), arguments)
}

struct Printer<'a> {
    program: &'a Program,
    used: BTreeSet<usize>,
    records: Vec<String>,
    guards: BTreeSet<String>,
    functions: Vec<Option<String>>,
}

impl Printer<'_> {
    fn function(&mut self, index: usize) {
        if self.functions[index].is_some() {
            return;
        }
        let program = self.program;
        let function = &program.functions[index];
        let body = self.block(&function.body, "    ");
        let locals = self.declarations(function.locals.iter().copied(), "    ");
        let parameters: Vec<_> = function.parameters.iter().filter_map(|&id| self.declaration(id)).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let head = match (function.result, program.sub_group_size) {
            (Some(result), _) => format!("{} f{index}", self.ty(&program.variables[result].ty)),
            _ if index + 1 < program.functions.len() => format!("void f{index}"),
            (_, Some(size)) => {
                format!("__attribute__((intel_reqd_sub_group_size({size})))\nkernel void generated")
            }
            (_, None) => "kernel void generated".to_owned(),
        };
        self.functions[index] =
            Some(format!("\n{}{head}({parameters}) {{\n{locals}{body}}}\n", function.prefix));
    }

    fn declarations(&mut self, ids: impl Iterator<Item = usize>, indent: &str) -> String {
        ids.filter_map(|id| self.declaration(id)).map(|text| format!("{indent}{text};\n")).collect()
    }

    fn declaration(&mut self, id: usize) -> Option<String> {
        let Variable { name, ty, space, initial } = &self.program.variables[*self.used.get(&id)?];
        self.ty(ty);
        let space = if *space == Space::Private { String::new() } else { snake_case(space) + " " };
        let initial = initial.as_ref().map(|value| format!(" = {}", self.initialiser(value)));
        Some(format!("{space}{}{}", ty.declare(name), initial.unwrap_or_default()))
    }

    /// Spells a type, and defines the records in it.
    fn ty(&mut self, ty: &Type) -> String {
        match ty {
            Type::Number(..) => {}
            Type::Array(element, _) | Type::Pointer(_, element) => drop(self.ty(element)),
            Type::Record(record) => {
                let mut text = format!("typedef {} {{", if record.is_union { "union" } else { "struct" });
                for (position, field) in record.fields.iter().enumerate() {
                    self.ty(field);
                    text += &format!(" {};", field.declare(&format!("m{position}")));
                }
                text += &format!(" }} {ty};\n");
                if !self.records.contains(&text) {
                    self.records.push(text);
                }
            }
        }
        ty.to_string()
    }

    fn block(&mut self, statements: &[Stmt], indent: &str) -> String {
        statements
            .iter()
            .map(|statement| format!("{indent}{}\n", self.statement(statement, indent)))
            .collect()
    }

    fn braced(&mut self, statements: &[Stmt], indent: &str) -> String {
        format!("{{\n{}{indent}}}", self.block(statements, &format!("{indent}    ")))
    }

    fn statement(&mut self, statement: &Stmt, indent: &str) -> String {
        let Stmt { kind, args, bodies, .. } = statement;
        match kind {
            Kind::If => {
                let text = format!("if ({}) {}", self.list(args), self.braced(&bodies[0], indent));
                if bodies[1].is_empty() {
                    text
                } else {
                    format!("{text} else {}", self.braced(&bodies[1], indent))
                }
            }
            Kind::For if bodies[1].is_empty() => {
                format!("while ({}) {}", self.list(args), self.braced(&bodies[0], indent))
            }
            Kind::For => {
                let step: Vec<_> = bodies[1].iter().map(|step| self.simple(step)).collect();
                format!(
                    "for (; {}; {}) {}",
                    self.list(args),
                    step.join(", "),
                    self.braced(&bodies[0], indent)
                )
            }
            Kind::DoWhile => format!("do {} while ({});", self.braced(&bodies[0], indent), self.list(args)),
            Kind::Switch(labels) => {
                let mut text = format!("switch ({}) {{\n", self.list(args));
                for (label, body) in labels.iter().zip(bodies) {
                    let label = label.map_or("default".to_owned(), |value| format!("case {value}"));
                    text += &format!("{indent}{label}: {}\n", self.braced(body, indent));
                }
                format!("{text}{indent}}}")
            }
            Kind::Label(label) => format!("label{label}:;"),
            Kind::Goto(label) => format!("goto label{label};"),
            Kind::Break | Kind::Continue | Kind::Return => {
                format!("{} {}", snake_case(kind), self.list(args)).trim_end().to_owned() + ";"
            }
            _ => self.simple(statement) + ";",
        }
    }

    /// A statement that is an expression.
    fn simple(&mut self, Stmt { kind, target, args, .. }: &Stmt) -> String {
        let value = match kind {
            Kind::Assign => {
                return self.assignment(target.as_ref().expect("an assignment has one"), &args[0]);
            }
            Kind::Call(index) => {
                self.function(*index);
                let passed = args.iter().zip(&self.program.functions[*index].parameters);
                let passed: Vec<_> =
                    passed.filter(|(_, id)| self.used.contains(id)).map(|(arg, _)| arg).collect();
                format!("f{index}({})", self.list(passed))
            }
            Kind::Barrier { global: false } => "barrier(CLK_LOCAL_MEM_FENCE)".to_owned(),
            Kind::Barrier { global: true } => {
                "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)".to_owned()
            }
            Kind::Collective(scope, op) => {
                let call = format!("{}_{}({})", snake_case(scope), snake_case(op), self.list(args));
                // A vote gives any non-zero value for true.
                if matches!(op, Collective::Any | Collective::All) { format!("!!{call}") } else { call }
            }
            Kind::Atomic { op, explicit: true } => format!(
                "atomic_fetch_{}_explicit((volatile atomic_{} *){}, {}, memory_order_relaxed)",
                snake_case(op),
                args[1].ty,
                self.operand(&args[0], PREFIX),
                self.list(&args[1..])
            ),
            Kind::Atomic { op, .. } => format!("atomic_{}({})", snake_case(op), self.list(args)),
            Kind::Ticket => {
                self.guards.insert("static uint square(uint a) { return a * a; }\n".to_owned());
                format!(
                    "atomic_add({}, square(atomic_inc({})))",
                    self.list(&args[1..]),
                    self.list(&args[..1])
                )
            }
            _ => unreachable!("{kind:?} is no expression"),
        };
        match target {
            Some(target) => format!("{} = {value}", self.list([target])),
            None => value,
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> String {
        if let Op::VectorAt(bound) = target.op {
            let (value, index) = (self.list([value]), self.index(target, bound));
            return format!(
                "vstore{}({value}, {index}, {})",
                target.ty.lanes(),
                self.list(&target.args[..1])
            );
        }
        let place = self.list([target]);
        match value.op {
            Op::Binary(op) if op < Binary::Lt && !value.guarded.get() && value.args[0] == *target => {
                let symbol = spelling(op).0;
                if op <= Binary::Sub && target.ty.is_scalar() && value.args[1] == Expr::int(1) {
                    format!("{place}{symbol}{symbol}")
                } else {
                    format!("{place} {symbol}= {}", self.list(&value.args[1..]))
                }
            }
            _ => format!("{place} = {}", self.list([value])),
        }
    }

    fn list<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> String {
        values.into_iter().map(|value| self.operand(value, LOOSEST)).collect::<Vec<_>>().join(", ")
    }

    fn initialiser(&mut self, value: &Expr) -> String {
        if value.op != Op::List || value.ty.is_number() {
            return self.list([value]);
        }
        format!("{{{}}}", value.args.iter().map(|part| self.initialiser(part)).collect::<Vec<_>>().join(", "))
    }

    fn operand(&mut self, value: &Expr, tightness: u8) -> String {
        let (text, precedence) = match &value.op {
            Op::Index(_) | Op::VectorAt(_) => self.plain(value),
            _ if value.guarded.get() => (self.guarded(value), POSTFIX),
            _ => self.plain(value),
        };
        if precedence < tightness { format!("({text})") } else { text }
    }

    fn plain(&mut self, value: &Expr) -> (String, u8) {
        let Expr { op, ty, args, .. } = value;
        let postfix = match op {
            Op::Constant(value) => return constant(ty.scalar(), *value),
            Op::Variable(id) => {
                self.used.insert(*id);
                self.program.variables[*id].name.clone()
            }
            Op::Index(bound) => format!("{}[{}]", self.operand(&args[0], POSTFIX), self.index(value, *bound)),
            Op::VectorAt(bound) => {
                format!("vload{}({}, {})", ty.lanes(), self.index(value, *bound), self.list(&args[..1]))
            }
            Op::Field(field) => format!("{}.m{field}", self.operand(&args[0], POSTFIX)),
            Op::Swizzle(lanes) => {
                let (lead, names) =
                    if args[0].ty.lanes() > 4 { ("s", "0123456789abcdef") } else { ("", "xyzw") };
                let names: String = lanes.iter().map(|&lane| &names[lane..=lane]).collect();
                format!("{}.{lead}{names}", self.operand(&args[0], POSTFIX))
            }
            Op::Query(query, axis) if *query < Query::SubGroupId => {
                format!("get_{}({axis})", snake_case(query))
            }
            Op::Query(query, _) => format!("get_{}()", snake_case(query)),
            Op::Address => return self.prefixed("&", &args[0]),
            Op::Negate => return self.prefixed("-", &args[0]),
            Op::Complement => return self.prefixed("~", &args[0]),
            Op::Not => return self.prefixed("!", &args[0]),
            Op::Binary(op) => {
                let (symbol, precedence) = spelling(*op);
                // Clang refuses `a < b < c`.
                let chains = (Binary::Lt..=Binary::Ge).contains(op);
                let (left, right) = (
                    self.operand(&args[0], precedence + u8::from(chains)),
                    self.operand(&args[1], precedence + 1),
                );
                return (format!("{left} {symbol} {right}"), precedence);
            }
            Op::Conditional => {
                let [condition, yes, no] =
                    [0, 1, 2].map(|position| self.operand(&args[position], LOOSEST + 1));
                return (format!("{condition} ? {yes} : {no}"), LOOSEST);
            }
            Op::Cast if ty.is_number() && !ty.is_scalar() => format!("convert_{ty}({})", self.list(args)),
            Op::Cast => {
                let cast = format!("({})", self.ty(ty));
                return self.prefixed(&cast, &args[0]);
            }
            Op::Saturate => format!("convert_{ty}_sat({})", self.list(args)),
            Op::Reinterpret => format!("as_{ty}({})", self.list(args)),
            Op::Library(function) => format!("{}({})", snake_case(function), self.list(args)),
            Op::List if ty.is_number() => return (format!("({ty})({})", self.list(args)), PREFIX),
            Op::List => format!("({}){}", self.ty(ty), self.initialiser(value)),
        };
        (postfix, POSTFIX)
    }

    fn prefixed(&mut self, prefix: &str, operand: &Expr) -> (String, u8) {
        (format!("{prefix}{}", self.operand(operand, POSTFIX)), PREFIX)
    }

    fn index(&mut self, access: &Expr, bound: Option<Bound>) -> String {
        let index = &access.args[1];
        let Some(Bound { len, clamps }) = bound.filter(|_| access.guarded.get()) else {
            return self.list([index]);
        };
        let scalar = index.ty.scalar().promoted();
        self.list([&if clamps {
            let [low, high] = [0, len as i128 - 1].map(|end| Expr::constant(scalar, end));
            Expr::new(Op::Library(Library::Clamp), scalar, [index.clone().cast(scalar), low, high])
        } else {
            index.clone().cast(scalar.unsigned()).with(Binary::Rem, Expr::int(len))
        }])
    }

    /// The form that is defined for all operands, and agrees with the plain one wherever that is defined.
    fn guarded(&mut self, value: &Expr) -> String {
        let Expr { op, ty, args, .. } = value;
        if ty.scalar().is_real() {
            return format!("fmax({}, ({ty})(-INFINITY))", self.plain(value).0);
        }
        let unsigned = ty.with_scalar(ty.scalar().unsigned());
        let [a, b, c] = ["a", "b", "c"].map(|name| format!("as_{unsigned}({name})"));
        let (name, body) = match op {
            Op::Cast => return format!("convert_{ty}_sat({})", self.list(args)),
            Op::Negate => (snake_case(op), format!("as_{ty}(-{a})")),
            Op::Library(function) => (snake_case(function), format!("as_{ty}({a} * {b} + {c})")),
            Op::Binary(op @ (Binary::Div | Binary::Rem)) => {
                let [zero, one, minus_one, lowest] = [0, 1, -1, ty.scalar().lowest()]
                    .map(|value| self.list([&Expr::constant(ty.clone(), value)]));
                let overflows = if *ty == unsigned {
                    String::new()
                } else {
                    format!(" || (a == {lowest} && b == {minus_one})")
                };
                (snake_case(op), format!("a {} (b == {zero}{overflows} ? {one} : b)", spelling(*op).0))
            }
            Op::Binary(op) => (snake_case(op), format!("as_{ty}({a} {} {b})", spelling(*op).0)),
            _ => unreachable!("{op:?} is always defined"),
        };
        let parameters = ["a", "b", "c"].map(|name| ty.declare(name))[..args.len()].join(", ");
        self.guards.insert(format!("static {ty} safe_{name}_{ty}({parameters}) {{ return {body}; }}\n"));
        format!("safe_{name}_{ty}({})", self.list(args))
    }
}

fn constant(scalar: Scalar, value: i128) -> (String, u8) {
    let text = match scalar {
        Scalar::Float => format!("{:?}f", value as f32 / 8.0),
        Scalar::Double => format!("{:?}", value as f64 / 8.0),
        Scalar::Int | Scalar::Long if value == scalar.lowest() => {
            format!("{}_MIN", snake_case(scalar).to_uppercase())
        }
        Scalar::Int => value.to_string(),
        Scalar::Uint => format!("{value}u"),
        Scalar::Long => format!("{value}L"),
        Scalar::Ulong => format!("{value}UL"),
        _ => return (format!("({}){value}", snake_case(scalar)), PREFIX),
    };
    (text, if value < 0 { PREFIX } else { POSTFIX })
}

fn spelling(op: Binary) -> (&'static str, u8) {
    match op {
        Binary::Either => ("||", 1),
        Binary::Both => ("&&", 2),
        Binary::Or => ("|", 3),
        Binary::Xor => ("^", 4),
        Binary::And => ("&", 5),
        Binary::Eq => ("==", 6),
        Binary::Ne => ("!=", 6),
        Binary::Lt => ("<", 7),
        Binary::Le => ("<=", 7),
        Binary::Gt => (">", 7),
        Binary::Ge => (">=", 7),
        Binary::Shl => ("<<", 8),
        Binary::Shr => (">>", 8),
        Binary::Add => ("+", 9),
        Binary::Sub => ("-", 9),
        Binary::Mul => ("*", 10),
        Binary::Div => ("/", 10),
        Binary::Rem => ("%", 10),
    }
}
