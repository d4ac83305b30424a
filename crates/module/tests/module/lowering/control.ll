; Edges count each instruction once, and phis are moves on them.
@type = external constant ptr
declare i32 @may_throw()
declare i32 @personality(...)

define void @comparison_moves_next_to_its_branch(i32 %x, ptr %to) {
  %small = icmp ult i32 %x, 10
  store i32 %x, ptr %to
  br i1 %small, label %yes, label %no
yes:
  ret void
no:
  unreachable
}
;; 0: Store.32+0 r0, r1
;; 1: r2 = Ult.32 r0, 10
;; 2: Branch r2, @3+1, @4+1
;; 3: Return
;; 4: Trap.Unreachable

define i32 @phis_that_swap(i32 %x, i32 %y, i1 %again) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  br i1 %again, label %loop, label %done
done:
  ret i32 %a
}
;; 0: r3 = Move r0
;; 1: r4 = Move r1
;; 2: Jump @3+3
;; 3: Branch r2, @4+3, @8+1
;; 4: r5 = Move r3
;; 5: r3 = Move r4
;; 6: r4 = Move r5
;; 7: Jump @3
;; 8: Return r3

define i8 @cases_are_sorted_and_share_edges(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 -1, label %known
                               i8 7, label %other
                               i8 2, label %known ]
known:
  %one = phi i8 [ 1, %entry ], [ 1, %entry ]
  ret i8 %one
other:
  ret i8 0
}
;; 0: Switch[2 7 255] r0, @1+2, @2+1, @1+2, @2+1
;; 1: Jump @3
;; 2: Return 0
;; 3: Return 1

define i32 @landing_pad_comes_before_phis() personality ptr @personality {
entry:
  %first = invoke i32 @may_throw() to label %second unwind label %pad
second:
  %result = invoke i32 @may_throw() to label %done unwind label %pad
done:
  ret i32 %result
pad:
  %so_far = phi i32 [ 0, %entry ], [ %first, %second ]
  %caught = landingpad { ptr, i32 } catch ptr @type
  %selector = extractvalue { ptr, i32 } %caught, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  %matches = icmp eq i32 %selector, %wanted
  br i1 %matches, label %handle, label %rethrow
handle:
  ret i32 %so_far
rethrow:
  resume { ptr, i32 } %caught
}
;; 0: r0 = Call.may_throw @4+1, @1+6
;; 1: r1, r2 = LandingPad
;; 2: r3 = Move 0
;; 3: Jump @9
;; 4: r4 = Call.may_throw @8+1, @5+6
;; 5: r1, r2 = LandingPad
;; 6: r3 = Move r0
;; 7: Jump @9
;; 8: Return r4
;; 9: r0 = Eq.32 r2, 1
;; 10: Branch r0, @11+1, @12+1
;; 11: Return r3
;; 12: Resume r1, r2
