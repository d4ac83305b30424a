/* What a generated program, the subject, has from its driver. */
#include <ctype.h>
#include <stddef.h>
#include <stdint.h>

/* These functions' headers take longer to compile than a subject. */
int abs(int), atoi(const char *);
double fabs(double), floor(double);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strspn(const char *, const char *);
char *strchr(const char *, int), *strrchr(const char *, int);
char *strstr(const char *, const char *), *strcpy(char *, const char *);

/* A hash of the marks that the run has passed, which tells its outcome from others. */
extern uint32_t trace;

static inline int mark(uint32_t number) {
  trace = trace * 33 + number;
  return 1;
}

/* The deliberate faults. They are compiled apart from the subject, so that its optimiser cannot
 * assume them away. */
uint32_t divide(int line, uint32_t dividend, uint32_t divisor);
uint32_t shift(int line, uint32_t value, uint32_t distance);
uint8_t load(int line, const uint8_t *block, int32_t index, int32_t live_size);
void store(int line, uint8_t *block, int32_t index, int32_t live_size);
void require(int line, int condition);

void klee_open_merge(void);
void klee_close_merge(void);

typedef uint32_t Subject(uint32_t x, uint32_t y);

#ifdef NATIVE
/* One native program holds many subjects, and each tells the driver of itself before main. */
void offer(const char *source, int input_size, Subject *subject);
#define EXPORT(size) \
  __attribute__((constructor)) static void announce(void) { offer(__FILE__, size, subject); }
#else
extern const int input_size;
extern Subject *const entry;
#define EXPORT(size) \
  const int input_size = size; \
  Subject *const entry = subject;
#endif
