/* The thread pointer, as a thread-local variable in place of a segment register. */

struct __pthread;
extern _Thread_local struct __pthread *__klee_this_thread;

#define __get_tp() __klee_this_thread
#define MC_PC gregs[REG_RIP]
