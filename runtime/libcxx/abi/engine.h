// What the C++ runtime asks of the engine (crates/core/src/machine/builtins/exceptions.rs).
#ifndef KLEE_LIBCXX_ENGINE_H
#define KLEE_LIBCXX_ENGINE_H

#include <cxa_exception.h>
#include <private_typeinfo.h>

// An exception specification is any number of `allowed` clauses and then a `violation`.
enum class clause_kind : int { end, handler, allowed, violation };

struct clause {
  // Null for `catch (...)` and for a violation.
  const __cxxabiv1::__shim_type_info *type;
  // What the landing pad is told.
  int selector;
};

extern "C" {

// The next landing pad with clauses in a frame outside `*depth`, which becomes that frame's depth.
// Zero if there is none.
size_t __klee_outer_landing_pad(size_t *depth);

clause_kind __klee_landing_clause(size_t pad, size_t index, clause *result);

// Runs each cleanup on the way to the frame at the depth `private_1`, and lands there with the
// selector `private_2`.
[[noreturn]] void __klee_unwind(_Unwind_Exception *);

// Ends the path as `abort` does. The mangled name of an exception's type and its text may be null.
[[noreturn]] void __klee_terminate(const char *message, const char *type, const char *text);

// The engine calls this in place of an operator new that must fail.
[[noreturn]] void __klee_fail_new();
}

inline __cxxabiv1::__cxa_exception *header_of(void *unwind_exception) {
  auto *end = static_cast<_Unwind_Exception *>(unwind_exception) + 1;
  return reinterpret_cast<__cxxabiv1::__cxa_exception *>(end) - 1;
}

// Whether `type` catches the exception. If so, `object` is what the handler gets.
inline bool catches(const std::type_info *type, __cxxabiv1::__cxa_exception *header, void *&object) {
  using namespace __cxxabiv1;
  object = header + 1;
  if (header->unwindHeader.exception_class == kOurDependentExceptionClass)
    object = reinterpret_cast<__cxa_dependent_exception *>(header)->primaryException;
  auto *thrown = static_cast<const __shim_type_info *>(header->exceptionType);
  return !type || static_cast<const __shim_type_info *>(type)->can_catch(thrown, object);
}

#endif
