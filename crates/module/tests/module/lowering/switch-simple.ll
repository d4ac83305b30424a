; With --switch-type=simple, each case is a comparison of its own.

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
;; 0: r1 = Eq.8 r0, 1
;; 1: Branch r1, @8+1, @2
;; 2: r1 = Eq.8 r0, 2
;; 3: Branch r1, @8+1, @4
;; 4: r1 = Eq.8 r0, 255
;; 5: Branch r1, @7+1, @6+1
;; 6: Return 3
;; 7: Return 2
;; 8: Return 1
