/* The program in which native calls run. The engine's side of its protocol is in src/process.rs. */
#ifndef HOST_H
#define HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PAGE = 4096 };

/* The first word of a request, and the second of a reply, which starts with `take_denial`. */
enum request { FIND_SYMBOL, FIND_EXTENT, READ, CALL, CONFINE, RUN };
enum reply { ANSWERED, SIGNALLED, EXITED };

/* message.c: a message is its length and then words and counted byte strings. */

struct bytes {
  char *start;
  size_t length;
};

bool receive_request(int engine);
uint64_t take_word(void);
struct bytes take_bytes(void);
void begin_reply(enum reply);
void put_word(uint64_t);
void put_bytes(const void *start, size_t length);
void send_reply(int engine);
bool send_descriptor(int socket, int descriptor);
bool receive_descriptors(int socket, int *descriptors, size_t count);

/* Memory for this program's own use, which is never shown to the engine. */
struct buffer {
  char *start;
  size_t length, capacity;
};
void *extend(struct buffer *, size_t length);

/* blocks.c and extent.c: the host's own memory. */

enum extent_kind { NOWHERE, HEAP_BLOCK, WRITABLE, READ_ONLY };
struct extent {
  uintptr_t start;
  size_t size;
  enum extent_kind kind;
};

struct extent lend_block(uintptr_t address);
struct extent find_extent(uintptr_t address);
/* Adds the blocks known to the engine that were freed since the last time. */
void put_released_blocks(void);

/* exchange.c: the program's memory, for the length of one call. */

void take_memory(void);
void put_changes(void);
void unmap_memory(void);
/* How many bytes from `address` on are in an object of the running call. */
size_t watched_size(uintptr_t address);

/* call.c */

void prepare_for_calls(void);
void answer_call(void);

/* run.c */

void answer_run(void);

/* confine.c */

/* Called by a supervisor before it forks its server. */
bool prepare_for_denials(void);
/* One more than the number of the first system call denied since the last time, or 0. */
uint64_t take_denial(void);
/* Installs the filter and sends its listener to the supervisor. Gives an error number, or 0. */
int confine(struct bytes filter, int supervisor);
/* Answers the system call that waits at the listener. */
void judge_call(int listener, pid_t server);

/* serve.c */

_Noreturn void serve(int engine, int supervisor);

/* glibc's allocator, under the one in blocks.c. */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

#endif
