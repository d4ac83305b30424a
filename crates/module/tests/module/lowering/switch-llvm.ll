; With --switch-type=llvm, a switch is a binary search over ranges of cases.

define i8 @choose(i8 %x) {
  switch i8 %x, label %other [ i8 2, label %small
                               i8 -1, label %negative
                               i8 1, label %small ]
small:
  ret i8 1
negative:
  ret i8 2
other:
  ret i8 3
}
;; 0: r1 = Slt.8 r0, 1
;; 1: Branch r1, @2, @4
;; 2: r1 = Eq.8 r0, 255
;; 3: Branch r1, @8+1, @7+1
;; 4: r1 = Sub.8 r0, 1
;; 5: r1 = Ule.8 r1, 1
;; 6: Branch r1, @9+1, @7+1
;; 7: Return 3
;; 8: Return 2
;; 9: Return 1
