// Finds the handler of an exception, as an unwinder and a personality routine would.
#include "engine.h"
#include <cxa_handlers.h>
#include <stdint.h>

using namespace __cxxabiv1;

namespace {

// An exception specification, by the place of its first clause.
struct specification {
  size_t pad, first;

  template <class Predicate> bool allows(Predicate matches) const {
    clause entry;
    for (size_t index = first; __klee_landing_clause(pad, index, &entry) == clause_kind::allowed;
         index++)
      if (matches(entry.type))
        return true;
    return false;
  }

  bool allows_exception(__cxa_exception *header) const {
    void *object;
    return allows([&](auto *type) { return catches(type, header, object); });
  }
};

// The selector of the first clause that stops the exception, or zero.
int find_selector(size_t pad, __cxa_exception *header) {
  specification current = {pad, 0};
  clause entry;
  for (size_t index = 0;; index++) {
    switch (__klee_landing_clause(pad, index, &entry)) {
    case clause_kind::end:
      return 0;
    case clause_kind::allowed:
      continue;
    case clause_kind::handler:
      if (catches(entry.type, header, header->adjustedPtr))
        return entry.selector;
      break;
    case clause_kind::violation:
      if (current.allows_exception(header))
        break;
      header->catchTemp = reinterpret_cast<void *>(pad);
      header->handlerSwitchValue = current.first;
      return entry.selector;
    }
    current.first = index + 1;
  }
}

} // namespace

// With no handler it returns, and the stack is intact for the report.
_Unwind_Reason_Code _Unwind_RaiseException(_Unwind_Exception *exception) {
  size_t depth = SIZE_MAX;
  while (size_t pad = __klee_outer_landing_pad(&depth)) {
    if (int selector = find_selector(pad, header_of(exception))) {
      exception->private_1 = depth;
      exception->private_2 = selector;
      __klee_unwind(exception);
    }
  }
  return _URC_END_OF_STACK;
}

void _Unwind_DeleteException(_Unwind_Exception *exception) {
  if (exception->exception_cleanup)
    exception->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, exception);
}

// An exception has broken a specification. The unexpected handler may throw another in its place.
extern "C" [[noreturn]] void __cxa_call_unexpected(void *exception) {
  __cxa_exception *header = header_of(exception);
  specification broken = {reinterpret_cast<size_t>(header->catchTemp),
                          static_cast<size_t>(header->handlerSwitchValue)};
  __cxa_begin_catch(exception);
  struct catch_scope {
    ~catch_scope() { __cxa_end_catch(); }
  } scope;
  try {
    std::__unexpected(header->unexpectedHandler);
  } catch (...) {
    if (broken.allows_exception(__cxa_get_globals()->caughtExceptions))
      throw;
    std::bad_exception substitute;
    auto *substitute_type = static_cast<const __shim_type_info *>(&typeid(substitute));
    void *object = &substitute;
    if (broken.allows([&](auto *type) { return type->can_catch(substitute_type, object); }))
      throw substitute;
    std::__terminate(header->terminateHandler);
  }
}
