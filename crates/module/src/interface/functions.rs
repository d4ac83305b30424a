//! Reads the functions and variables of one module.

use std::collections::BTreeSet;
use std::path::Path;

use super::types::{TypeTable, is_accessible, is_system, qualified_name, takes_this};
use super::{Function, Interface, MemberPlace, Signature, Variable};
use crate::llvm::{
    DataLayout, DebugNode, Linkage, Module, NodeKind, Opcode, Type, TypeKind, Value,
};

pub fn read(module: &Module, unit: usize, interface: &mut Interface) {
    let mut table = TypeTable::new(&mut interface.types);
    let is_wanted = |global: &Value| !global.name().starts_with("llvm.");
    let (functions, layout) = (module.functions().filter(is_wanted), module.data_layout());
    (interface.functions).extend(functions.map(|it| function(it, unit, &layout, &mut table)));
    let variables = module.variables().filter(is_wanted);
    (interface.variables).extend(variables.map(|it| variable(module, it, unit, &mut table)));
    table.finish();
}

fn is_defined(global: Value) -> bool {
    !global.is_declaration() && global.linkage() != Linkage::LLVMAvailableExternallyLinkage
}

fn function(value: Value, unit: usize, layout: &DataLayout, table: &mut TypeTable) -> Function {
    let (symbol, facts) = (
        value.name().into_owned(),
        value.subprogram().map(DebugNode::facts),
    );
    let (facts, ty) = (facts.as_ref(), facts.as_ref().and_then(|facts| facts.ty()));
    let mut signature = match ty {
        Some(ty) => table.signature(&ty.facts()),
        None => table.lowered_signature(value.value_type()),
    };
    if let Some(subprogram) = value.subprogram() {
        name_parameters(value, subprogram, &mut signature, table);
    }
    let is_private = facts.is_some_and(|facts| {
        let owner = facts.scope().map(DebugNode::facts);
        let owner = owner.filter(|owner| owner.kind == NodeKind::CompositeType);
        let declared = facts.declaration().map(DebugNode::facts);
        owner.is_some_and(|owner| !is_accessible(declared.as_ref().unwrap_or(facts), &owner))
    });
    let file = facts
        .and_then(|facts| facts.file())
        .map(|file| file.to_source_file());
    Function {
        name: facts
            .and_then(qualified_name)
            .unwrap_or_else(|| symbol.clone()),
        symbol,
        unit,
        file: file.map(|file| Path::new(&file.directory).join(file.name)),
        line: value.function_location().map_or(0, |at| at.line),
        is_system: facts.is_some_and(is_system),
        is_defined: is_defined(value),
        is_static: value.is_local(),
        is_public: value.linkage() == Linkage::LLVMExternalLinkage
            && !value.is_hidden()
            && !is_private,
        is_method: ty.is_some_and(takes_this),
        never_returns: value.has_attribute("noreturn"),
        touches_hardware: value.instructions().any(touches_hardware),
        signature,
        references: references(value.instructions().flat_map(Value::operands)),
        members: (value.instructions().filter_map(|it| member_at(it, layout))).collect(),
    }
}

fn name_parameters(
    function: Value,
    subprogram: DebugNode,
    signature: &mut Signature,
    table: &mut TypeTable,
) {
    let records = function.variable_records();
    for record in &records {
        let facts = record.variable.facts();
        let position = (facts.argument as usize).checked_sub(1);
        let position = position.filter(|_| facts.scope() == Some(subprogram));
        if let Some(parameter) = position.and_then(|at| signature.parameters.get_mut(at)) {
            parameter.name = facts.name().unwrap_or_default();
            let mut targets = record.address.into_iter().flat_map(copies_of);
            let copy = targets.find_map(|slot| records.iter().find(|it| it.address == Some(slot)));
            parameter.copied_to = copy.map(|it| table.id(it.variable.facts().ty()));
            parameter.is_indexed = record.address.is_some_and(is_indexed);
            parameter.is_tested = record.address.is_some_and(is_tested);
        }
    }
}

fn has(value: Value, opcode: Opcode) -> bool {
    value.opcode() == Some(opcode)
}

fn touches_hardware(instruction: Value) -> bool {
    let address = match instruction.opcode() {
        Some(Opcode::LLVMLoad) => instruction.operand(0),
        Some(Opcode::LLVMStore) => instruction.operand(1),
        Some(Opcode::LLVMCall) => {
            let callee = instruction.operand(instruction.operand_count() - 1);
            return callee.is_inline_assembly() && !callee.assembly_text().trim().is_empty();
        }
        _ => return false,
    };
    instruction.is_volatile() && !has(address, Opcode::LLVMAlloca)
}

fn may_be_written(address: Value) -> bool {
    address.users().any(|user| match user.opcode() {
        Some(Opcode::LLVMLoad) => false,
        Some(Opcode::LLVMGetElementPtr) => may_be_written(user),
        _ => true,
    })
}

/// Whether the pointer that the local variable `slot` holds is compared with null.
fn is_tested(slot: Value) -> bool {
    let is_null = |it: Value| it.is_constant() && it.is_zero();
    let loads = slot.users().filter(|user| has(*user, Opcode::LLVMLoad));
    (loads.flat_map(Value::users))
        .any(|user| has(user, Opcode::LLVMICmp) && user.operands().any(is_null))
}

/// Whether arithmetic is done on the pointer that the local variable `slot` holds.
fn is_indexed(slot: Value) -> bool {
    let mut loads = slot.users().filter(|user| has(*user, Opcode::LLVMLoad));
    loads.any(|pointer| {
        pointer.users().any(|user| {
            has(user, Opcode::LLVMGetElementPtr)
                && user.operand(0) == pointer
                && user.operand_count() > 1
                && !(user.operand(1).is_constant() && user.operand(1).is_zero())
        })
    })
}

/// The addresses to which the value of the local variable `slot` is stored.
fn copies_of(slot: Value) -> Vec<Value> {
    let users = |of: Value, opcode| of.users().filter(move |it| it.opcode() == Some(opcode));
    let mut addresses = Vec::new();
    for value in users(slot, Opcode::LLVMLoad) {
        let stores = users(value, Opcode::LLVMStore).filter(|it| it.operand(0) == value);
        addresses.extend(stores.map(|it| it.operand(1)));
    }
    addresses
}

fn variable(module: &Module, value: Value, unit: usize, table: &mut TypeTable) -> Variable {
    let facts = value.described_variable().map(DebugNode::facts);
    let own = facts.filter(|facts| facts.name().is_some() && !is_system(facts));
    let (name, ty) = (own.as_ref().and_then(qualified_name), value.value_type());
    let size = is_plain(ty).then(|| module.data_layout().size_of(ty));
    Variable {
        symbol: value.name().into_owned(),
        unit,
        is_defined: is_defined(value),
        is_constant: value.is_read_only(),
        may_be_written: may_be_written(value),
        is_static: value.is_local(),
        is_in_function: own.is_some() && name.is_none(),
        ty: own
            .filter(|_| name.is_some())
            .map(|facts| table.id(facts.ty())),
        name: name.unwrap_or_else(|| value.name().into_owned()),
        plain_bytes: size.filter(|size| *size > 0 && !value.is_thread_local()),
        references: references(value.definition().into_iter()),
    }
}

/// The member whose address the instruction takes, if it does.
fn member_at(instruction: Value, layout: &DataLayout) -> Option<MemberPlace> {
    if instruction.opcode() != Some(Opcode::LLVMGetElementPtr) || instruction.operand_count() < 3 {
        return None;
    }
    let record = Some(instruction.indexed_type()).filter(|it| it.kind() == TypeKind::Struct)?;
    let index = instruction.operand(2).literal()?.to_u64()?;
    Some(MemberPlace {
        record_bytes: layout.size_of(record),
        offset: layout.field_offset(record, index as u32),
    })
}

fn is_plain(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Integer(_) | TypeKind::Float(_) => true,
        TypeKind::Array { element, .. } => is_plain(element),
        TypeKind::Struct => ty.is_sized() && ty.fields().all(is_plain),
        _ => false,
    }
}

/// The globals among `operands`, and inside those that are constants.
fn references(operands: impl Iterator<Item = Value>) -> BTreeSet<String> {
    let mut pending = Vec::from_iter(operands.filter(|it| it.is_constant()));
    let mut names = BTreeSet::new();
    while let Some(constant) = pending.pop() {
        match constant.is_global() {
            true => _ = names.insert(constant.without_aliases().name().into_owned()),
            false => pending.extend(constant.operands().filter(|it| it.is_constant())),
        }
    }
    names
}
