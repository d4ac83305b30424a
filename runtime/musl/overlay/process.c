/* The state that musl's own start-up would work out, as constants. */
#include "posix/syscalls.h"
#include "pthread_impl.h"
#include <elf.h>

static size_t auxiliary_vector[] = {AT_PAGESZ, PAGESIZE, AT_CLKTCK, 100, AT_SECURE, 0, AT_NULL, 0};

struct __libc __libc = {
    .can_do_threads = 1,
    .auxv = auxiliary_vector,
    .tls_size = sizeof(struct pthread),
    .page_size = PAGESIZE,
};

static struct pthread main_thread = {
    .self = &main_thread,
    .prev = &main_thread,
    .next = &main_thread,
    .tid = KLEE_PROCESS_ID,
    .detach_state = DT_JOINABLE,
    .robust_list.head = &main_thread.robust_list.head,
    .locale = &libc.global_locale,
};

_Thread_local struct pthread *__klee_this_thread = &main_thread;
volatile int __thread_list_lock;
size_t __hwcap;
