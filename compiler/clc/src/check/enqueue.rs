//! The built-in functions that take a block. The block becomes a kernel, which they find by its name.

use ferrocl_ir::source::{AddressSpace, Number};
use ferrocl_preprocess::Span;

use crate::parse::{Parsed, Parser};
use crate::tree::{ExprKind, Node, Part};
use crate::types::{Block, Kind, Ty};

impl<'a> Parser<'a, '_> {
    /// `None` if `name` is not one of these functions.
    pub(super) fn call_with_block(
        &mut self,
        name: &'a str,
        args: &[Node<'a>],
        span: Span,
    ) -> Parsed<Option<Node<'a>>> {
        let takes_range = match name {
            "enqueue_kernel" => return self.enqueue_kernel(args, span).map(Some),
            "get_kernel_work_group_size" | "get_kernel_preferred_work_group_size_multiple" => false,
            "get_kernel_sub_group_count_for_ndrange" | "get_kernel_max_sub_group_size_for_ndrange" => true,
            _ => return Ok(None),
        };
        let operands = match (takes_range, args) {
            (false, [block]) => vec![self.kernel_name(block)?.0],
            (true, [range, block]) => vec![self.assigned(range, self.ndrange)?, self.kernel_name(block)?.0],
            _ => return self.no_overload(name, args, span),
        };
        self.call_as_given(name, &operands, Number::UINT, span).map(Some)
    }

    /// The name of the block's kernel, and how many pointers to local memory it takes.
    fn kernel_name(&mut self, block: Node<'a>) -> Parsed<(Node<'a>, usize)> {
        let Kind::Block(&Block { function: Some(id), prototype, .. }) = block.ty.kind else {
            return self.fail(block.span, format!("a block is needed here, not '{}'", block.ty));
        };
        let is_local =
            |param: &Ty| param.pointee().is_some_and(|pointee| pointee.space() == AddressSpace::Local);
        if !prototype.returns.is_void() || !prototype.params.iter().all(is_local) {
            return self
                .fail(block.span, "a block for a kernel must return void and take only local pointers");
        }
        self.block_kernel(id);
        let name = self.string(self.program.functions[id].name.clone().into(), block.span)?;
        Ok((self.value(name)?, prototype.params.len()))
    }

    fn enqueue_kernel(&mut self, args: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let zero = self.constant(0, Number::UINT, span);
        let (head, events, block, sizes) = match *args {
            [queue, flags, range, block, ref sizes @ ..] if matches!(block.ty.kind, Kind::Block(_)) => {
                ([queue, flags, range], [zero; 3], block, sizes)
            }
            [queue, flags, range, count, waited, made, block, ref sizes @ ..] => {
                ([queue, flags, range], [count, waited, made], block, sizes)
            }
            _ => return self.no_overload("enqueue_kernel", args, span),
        };
        let (name, local_count) = self.kernel_name(block)?;
        if sizes.len() != local_count {
            return self
                .fail(span, format!("the block needs {local_count} local sizes, not {}", sizes.len()));
        }
        let mut event = Ty::from(Kind::ClkEvent).in_space(AddressSpace::Generic);
        event.qualifiers.is_const = true;
        let event = self.pointer_to(event, span)?;
        let types = [Kind::Queue.into(), Number::INT.into(), self.ndrange, Number::UINT.into(), event, event];
        let given = head.into_iter().chain(events).zip(types);
        let mut operands: Vec<Node> = given.map(|(arg, ty)| self.assigned(arg, ty)).collect::<Parsed<_>>()?;
        operands.extend([
            name,
            self.address(block, Kind::Void.into(), span)?,
            self.constant(block.ty.size(), Number::ULONG, span),
            self.constant(local_count as u64, Number::UINT, span),
            self.size_array(sizes, span)?,
        ]);
        self.call_as_given("enqueue_kernel", &operands, Number::INT, span)
    }

    fn size_array(&mut self, sizes: &[Node<'a>], span: Span) -> Parsed<Node<'a>> {
        let part = |(i, &size): (u64, &Node<'a>)| match size.ty.is_integer() {
            true => Ok(Part::Value { offset: 8 * i, value: self.convert(size, Number::ULONG.into())? }),
            false => self.fail(size.span, format!("a local size must be an integer, not '{}'", size.ty)),
        };
        let parts: Vec<Part> = (0..).zip(sizes).map(part).collect::<Parsed<_>>()?;
        let ty = self.array_of(Number::ULONG.into(), Some(sizes.len().max(1) as u64), span)?;
        let array = self.node(ExprKind::Literal(self.arena.alloc_slice_copy(&parts)), ty, span)?;
        self.value(array)
    }
}
