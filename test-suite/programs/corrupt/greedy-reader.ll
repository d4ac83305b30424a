; LLVM's reader would take gigabytes for these few bytes, and is stopped long before.
; RUN: %status 1 env time --quiet -f%%M -okilobytes klee %s 2>&1 | %check
; RUN: test $(< kilobytes) -lt 700000
; CHECK: failed: the file is corrupt: LLVM crashed, hung or ran out of memory while reading it

@vast = global <200000000 x i64> splat (i64 1)

define i32 @main() {
  ret i32 0
}
