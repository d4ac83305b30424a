/* Lasting memory, and the two rules that decide when a call fails without being asked to. */
#include "support.h"

bool explores_file_errors, promises_file_errors;
struct Failures failures;
bool is_first_program = true;

void *keep(size_t size) {
  static struct Kept {
    struct Kept *previous;
    _Alignas(16) char bytes[];
  } *volatile newest KERNEL(newest_kept);
  struct Kept *kept = calloc(1, sizeof *kept + size);
  kept->previous = newest;
  newest = kept;
  return kept->bytes;
}

bool is_unexpected(bool condition) {
  if (!klee_is_symbolic(condition) || explores_file_errors)
    return condition;
  if (!__klee_possible(!condition))
    return true;
  if (!__klee_possible(condition))
    return false;
  if (promises_file_errors)
    __klee_leave_out("a symbolic file that fails when used, without --sym-file-errors");
  else
    __klee_leave_unchecked("symbolic files that fail when used (--sym-file-errors)");
  klee_assume(!condition);
  return false;
}

bool call_fails(enum Fallible call) {
  static const char *const names[FALLIBLE_COUNT] = {"read", "write", "close", "ftruncate",
                                                    "getcwd"};
  if (!failures.failing_call[call])
    __klee_leave_unchecked("failing system calls (--max-fail)");
  if (failures.budget == 0 || *failures.failing_call[call] != ++failures.calls_made[call])
    return false;
  __klee_note_failure(names[call]);
  failures.budget--;
  return true;
}
