; Stack slots whose address never escapes become registers.
declare void @use(ptr)
declare i32 @setjmp(ptr) returns_twice

define i32 @spilled_parameter_is_used_directly(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %a = load i32, ptr %slot
  %b = load i32, ptr %slot
  %sum = add i32 %a, %b
  ret i32 %sum
}
;; 0: r1 = Add.32 r0, r0
;; 1: Return r1

define i32 @value_before_an_increment_is_kept(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  br label %next
next:
  %old = load i32, ptr %slot
  %new = add i32 %old, 1
  store i32 %new, ptr %slot
  %now = load i32, ptr %slot
  %product = mul i32 %old, %now
  ret i32 %product
}
;; 0: r1 = Move r0
;; 1: Jump @2+6
;; 2: r2 = Move r1
;; 3: r1 = Add.32 r2, 1
;; 4: r1 = Mul.32 r2, r1
;; 5: Return r1

define i8 @read_that_may_come_first_is_uninitialised(i1 %set) {
  %slot = alloca i8
  br i1 %set, label %write, label %read
write:
  store i8 1, ptr %slot
  br label %read
read:
  %value = load i8, ptr %slot
  ret i8 %value
}
;; 0: r1 = Move uninitialised(171)
;; 1: Branch r0, @2+2, @4+2
;; 2: r1 = Move 1
;; 3: Jump @4+2
;; 4: Return r1

define i8 @stores_on_all_paths_need_no_first_value(i1 %which) {
  %slot = alloca i8
  br i1 %which, label %one, label %two
one:
  store i8 1, ptr %slot
  br label %read
two:
  store i8 2, ptr %slot
  br label %read
read:
  %value = load i8, ptr %slot
  ret i8 %value
}
;; 0: Branch r0, @1+2, @3+2
;; 1: r1 = Move 1
;; 2: Jump @5+2
;; 3: r1 = Move 2
;; 4: Jump @5+2
;; 5: Return r1

define i8 @new_lifetime_forgets_the_old_value() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  %value = load i8, ptr %slot
  call void @llvm.lifetime.end.p0(i64 1, ptr %slot)
  ret i8 %value
}
;; 0: Return uninitialised(171)

define i8 @partial_access_stays_in_memory(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %low = load i8, ptr %slot
  ret i8 %low
}
;; 0: r1 = Alloca.4 1
;; 1: Store.32+0 r0, r1
;; 2: r1 = Load.8+0 r1
;; 3: Return r1

define i64 @access_past_the_end_stays_in_memory() {
  %slot = alloca i32
  %wide = load i64, ptr %slot
  ret i64 %wide
}
;; 0: r0 = Alloca.4 1
;; 1: r0 = Load.64+0 r0
;; 2: Return r0

define void @escaping_slot_stays_in_memory() {
  %slot = alloca i32
  call void @use(ptr %slot)
  ret void
}
;; 0: r0 = Alloca.4 1
;; 1: Call.use r0, @2+1
;; 2: Return

define i32 @setjmp_keeps_slots_in_memory_and_registers_apart(ptr %buffer) {
  %slot = alloca i32
  %again = call i32 @setjmp(ptr %buffer)
  store i32 %again, ptr %slot
  %value = load i32, ptr %slot
  ret i32 %value
}
;; 0: r1 = Alloca.4 1
;; 1: r2 = Call.setjmp r0, @2+3
;; 2: Store.32+0 r2, r1
;; 3: r3 = Load.32+0 r1
;; 4: Return r3
