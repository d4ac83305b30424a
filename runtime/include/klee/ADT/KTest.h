/* Reading and writing .ktest files from C. Link with -lkleeRuntest. */
#ifndef KLEE_KTEST_H
#define KLEE_KTEST_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KTestObject {
  char *name;
  unsigned numBytes;
  unsigned char *bytes;
} KTestObject;

typedef struct KTest {
  /* The version of the file that was read. Files are always written in the current one. */
  unsigned version;
  /* The input file as it was typed, then the program's arguments. */
  unsigned numArgs;
  char **args;
  /* Unused; the engine writes zeros. */
  unsigned symArgvs;
  unsigned symArgvLen;
  /* In the order in which the path created them. Names may repeat. */
  unsigned numObjects;
  KTestObject *objects;
} KTest;

unsigned kTest_getCurrentVersion(void);

/* Returns 1 if the file starts like a test, else 0. */
int kTest_isKTestFile(const char *path);

/* Returns NULL if the file is unreadable or corrupt. Release the result with kTest_free. */
KTest *kTest_fromFile(const char *path);

/* Returns 1 on success, else 0. */
int kTest_toFile(KTest *test, const char *path);

/* Returns the total size of the objects. */
unsigned kTest_numBytes(KTest *test);

void kTest_free(KTest *test);

#ifdef __cplusplus
}
#endif

#endif
