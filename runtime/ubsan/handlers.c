/* The functions that code compiled with -fsanitize=undefined calls when a check fails. Each ends
 * the path with an error. Their operands may be symbolic, and are looked at only where they tell
 * two kinds of fault apart. */
#include <klee/klee.h>
#include <stdbool.h>

/* The static data that clang passes, as far as it is read here. */
struct source_location {
  const char *file;
  uint32_t line, column;
};

struct type {
  uint16_t kind;
  /* For an integer, twice the logarithm of its width, plus one if it is signed. */
  uint16_t details;
};

struct arithmetic_check {
  struct source_location location;
  const struct type *type;
};

struct access_check {
  struct source_location location;
  const struct type *type;
  unsigned char log_alignment;
};

struct conversion_check {
  struct source_location location;
  const struct type *from, *to;
  unsigned char kind;
};

enum { INTEGER_TYPE = 0 };
enum { ANY_TRUNCATION, UNSIGNED_TRUNCATION, SIGNED_TRUNCATION, SIGN_CHANGE };

static bool is_signed(const struct type *type) { return type->details & 1; }

/* The optimiser would otherwise merge two reports into one with a symbolic message. */
#define REPORT(message, suffix)                                                                    \
  do {                                                                                             \
    [[clang::nomerge]] klee_report_error(__FILE__, __LINE__, message, suffix ".err");              \
  } while (0)

/* -fno-sanitize-recover selects the name that ends in _abort. */
#define HANDLER(name, ...)                                                                         \
  void __ubsan_handle_##name##_abort(__VA_ARGS__)                                                  \
      __attribute__((__alias__("__ubsan_handle_" #name)));                                         \
  void __ubsan_handle_##name(__VA_ARGS__)

typedef uintptr_t operand;

static void report_overflow(const struct arithmetic_check *check) {
  if (is_signed(check->type))
    REPORT("signed-integer-overflow", "overflow");
  REPORT("unsigned-integer-overflow", "overflow");
}

HANDLER(add_overflow, const struct arithmetic_check *check, operand, operand) {
  report_overflow(check);
}

HANDLER(sub_overflow, const struct arithmetic_check *check, operand, operand) {
  report_overflow(check);
}

HANDLER(mul_overflow, const struct arithmetic_check *check, operand, operand) {
  report_overflow(check);
}

HANDLER(negate_overflow, const struct arithmetic_check *check, operand) { report_overflow(check); }

HANDLER(divrem_overflow, const struct arithmetic_check *check, operand, operand) {
  if (check->type->kind == INTEGER_TYPE)
    REPORT("integer division overflow", "overflow");
  REPORT("float-divide-by-zero", "div");
}

HANDLER(shift_out_of_bounds, void *, operand, operand) {
  REPORT("shift out of bounds", "overflow");
}

HANDLER(float_cast_overflow, void *, operand) { REPORT("float-cast-overflow", "overflow"); }

HANDLER(implicit_conversion, const struct conversion_check *check, operand, operand) {
  bool involves_sign = is_signed(check->from) || is_signed(check->to);
  if (check->kind == UNSIGNED_TRUNCATION || (check->kind == ANY_TRUNCATION && !involves_sign))
    REPORT("implicit-unsigned-integer-truncation", "implicit_truncation");
  if (check->kind == SIGNED_TRUNCATION || check->kind == ANY_TRUNCATION)
    REPORT("implicit-signed-integer-truncation", "implicit_truncation");
  if (check->kind == SIGN_CHANGE)
    REPORT("implicit-integer-sign-change", "implicit_conversion");
  REPORT("implicit-signed-integer-truncation-or-sign-change", "implicit_conversion");
}

HANDLER(type_mismatch_v1, const struct access_check *check, operand pointer) {
  if (!pointer)
    REPORT("null-pointer-use", "ptr");
  if (pointer & (((operand)1 << check->log_alignment) - 1))
    REPORT("misaligned-pointer-use", "ptr");
  REPORT("insufficient-object-size", "ptr");
}

HANDLER(pointer_overflow, void *, operand base, operand result) {
  if (!base && !result)
    REPORT("nullptr-with-offset", "ptr");
  if (!base)
    REPORT("nullptr-with-nonzero-offset", "ptr");
  if (!result)
    REPORT("nullptr-after-nonzero-offset", "ptr");
  REPORT("pointer-overflow", "ptr");
}

HANDLER(alignment_assumption, void *, operand, operand, operand) {
  REPORT("alignment-assumption", "ptr");
}

HANDLER(out_of_bounds, void *, operand) { REPORT("out-of-bounds-index", "ptr"); }
HANDLER(vla_bound_not_positive, void *, operand) { REPORT("non-positive-vla-index", "ptr"); }

HANDLER(nonnull_arg, void *) { REPORT("invalid-null-argument", "nullable_attribute"); }
HANDLER(nullability_arg, void *) { REPORT("invalid-null-argument", "nullable_attribute"); }
HANDLER(nonnull_return_v1, void *, void *) { REPORT("invalid-null-return", "nullable_attribute"); }

HANDLER(nullability_return_v1, void *, void *) {
  REPORT("invalid-null-return", "nullable_attribute");
}

HANDLER(load_invalid_value, void *, operand) { REPORT("load invalid value", "invalid_load"); }
HANDLER(invalid_builtin, void *) { REPORT("invalid-builtin-use", "invalid_builtin_use"); }
HANDLER(builtin_unreachable, void *) { REPORT("unreachable-call", "unreachable_call"); }
HANDLER(missing_return, void *) { REPORT("missing-return", "missing_return"); }

HANDLER(function_type_mismatch, void *, operand) {
  REPORT("function-type-mismatch", "function_type_mismatch");
}

/* -fsanitize=undefined includes the vptr check in C++. A miss in this cache is no fault by itself,
 * and telling whether it is one takes the C++ library's type information. */
operand __ubsan_vptr_type_cache[128];

HANDLER(dynamic_type_cache_miss, void *, operand, operand) {
  klee_warning_once("-fsanitize=vptr is not checked");
}
