// The facts of the debug information that LLVM 19 offers in its C++ API and not in its C API.
//
// Invariant: every cast is checked, so a node of an unexpected kind gives no facts and never a
// crash. The structures and constants agree with those in debug_nodes.rs.

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Module.h>

using namespace llvm;

enum class Kind : uint32_t { Other, Subprogram, Variable, BasicType, DerivedType, CompositeType };

struct Text {
  const char *start;
  size_t length;
};

struct Facts {
  Kind kind;
  uint32_t tag, encoding, line, argument, flags;
  bool is_static_member, is_optimised, has_value;
  uint64_t bits, bit_offset, value[2];
  Text name, linkage_name;
  Metadata *file, *scope, *type, *list, *template_arguments, *declaration;
};

static Text text(StringRef string) { return {string.data(), string.size()}; }

static void set_value(Facts &facts, const APInt &value, bool is_unsigned) {
  APInt wide = is_unsigned ? value.zextOrTrunc(128) : value.sextOrTrunc(128);
  facts.has_value = true;
  facts.value[0] = wide.extractBitsAsZExtValue(64, 0);
  facts.value[1] = wide.extractBitsAsZExtValue(64, 64);
}

static void describe_type(const DIType *type, Facts &facts) {
  facts.name = text(type->getName());
  facts.flags = type->getFlags();
  facts.scope = type->getRawScope();
  facts.bits = type->getSizeInBits();
  facts.bit_offset = type->getOffsetInBits();
  facts.is_static_member = type->isStaticMember();
  if (auto *basic = dyn_cast<DIBasicType>(type)) {
    facts.kind = Kind::BasicType;
    facts.encoding = basic->getEncoding();
  } else if (auto *derived = dyn_cast<DIDerivedType>(type)) {
    facts.kind = Kind::DerivedType;
    facts.type = derived->getRawBaseType();
  } else if (auto *composite = dyn_cast<DICompositeType>(type)) {
    facts.kind = Kind::CompositeType;
    facts.type = composite->getRawBaseType();
    facts.list = composite->getRawElements();
    facts.template_arguments = composite->getRawTemplateParams();
  } else if (auto *signature = dyn_cast<DISubroutineType>(type)) {
    facts.list = signature->getRawTypeArray();
  }
}

// Whether the record says that the whole variable lies at an address, and at which.
static Value *address_of(DbgVariableRecord &record) {
  auto *expression = dyn_cast_or_null<DIExpression>(record.getRawExpression());
  auto *location = dyn_cast_or_null<ValueAsMetadata>(record.isDbgAssign() ? record.getRawAddress()
                                                                          : record.getRawLocation());
  if (!expression || !location) return nullptr;
  ArrayRef<uint64_t> steps = expression->getElements();
  bool is_whole = record.isDbgValue() ? steps.size() == 1 && steps[0] == dwarf::DW_OP_deref : steps.empty();
  return is_whole ? location->getValue() : nullptr;
}

extern "C" {

// `facts` starts as all zeros.
void klee_debug_facts(const Metadata *node, Facts *facts) {
  if (auto *tagged = dyn_cast<DINode>(node)) facts->tag = tagged->getTag();
  if (auto *scope = dyn_cast<DIScope>(node)) facts->file = dyn_cast_or_null<DIFile>(scope->getRawFile());
  if (auto *type = dyn_cast<DIType>(node)) {
    describe_type(type, *facts);
  } else if (auto *function = dyn_cast<DISubprogram>(node)) {
    facts->kind = Kind::Subprogram;
    facts->name = text(function->getName());
    facts->linkage_name = text(function->getLinkageName());
    facts->is_optimised = function->isOptimized();
    facts->flags = function->getFlags();
    facts->scope = function->getRawScope();
    facts->declaration = function->getRawDeclaration();
    facts->type = function->getRawType();
    facts->list = function->getRawRetainedNodes();
  } else if (auto *space = dyn_cast<DINamespace>(node)) {
    facts->name = text(space->getName());
    facts->scope = space->getRawScope();
  } else if (auto *argument = dyn_cast<DITemplateTypeParameter>(node)) {
    facts->type = argument->getRawType();
  } else if (auto *block = dyn_cast<DILexicalBlockBase>(node)) {
    facts->scope = block->getRawScope();
  } else if (auto *variable = dyn_cast<DIVariable>(node)) {
    facts->kind = Kind::Variable;
    facts->name = text(variable->getName());
    facts->line = variable->getLine();
    facts->file = dyn_cast_or_null<DIFile>(variable->getRawFile());
    facts->scope = variable->getRawScope();
    facts->type = variable->getRawType();
    if (auto *global = dyn_cast<DIGlobalVariable>(variable))
      if (auto *member = dyn_cast_or_null<DIDerivedType>(global->getRawStaticDataMemberDeclaration()))
        facts->scope = member->getRawScope();
    if (auto *local = dyn_cast<DILocalVariable>(variable)) facts->argument = local->getArg();
  } else if (auto *enumerator = dyn_cast<DIEnumerator>(node)) {
    facts->name = text(enumerator->getName());
    set_value(*facts, enumerator->getValue(), enumerator->isUnsigned());
  } else if (auto *range = dyn_cast<DISubrange>(node)) {
    if (auto *count = mdconst::dyn_extract_or_null<ConstantInt>(range->getRawCountNode()))
      set_value(*facts, count->getValue(), false);
  }
}

// Stores the item, which may be null, unless the list has no such index.
bool klee_debug_list_item(const Metadata *list, uint32_t index, Metadata **item) {
  auto *tuple = dyn_cast<MDTuple>(list);
  if (!tuple || index >= tuple->getNumOperands()) return false;
  *item = tuple->getOperand(index);
  return true;
}

Metadata *klee_debug_global_variable(const GlobalVariable *global) {
  SmallVector<MDNode *, 1> attached;
  global->getMetadata(LLVMContext::MD_dbg, attached);
  auto *last = attached.empty() ? nullptr : dyn_cast<DIGlobalVariableExpression>(attached.back());
  return last ? last->getRawVariable() : nullptr;
}

void klee_drop_module_flags(Module *module) {
  if (NamedMDNode *flags = module->getModuleFlagsMetadata()) flags->clearOperands();
}

// Calls `found` for each record of a variable, with the variable's address if the record has it.
void klee_debug_records(Function *function, void *sink, void (*found)(void *, Metadata *, Value *)) {
  for (BasicBlock &block : *function)
    for (Instruction &instruction : block)
      for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange()))
        if (Metadata *variable = record.getRawVariable()) found(sink, variable, address_of(record));
}
}
