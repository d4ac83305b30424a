; A module on which llvm-ir panics gets one line of error, and no message of the panic.
; RUN: %status 1 %klee %s 2>&1 | %check --implicit-check-not=panicked
; CHECK: KLEE: ERROR: the linked module could not be read back
define i32 @main() "\FF" {
  ret i32 0
}
