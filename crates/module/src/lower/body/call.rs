//! Calls, and the parameters on the other side of them.

use llvm_ir::function::ParameterAttribute;
use smallvec::smallvec;

use super::{BodyLowering, hazard_checked_by};
use crate::llvm::Value;
use crate::lower::emit::{Label, Scalars};
use crate::lower::intrinsics::{self, Invocation};
use crate::lower::{Lowered, x86};
use klee_ir::{Argument, Callee, EdgeId, Inst, Layout};

/// The arguments of a call as llvm-ir has them.
pub type MirroredArguments = [(llvm_ir::Operand, Vec<ParameterAttribute>)];

pub fn returns_twice(instruction: Value) -> bool {
    // The functions that return twice, and lack that attribute with `-fno-builtin` or
    // `-ffreestanding`.
    const NAMES: [&str; 5] = [
        "setjmp",
        "sigsetjmp",
        "getcontext",
        "vfork",
        "llvm.eh.sjlj.setjmp",
    ];
    instruction.callee().is_some_and(|callee| {
        instruction.call_has_attribute("returns_twice")
            || NAMES.contains(&callee.name().trim_start_matches('_'))
    })
}

/// Whether `call` expands to code of its own, which cannot throw.
pub fn is_expanded(call: Value) -> bool {
    call.callee()
        .is_some_and(|callee| callee.is_inline_assembly())
        || call.calls("llvm.")
}

impl BodyLowering<'_, '_> {
    /// Gives the number of registers in which the parameters arrive.
    pub(super) fn receive_parameters(&mut self) -> u32 {
        let function = self.source.function;
        let mut registers = 0;
        for parameter in function.parameters() {
            let outcome = self.shape_of(parameter).map(|shape| {
                let scalars = shape
                    .widths()
                    .map(|width| self.emit.variable(width).as_bits());
                self.values.insert(parameter, scalars.collect());
                registers += shape.scalars.len() as u32;
            });
            self.trap_on_error(outcome);
        }
        for (index, parameter) in (0..).zip(function.parameters()) {
            if let Some(ty) = function.parameter_by_value(index) {
                let Layout { size, align } = self.layout_of(
                    ty,
                    &self.source.mirrored.parameters[index as usize].attributes,
                );
                let (one, length) = (self.emit.size(1), self.emit.size(size));
                let copy = self.emit.allocate(size, one, align, false);
                self.emit
                    .copy(copy, self.values[&parameter][0], length, false);
                self.values.insert(parameter, smallvec![copy]);
            }
        }
        registers
    }

    fn layout_of(&self, ty: crate::llvm::Type, attributes: &[ParameterAttribute]) -> Layout {
        let stated = attributes.iter().find_map(|attribute| match attribute {
            ParameterAttribute::Alignment(align) => u32::try_from(*align).ok(),
            _ => None,
        });
        let layout = &self.emit.unit.layout;
        Layout {
            size: layout.size_of(ty),
            align: stated.unwrap_or_else(|| layout.align_of(ty)),
        }
    }

    /// `ways_out` are the normal and the unwind edge of an `invoke`.
    pub(super) fn call(
        &mut self,
        call: Value,
        mirrored: &MirroredArguments,
        ways_out: Option<(EdgeId, EdgeId)>,
    ) -> Lowered<Scalars> {
        if is_expanded(call) {
            return self.expand(call, &[]);
        }
        let target = call.callee().expect("a call has a callee");
        if let Some(hazard) = hazard_checked_by(target).filter(|_| ways_out.is_none()) {
            let is_valid = self.scalar_operand(call, 0)?;
            self.emit.check(hazard, is_valid);
            return Ok(Scalars::new());
        }
        let symbols = &self.emit.unit.symbols;
        let exists = symbols.address_of(target.without_aliases()) != 0;
        let callee = match symbols.function_id(target).filter(|_| exists) {
            Some(function) => Callee::Direct(function),
            None => Callee::Pointer(self.scalars(target)?[0].operand),
        };

        let prototype = call.called_type();
        let named = if prototype.is_variadic() {
            prototype.parameters().len()
        } else {
            0
        };
        let (mut args, mut fixed_args) = (Vec::new(), 0);
        for (index, (argument, (_, attributes))) in call.arguments().zip(mirrored).enumerate() {
            let by_value = call.argument_type_attribute(index as u32, "byval");
            let by_value = by_value.map(|ty| self.layout_of(ty, attributes));
            let (shape, scalars) = (self.shape_of(argument)?, self.scalars(argument)?);
            args.extend(
                scalars
                    .iter()
                    .zip(&shape.scalars)
                    .map(|(bits, &scalar)| Argument {
                        value: bits.operand,
                        scalar,
                        sign_extend: attributes.contains(&ParameterAttribute::SignExt),
                        noundef: attributes.contains(&ParameterAttribute::NoUndef),
                        by_value,
                    }),
            );
            if index < named {
                fixed_args = args.len() as u32;
            }
        }
        let fixed_args = prototype.is_variadic().then_some(fixed_args);
        let result = self.shape_of(call)?;
        let is_used = call.users().next().is_some();
        Ok(self
            .emit
            .call(callee, args, fixed_args, &result.scalars, is_used, ways_out))
    }

    /// Lowers a call of an intrinsic or of inline assembly, which may jump to `labels`.
    pub(super) fn expand(&mut self, call: Value, labels: &[Label]) -> Lowered<Scalars> {
        if call.calls("llvm.lifetime.") && self.promoted.holds(call.operand(1)) {
            if call.calls("llvm.lifetime.start") {
                self.reset_local(call.operand(1));
            }
            return Ok(Scalars::new());
        }
        let callee = call.callee().expect("a call has a callee");
        let name = callee.name();
        let invocation = Invocation {
            name: &name,
            call,
            args: call
                .arguments()
                .map(|argument| self.scalars(argument))
                .collect::<Lowered<_>>()?,
            result: self.shape_of(call)?,
        };
        if !callee.is_inline_assembly() {
            let results = intrinsics::expand(&mut self.emit, &invocation)?;
            return self.guard_zero_count(call, results);
        }
        let assembly = x86::InlineAssembly {
            text: callee.assembly_text(),
            constraints: callee.assembly_constraints(),
            is_intel_syntax: callee.is_intel_syntax(),
            labels,
        };
        x86::inline_assembly(&mut self.emit, &assembly, &invocation)
    }

    pub(super) fn return_from(&mut self, terminator: Value) -> Lowered<()> {
        let scalars = match terminator.operand_count() {
            0 => Scalars::new(),
            _ => self.operand(terminator, 0)?,
        };
        self.emit.push(Inst::Return {
            values: scalars
                .iter()
                .map(|bits| (bits.operand, bits.width))
                .collect(),
            noundef: self
                .source
                .mirrored
                .return_attributes
                .contains(&ParameterAttribute::NoUndef),
        });
        Ok(())
    }
}
