/* The .ktest format for C callers. No length in a file is trusted: nothing is allocated for bytes
 * that the file does not hold. */
#include <klee/ADT/KTest.h>

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 3, VERSION_WITH_ARGUMENT_COUNTS = 2, MAGIC_SIZE = 5, NUMBER_SIZE = 4 };
static const char MAGIC[] = "KTEST";
static const char OLD_MAGIC[] = "BOUT\n";

struct unread {
  const unsigned char *bytes;
  size_t size;
};

/* Reads to the end rather than asking for the size, so that a pipe works too. */
static unsigned char *read_rest(FILE *file, size_t *size) {
  unsigned char *content = NULL;
  *size = 0;
  for (size_t capacity = 4096;; capacity *= 2) {
    unsigned char *grown = realloc(content, capacity);
    if (!grown) break;
    content = grown;
    *size += fread(content + *size, 1, capacity - *size, file);
    if (ferror(file)) break;
    if (*size < capacity) return content;
  }
  free(content);
  return NULL;
}

static bool read_magic(FILE *file) {
  char magic[MAGIC_SIZE];
  return fread(magic, MAGIC_SIZE, 1, file) == 1 &&
         (!memcmp(magic, MAGIC, MAGIC_SIZE) || !memcmp(magic, OLD_MAGIC, MAGIC_SIZE));
}

static void take(struct unread *unread, void *destination, size_t size) {
  memcpy(destination, unread->bytes, size);
  unread->bytes += size;
  unread->size -= size;
}

static bool take_number(struct unread *unread, unsigned *number) {
  uint32_t big_endian;
  if (unread->size < NUMBER_SIZE) return false;
  take(unread, &big_endian, NUMBER_SIZE);
  *number = ntohl(big_endian);
  return true;
}

/* Returns a copy with a NUL after it, or NULL. */
static void *take_blob(struct unread *unread, unsigned *size) {
  if (!take_number(unread, size) || *size > unread->size) return NULL;
  void *blob = calloc((size_t)*size + 1, 1);
  if (blob) take(unread, blob, *size);
  return blob;
}

/* Reads a count and returns a zeroed array for it, or NULL with `count` untouched. */
static void *take_list(struct unread *unread, unsigned *count, size_t element_size) {
  unsigned claimed;
  if (!take_number(unread, &claimed) || claimed > unread->size / NUMBER_SIZE) return NULL;
  void *list = calloc((size_t)claimed + 1, element_size);
  if (list) *count = claimed;
  return list;
}

static bool parse(struct unread unread, KTest *test) {
  unsigned text_size;
  if (!take_number(&unread, &test->version) || test->version > VERSION) return false;

  test->args = take_list(&unread, &test->numArgs, sizeof *test->args);
  if (!test->args) return false;
  for (unsigned index = 0; index < test->numArgs; index++) {
    test->args[index] = take_blob(&unread, &text_size);
    if (!test->args[index]) return false;
  }

  if (test->version >= VERSION_WITH_ARGUMENT_COUNTS &&
      !(take_number(&unread, &test->symArgvs) && take_number(&unread, &test->symArgvLen)))
    return false;

  test->objects = take_list(&unread, &test->numObjects, sizeof *test->objects);
  if (!test->objects) return false;
  for (unsigned index = 0; index < test->numObjects; index++) {
    KTestObject *object = &test->objects[index];
    object->name = take_blob(&unread, &text_size);
    if (!object->name) return false;
    object->bytes = take_blob(&unread, &object->numBytes);
    if (!object->bytes) return false;
  }
  return true;
}

static void put_number(FILE *file, unsigned number) {
  uint32_t big_endian = htonl(number);
  fwrite(&big_endian, NUMBER_SIZE, 1, file);
}

static void put_blob(FILE *file, const void *blob, unsigned size) {
  put_number(file, size);
  if (size) fwrite(blob, size, 1, file);
}

unsigned kTest_getCurrentVersion(void) { return VERSION; }

int kTest_isKTestFile(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return 0;
  bool recognised = read_magic(file);
  fclose(file);
  return recognised;
}

KTest *kTest_fromFile(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  size_t size = 0;
  unsigned char *content = read_magic(file) ? read_rest(file, &size) : NULL;
  fclose(file);

  KTest *test = content ? calloc(1, sizeof *test) : NULL;
  if (test && !parse((struct unread){content, size}, test)) {
    kTest_free(test);
    test = NULL;
  }
  free(content);
  return test;
}

int kTest_toFile(KTest *test, const char *path) {
  FILE *file = fopen(path, "wb");
  if (!file) return 0;
  fputs(MAGIC, file);
  put_number(file, VERSION);
  put_number(file, test->numArgs);
  for (unsigned index = 0; index < test->numArgs; index++)
    put_blob(file, test->args[index], strlen(test->args[index]));
  put_number(file, test->symArgvs);
  put_number(file, test->symArgvLen);
  put_number(file, test->numObjects);
  for (unsigned index = 0; index < test->numObjects; index++) {
    const KTestObject *object = &test->objects[index];
    put_blob(file, object->name, strlen(object->name));
    put_blob(file, object->bytes, object->numBytes);
  }
  bool written = !ferror(file);
  return fclose(file) == 0 && written;
}

unsigned kTest_numBytes(KTest *test) {
  unsigned total = 0;
  for (unsigned index = 0; index < test->numObjects; index++)
    total += test->objects[index].numBytes;
  return total;
}

void kTest_free(KTest *test) {
  if (!test) return;
  for (unsigned index = 0; index < test->numArgs; index++) free(test->args[index]);
  for (unsigned index = 0; index < test->numObjects; index++) {
    free(test->objects[index].name);
    free(test->objects[index].bytes);
  }
  free(test->args);
  free(test->objects);
  free(test);
}
