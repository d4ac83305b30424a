; Constants, vectors and aggregates.

define i32 @folding_hides_no_fault() {
  %sum = add i32 1, 2
  %by_zero = udiv i32 %sum, 0
  %overshift = shl i32 1, 32
  %overflow = sdiv i32 -2147483648, -1
  %wraps = add nsw i32 2147483647, 1
  ret i32 %sum
}
;; 0: r0 = UDiv.32 3, 0
;; 1: r0 = Shl.32 1, 32
;; 2: r0 = SDiv.32 2147483648, 4294967295
;; 3: r0 = Add.32 2147483647, 1
;; 4: Return 3

define { i128, x86_fp80, half, float } @wide_literals_are_exact() {
  ret { i128, x86_fp80, half, float } { i128 -2, x86_fp80 0xK3FFF8000000000000001, half 0xH3C01, float 0x7FF0000020000000 }
}
;; 0: Return 340282366920938463463374607431768211454, 302222231531620438900737, 15361, 2139095041

define <2 x i8> @shuffle_only_renames(<2 x i8> %a, <2 x i8> %b) {
  %mixed = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 3, i32 poison>
  ret <2 x i8> %mixed
}
;; 0: Return r3, uninitialised(0)

define i8 @symbolic_lane(<3 x i8> %lanes, i32 %index) {
  %lane = extractelement <3 x i8> %lanes, i32 %index
  ret i8 %lane
}
;; 0: r4 = Ult.32 r3, 3
;; 1: r5 = Eq.32 r3, 1
;; 2: r5 = Select r5, r1, r0
;; 3: r6 = Eq.32 r3, 2
;; 4: r5 = Select r6, r2, r5
;; 5: r6 = Guard.VectorRead r5, r4
;; 6: Return r6

define void @odd_lanes_are_packed(<3 x i3> %lanes, ptr %to) {
  store <3 x i3> %lanes, ptr %to
  ret void
}
;; 0: r4 = Concat r0, r1, r2
;; 1: Store.9+0 r4, r3
;; 2: Return

define i16 @nested_member(ptr %from) {
  %whole = load { i8, [2 x { i16, i32 }] }, ptr %from
  %member = extractvalue { i8, [2 x { i16, i32 }] } %whole, 1, 1, 0
  ret i16 %member
}
;; 0: r1 = Load.8+0 r0
;; 1: r1 = Load.16+4 r0
;; 2: r1 = Load.32+8 r0
;; 3: r1 = Load.16+12 r0
;; 4: r2 = Load.32+16 r0
;; 5: Return r1

define void @what_cannot_run_is_named(ptr %from) {
  %foreign = load ppc_fp128, ptr %from
  %counter = call ptr @llvm.thread.pointer()
  ret void
}
;; 0: Trap.Unsupported("unsupported type: ppc_fp128")
;; 1: Trap.Unsupported("unsupported intrinsic: llvm.thread.pointer")
;; 2: Return
