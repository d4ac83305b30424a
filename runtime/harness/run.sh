#!/bin/sh
# A regression suite that KLEE generated. It builds the program from its sources as they are now,
# runs each test in an empty directory, and fails if one ends with another status than it did then.
# The tests are not confined: they do whatever the program does on their inputs.
#
#   CC, CXX                      the compilers; cc and c++ by default
#   CFLAGS, CXXFLAGS, LDFLAGS    more flags, such as --coverage or -fsanitize=address
#   BUILD                        a directory in which to keep the objects, as gcov needs
set -u

suite=$(cd "$(dirname "$0")" && pwd -P) || exit 2
work=$(mktemp -d) || exit 2
trap 'chmod -R u+rwx "$work"; rm -rf "$work"' EXIT
trap 'exit 2' HUP INT TERM
mkdir -p "${BUILD:=$work}" && BUILD=$(cd "$BUILD" && pwd -P) || exit 2
program=$BUILD/program
time_limit=$(command -v timeout >/dev/null && echo timeout 60)
objects='' passed=0 failed=0

# Newer compilers refuse what older ones warn of.
c() {
  ${CC:-cc} -Wno-error=implicit-function-declaration -Wno-error=implicit-int \
    -Wno-error=int-conversion -Wno-error=incompatible-pointer-types ${CFLAGS:-} "$@"
}
cxx() { ${CXX:-c++} ${CXXFLAGS:-${CFLAGS:-}} "$@"; }

# compile OBJECT COMPILER ARGUMENT...
compile() {
  object=$1
  shift
  objects="$objects $object"
  "$@" -idirafter "$suite/support/include" -c -o "$BUILD/$object" || exit 2
}

# link_with COMPILER ARGUMENT...
link_with() {
  compiler=$1
  shift
  (cd "$BUILD" && "$compiler" $objects "$@" ${LDFLAGS:-} -o program) || exit 2
}

# begin TEST
begin() {
  name=$1 input=$suite/tests/$1
  mkdir "$work/$name" && cd "$work/$name" || exit 2
  export KLEE_INPUT="$input" KTEST_FILE="$input.ktest"
}

# place file|directory|link NAME MODE ACCESSED MODIFIED
place() {
  case $1 in
    file) cp "$input.$2" "$2" ;;
    directory) mkdir "$2" ;;
    link) cp "$input.$2" "$2.lnk" && ln -s "$2.lnk" "$2" ;;
  esac && touch -a -d "@$4" "$2" && touch -m -d "@$5" "$2" && chmod "$3" "$2" || exit 2
}

# expect STATUS nothing|file|pipe COMMAND...; the second word says what standard input is.
expect() {
  expected=$1 source=$2
  shift 2
  case $source in
    nothing) $time_limit "$@" </dev/null ;;
    file) $time_limit "$@" <"$input.stdin" ;;
    pipe) cat "$input.stdin" | $time_limit "$@" ;;
  esac >"$work/stdout" 2>"$work/stderr"
  status=$?
  if [ "$status" = "$expected" ]; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAIL: $name ended with status $status, not $expected"
    tail -n 40 "$work/stderr"
  fi
}

finish() {
  echo "$passed passed, $failed failed"
  [ "$failed" = 0 ]
}
