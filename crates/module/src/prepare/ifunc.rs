//! Replaces each ifunc by a pointer that its resolver fills in when the run starts.

use crate::llvm::{Builder, Linkage, Module, RUNTIME_ATTRIBUTE, Value};

/// Writes the calls of the resolvers with `start`.
pub fn resolve_ifuncs(module: &Module, start: &Builder) {
    let pointer = module.context.pointer();
    for ifunc in module.ifuncs().collect::<Vec<_>>() {
        let name = ifunc.name().into_owned();
        if ifunc.users().next().is_none() {
            ifunc.delete();
            continue;
        }
        let resolved = module.declare(&format!("{name}.resolved"), pointer);
        resolved.set_initialiser(pointer.zero());
        resolved.set_linkage(Linkage::LLVMInternalLinkage);
        start.store(
            start.call(pointer.function(&[]), ifunc.operand(0), &[]),
            resolved,
        );

        // Code loads the pointer itself, which suits variadic functions too.
        let users: Vec<_> = ifunc
            .users()
            .filter(|user| user.callee() == Some(ifunc))
            .collect();
        for call in users {
            let target = Builder::before(module.context, call).load(pointer, resolved);
            call.set_operand(call.operand_count() - 1, target);
        }
        let forwarder = forwarder(module, ifunc, resolved);
        ifunc.replace_uses(forwarder);
        ifunc.delete();
        forwarder.set_name(name);
    }
}

/// The function that stands for `ifunc` where its address is taken.
fn forwarder(module: &Module, ifunc: Value, resolved: Value) -> Value {
    let function = module.declare("", ifunc.value_type());
    function.add_attribute(RUNTIME_ATTRIBUTE);
    let body = Builder::define(module.context, function);
    let target = body.load(module.context.pointer(), resolved);
    let result = body.call(
        ifunc.value_type(),
        target,
        &function.parameters().collect::<Vec<_>>(),
    );
    body.finish(Some(result));
    function
}
