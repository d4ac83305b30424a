# Writes a module whose main switches on an input, with `cases` values three apart. They lead in
# turn to `targets` blocks, each of which aborts unless the value is one of its own.
BEGIN {
  print "target triple = \"x86_64-pc-linux-gnu\""
  print "@name = constant [2 x i8] c\"x\\00\""
  print "declare i32 @klee_int(ptr)"
  print "declare void @abort()"
  print "define i32 @main() {"
  print "  %x = call i32 @klee_int(ptr @name)"
  print "  %rest = urem i32 %x, " 3 * targets
  print "  %inside = icmp ult i32 %x, " 3 * cases
  print "  switch i32 %x, label %other ["
  for (i = 0; i < cases; i++)
    print "    i32 " 3 * i ", label %to" i % targets
  print "  ]"
  for (i = 0; i < targets; i++) {
    print "to" i ":"
    print "  %turn" i " = icmp eq i32 %rest, " 3 * i
    print "  %own" i " = and i1 %turn" i ", %inside"
    print "  br i1 %own" i ", label %fine, label %wrong"
  }
  print "other:"
  print "  %third = urem i32 %x, 3"
  print "  %whole = icmp eq i32 %third, 0"
  print "  %listed = and i1 %whole, %inside"
  print "  br i1 %listed, label %wrong, label %fine"
  print "wrong:"
  print "  call void @abort()"
  print "  unreachable"
  print "fine:"
  print "  ret i32 0"
  print "}"
}
