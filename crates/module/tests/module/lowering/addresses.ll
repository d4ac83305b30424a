; Offsets, extensions and constant expressions fold into the instructions that use them.
%pair = type { i8, i32 }
@table = global [4 x %pair] zeroinitializer
@local = thread_local global [2 x i32] zeroinitializer
@other_name = alias i32, getelementptr (i8, ptr @table, i64 12)
@missing = extern_weak global i32
declare extern_weak void @absent()

define i32 @field_of_element(ptr %base, i32 %index) {
  %wide = sext i32 %index to i64
  %field = getelementptr %pair, ptr %base, i64 %wide, i32 1
  %value = load i32, ptr %field
  ret i32 %value
}
;; 0: r2 = Address.32*8+0 r0, r1
;; 1: r2 = Load.32+4 r2
;; 2: Return r2

define ptr @unsigned_index_keeps_its_extension(ptr %base, i8 %index) {
  %wide = zext i8 %index to i64
  %element = getelementptr i16, ptr %base, i64 %wide
  ret ptr %element
}
;; 0: r2 = Resize.8.64 r1
;; 1: r2 = Address.64*2+0 r0, r2
;; 2: Return r2

define i8 @offset_too_large_for_a_load(ptr %base) {
  %far = getelementptr i8, ptr %base, i64 5000000000
  %value = load i8, ptr %far
  ret i8 %value
}
;; 0: r1 = Address+5000000000 r0
;; 1: r1 = Load.8+0 r1
;; 2: Return r1

define i64 @constant_keeps_its_origin() {
  store i32 1, ptr @other_name
  ret i64 add (i64 ptrtoint (ptr getelementptr ([4 x %pair], ptr @table, i64 0, i64 2, i32 1) to i64), i64 1)
}
;; 0: Store.32+0 1, &table+12
;; 1: Return &table+21

define i64 @difference_of_pointers_has_none() {
  ret i64 sub (i64 ptrtoint (ptr @other_name to i64), i64 ptrtoint (ptr @table to i64))
}
;; 0: Return 12

define i32 @thread_local_without_the_intrinsic() {
  %value = load i32, ptr getelementptr (i32, ptr @local, i64 1)
  ret i32 %value
}
;; 0: r0 = ThreadLocal &local+4
;; 1: r0 = Load.32+0 r0
;; 2: Return r0

define ptr @undefined_weak_symbols_are_null() {
  call void @absent()
  ret ptr @missing
}
;; 0: Call 0, @1+1
;; 1: Return 0

define i8 @by_value_parameter_is_copied(ptr byval(%pair) %pair) {
  %first = load i8, ptr %pair
  ret i8 %first
}
;; 0: r1 = Alloca.8 1
;; 1: Copy r1, r0, 8
;; 2: r1 = Load.8+0 r1
;; 3: Return r1
