; A type that contains itself passes LLVM's verifier, and overflows the stack when it is laid out.
; RUN: %status 1 klee --output-dir=out %s 2>&1 | %check
; RUN: test ! -e out
; CHECK: KLEE: ERROR: Loading file {{.*}}late-crash.ll failed: LLVM crashed while the module was linked

%endless = type { i8, %endless }
@variable = external global %endless

define ptr @main() {
  ret ptr @variable
}
