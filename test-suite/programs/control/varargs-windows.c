// errors: exec
// complete: no
// stderr: variadic arguments under ms_abi
// This va_list is not the one of System V, and filling it as that would look like an overflow.
__attribute__((ms_abi)) static int first(int count, ...) {
  __builtin_ms_va_list list;
  __builtin_ms_va_start(list, count);
  return __builtin_va_arg(list, int);
}

int main(void) { return first(1, 0); }
