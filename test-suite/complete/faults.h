/* What a program of pieces from faults.txt needs. The C library's headers would take longer to
 * compile than the program. */
#ifdef HAS_LIBRARY
#include <stdlib.h>
#include <string.h>
#include <vector>
#endif
#include <stddef.h>

typedef __INT8_TYPE__ int8_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;

#ifdef __cplusplus
extern "C" {
#endif

#ifndef HAS_LIBRARY
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *), exit(int);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *);
char *strchr(const char *, int), *strcpy(char *, const char *), *strcat(char *, const char *);
#endif
long write(int, const void *, size_t);
void *mmap(void *, size_t, int, int, int, long);
int mprotect(void *, size_t, int), munmap(void *, size_t);
enum { READ = 1, WRITE = 2, PRIVATE_ANONYMOUS = 0x22 };

void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, ""))

void __asan_poison_memory_region(const volatile void *, size_t);
void __asan_unpoison_memory_region(const volatile void *, size_t);
void klee_make_symbolic(void *, size_t, const char *);
int LLVMFuzzerTestOneInput(const uint8_t *, size_t);

typedef void Piece(uint8_t x, const uint8_t *data);
enum Entry { MAIN, HARNESS, ARGUMENT };

/* One native program holds the pieces of many programs, and each tells the driver of itself. */
void offer(const char *source, enum Entry entry, int number, int needs_memory_sanitizer, Piece *piece);

#ifdef __cplusplus
}
#endif

static volatile unsigned sink;
