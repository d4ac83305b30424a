// The C API reads what the tools write and writes it back unchanged, empty blobs included.
// RUN: %cc -fsanitize=address %s -o native
// RUN: echo '{"args": ["a.bc", ""], "objects": [{"name": "x", "hex": "0102"}, \
// RUN:   {"name": "", "hex": ""}]}' | ktest-tool --from-json - in.ktest
// RUN: ASAN_OPTIONS=detect_leaks=0 ./native && cmp in.ktest out.ktest
// RUN: llvm-readelf -d native | grep -F '[libkleeRuntest.so.1.0]'
#include <assert.h>
#include <klee/ADT/KTest.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  assert(kTest_isKTestFile("in.ktest") && !kTest_isKTestFile("native"));
  KTest *test = kTest_fromFile("in.ktest");
  assert(test->version == kTest_getCurrentVersion() && kTest_numBytes(test) == 2);
  assert(test->numArgs == 2 && strcmp(test->args[0], "a.bc") == 0);
  assert(test->numObjects == 2 && test->objects[0].bytes[1] == 2);
  assert(kTest_toFile(test, "out.ktest") && kTest_toFile(test, "cut.ktest"));
  assert(!kTest_toFile(test, "absent/out.ktest"));
  kTest_free(test);

  struct stat file;
  assert(stat("cut.ktest", &file) == 0);
  for (off_t size = file.st_size - 1; size >= 0; size--)
    assert(truncate("cut.ktest", size) == 0 && !kTest_fromFile("cut.ktest"));
  return 0;
}
