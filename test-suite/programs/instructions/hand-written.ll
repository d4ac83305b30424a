; paths: 1
; complete: yes
; Instructions and intrinsics that C seldom reaches, on concrete and then on symbolic operands.
target triple = "x86_64-pc-linux-gnu"

@name = constant [5 x i8] c"zero\00"
@cells = global [4 x i32] zeroinitializer
declare void @klee_make_symbolic(ptr, i64, ptr)
declare void @klee_assume(i64)
declare void @klee_abort()

define void @check(i64 %actual, i64 %expected) {
  %same = icmp eq i64 %actual, %expected
  br i1 %same, label %good, label %bad
good:
  ret void
bad:
  call void @klee_abort()
  unreachable
}

define void @check32(i32 %actual, i32 %expected) {
  %wide_actual = zext i32 %actual to i64
  %wide_expected = zext i32 %expected to i64
  call void @check(i64 %wide_actual, i64 %wide_expected)
  ret void
}

define void @check_bytes(<4 x i8> %actual, <4 x i8> %expected) {
  %actual_word = bitcast <4 x i8> %actual to i32
  %expected_word = bitcast <4 x i8> %expected to i32
  call void @check32(i32 %actual_word, i32 %expected_word)
  ret void
}

define void @lanewise(<4 x i8> %zero) {
  %x = add <4 x i8> %zero, <i8 100, i8 -100, i8 3, i8 -1>
  %sadd = call <4 x i8> @llvm.sadd.sat.v4i8(<4 x i8> %x, <4 x i8> %x)
  call void @check_bytes(<4 x i8> %sadd, <4 x i8> <i8 127, i8 -128, i8 6, i8 -2>)
  %uadd = call <4 x i8> @llvm.uadd.sat.v4i8(<4 x i8> %x, <4 x i8> %x)
  call void @check_bytes(<4 x i8> %uadd, <4 x i8> <i8 200, i8 255, i8 6, i8 255>)
  %ssub = call <4 x i8> @llvm.ssub.sat.v4i8(<4 x i8> %x, <4 x i8> <i8 -100, i8 100, i8 -128, i8 -128>)
  call void @check_bytes(<4 x i8> %ssub, <4 x i8> <i8 127, i8 -128, i8 127, i8 127>)
  %sshl = call <4 x i8> @llvm.sshl.sat.v4i8(<4 x i8> %x, <4 x i8> <i8 1, i8 1, i8 5, i8 7>)
  call void @check_bytes(<4 x i8> %sshl, <4 x i8> <i8 127, i8 -128, i8 96, i8 -128>)
  %ushl = call <4 x i8> @llvm.ushl.sat.v4i8(<4 x i8> %x, <4 x i8> <i8 1, i8 1, i8 6, i8 0>)
  call void @check_bytes(<4 x i8> %ushl, <4 x i8> <i8 200, i8 255, i8 192, i8 255>)
  %fshl = call <4 x i8> @llvm.fshl.v4i8(<4 x i8> <i8 1, i8 1, i8 1, i8 1>, <4 x i8> %x, <4 x i8> %x)
  call void @check_bytes(<4 x i8> %fshl, <4 x i8> <i8 22, i8 25, i8 8, i8 255>)
  %fshr = call <4 x i8> @llvm.fshr.v4i8(<4 x i8> <i8 1, i8 1, i8 1, i8 1>, <4 x i8> %x, <4 x i8> <i8 0, i8 4, i8 9, i8 7>)
  call void @check_bytes(<4 x i8> %fshr, <4 x i8> <i8 100, i8 25, i8 129, i8 3>)
  %scmp = call <4 x i8> @llvm.scmp.v4i8.v4i8(<4 x i8> %x, <4 x i8> <i8 3, i8 3, i8 3, i8 3>)
  call void @check_bytes(<4 x i8> %scmp, <4 x i8> <i8 1, i8 -1, i8 0, i8 -1>)
  %product = call <4 x i8> @llvm.smul.fix.sat.v4i8(<4 x i8> %x, <4 x i8> <i8 32, i8 8, i8 32, i8 48>, i32 4)
  call void @check_bytes(<4 x i8> %product, <4 x i8> <i8 127, i8 -50, i8 6, i8 -3>)
  %reversed = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %x)
  call void @check_bytes(<4 x i8> %reversed, <4 x i8> <i8 -1, i8 3, i8 -100, i8 100>)

  %floats = sitofp <4 x i8> %x to <4 x float>
  %scaled = fmul <4 x float> %floats, <float 2.0, float 2.0, float 0x7FF8000000000000, float 1.5>
  %signed = call <4 x i8> @llvm.fptosi.sat.v4i8.v4f32(<4 x float> %scaled)
  call void @check_bytes(<4 x i8> %signed, <4 x i8> <i8 127, i8 -128, i8 0, i8 -1>)
  %unsigned = call <4 x i8> @llvm.fptoui.sat.v4i8.v4f32(<4 x float> %scaled)
  call void @check_bytes(<4 x i8> %unsigned, <4 x i8> <i8 200, i8 0, i8 0, i8 0>)

  %words = sext <4 x i8> %x to <4 x i32>
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %words)
  call void @check32(i32 %sum, i32 2)
  %least = call i32 @llvm.vector.reduce.smin.v4i32(<4 x i32> %words)
  call void @check32(i32 %least, i32 -100)
  ret void
}

define void @odd_widths(i32 %zero) {
  %word = add i32 %zero, u0xFAC688
  %packed = trunc i32 %word to i24
  %digits = bitcast i24 %packed to <8 x i3>
  %odd = trunc <8 x i3> %digits to <8 x i1>
  %slot = alloca i32
  store i32 -1, ptr %slot
  store <8 x i1> %odd, ptr %slot
  %stored = load i32, ptr %slot
  call void @check32(i32 %stored, i32 u0xFFFFFFAA)
  %nibbles = bitcast <8 x i3> %digits to <6 x i4>
  %third = extractelement <6 x i4> %nibbles, i32 2
  %wide_third = zext i4 %third to i32
  call void @check32(i32 %wide_third, i32 6)

  %huge = sext i24 %packed to i200
  %spread = mul i200 %huge, u0x100000000000000000000000001
  %rotated = call i200 @llvm.fshr.i200(i200 %spread, i200 %spread, i200 304)
  %low = trunc i200 %rotated to i32
  call void @check32(i32 %low, i32 u0xFFFAC687)
  ret void
}

define void @masks(<4 x i8> %zero) {
  %bytes = add <4 x i8> %zero, <i8 0, i8 1, i8 1, i8 0>
  %mask = trunc <4 x i8> %bytes to <4 x i1>
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr @cells, align 4
  ; The last lane lies outside the array.
  %second = getelementptr i32, ptr @cells, i64 1
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %second, i32 4, <4 x i1> %mask, <4 x i32> splat (i32 9))
  %narrow = trunc <4 x i32> %loaded to <4 x i8>
  call void @check_bytes(<4 x i8> %narrow, <4 x i8> <i8 9, i8 3, i8 4, i8 9>)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %loaded, ptr @cells, <4 x i1> %mask)
  %pointers = getelementptr i32, ptr @cells, <4 x i32> <i32 -50, i32 3, i32 2, i32 50>
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> <i32 5, i32 6, i32 7, i32 8>, <4 x ptr> %pointers, i32 4, <4 x i1> %mask)
  %all = load <4 x i32>, ptr @cells, align 4
  %all_narrow = trunc <4 x i32> %all to <4 x i8>
  call void @check_bytes(<4 x i8> %all_narrow, <4 x i8> <i8 3, i8 4, i8 7, i8 6>)

  %old = atomicrmw udec_wrap ptr @cells, i32 2 seq_cst
  %wrapped = atomicrmw uinc_wrap ptr @cells, i32 2 seq_cst
  %new = load i32, ptr @cells
  call void @check32(i32 %wrapped, i32 2)
  call void @check32(i32 %new, i32 0)
  ret void
}

; The first variadic integer is in a register, the second on the stack.
define void @variadic(i64, i64, i64, i64, i64, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  %real = va_arg ptr %list, double
  %second = va_arg ptr %list, i64
  %bits = bitcast double %real to i64
  call void @check32(i32 %first, i32 0)
  call void @check(i64 %bits, i64 u0x4000000000000000)
  call void @check(i64 %second, i64 -3)
  ret void
}

define void @checks(i32 %zero) {
  %lanes = bitcast i32 %zero to <4 x i8>
  call void @lanewise(<4 x i8> %lanes)
  call void @odd_widths(i32 %zero)
  call void @masks(<4 x i8> %lanes)
  call void (i64, i64, i64, i64, i64, ...) @variadic(i64 0, i64 0, i64 0, i64 0, i64 0, i32 %zero, double 2.0, i64 -3)
  ret void
}

define i32 @main() {
  call void @checks(i32 0)
  %slot = alloca i32
  call void @klee_make_symbolic(ptr %slot, i64 4, ptr @name)
  %zero = load i32, ptr %slot
  %halved = lshr i32 %zero, 1
  %pinned = icmp ule i32 %zero, %halved
  %condition = zext i1 %pinned to i64
  call void @klee_assume(i64 %condition)
  call void @checks(i32 %zero)
  ret i32 0
}
