/* Makes one call through libffi, and survives its crash or exit where it can: other paths may
 * still need what the libraries hold. */
#include "host.h"
#include <errno.h>
#include <ffi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INTEGER_REGISTERS = 6 };
enum ending { RETURNED, CRASHED, CALLED_EXIT };

static sigjmp_buf escape;
static volatile sig_atomic_t is_calling, has_forked;
static volatile uint64_t signal_or_status, fault_address;
static pid_t server;

/* libffi has no type that fills a vector register. It calls this in place of `callee`, with the
 * other arguments where they belong; this loads the vector registers and saves them afterwards. */
void call_with_vectors(void);
__attribute__((used)) static void *callee, *return_address;
__attribute__((used)) static char vectors[8][16];
__asm__(".pushsection .text\n"
        ".hidden call_with_vectors\n"
        "call_with_vectors:\n"
        "  popq return_address(%rip)\n"
        "  .irp n,0,1,2,3,4,5,6,7\n"
        "  movups vectors+16*\\n(%rip), %xmm\\n\n"
        "  .endr\n"
        "  movl $8, %eax\n"
        "  call *callee(%rip)\n"
        "  .irp n,0,1,2,3\n"
        "  movups %xmm\\n, vectors+16*\\n(%rip)\n"
        "  .endr\n"
        "  pushq return_address(%rip)\n"
        "  ret\n"
        ".popsection");

static bool can_escape(void) { return is_calling && gettid() == server; }

static void on_crash(int number, siginfo_t *details, void *context) {
  (void)context;
  if (!can_escape()) {
    signal(number, SIG_DFL);
    raise(number);
  }
  signal_or_status = number;
  fault_address = (uintptr_t)details->si_addr;
  siglongjmp(escape, CRASHED);
}

static void on_exit_call(int status, void *unused) {
  if (!can_escape())
    return;
  signal_or_status = status & 0xff;
  on_exit(on_exit_call, unused);
  siglongjmp(escape, CALLED_EXIT);
}

static void on_fork(void) { has_forked = true; }

void prepare_for_calls(void) {
  static char signal_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_crash,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (size_t index = 0; index < sizeof crashes / sizeof *crashes; index++)
    sigaction(crashes[index], &action, NULL);
  on_exit(on_exit_call, NULL);
  pthread_atfork(NULL, on_fork, NULL);
  server = getpid();
}

static enum ending call(ffi_cif *signature, void *result, void **arguments, int *error) {
  switch (sigsetjmp(escape, false)) {
  case CRASHED:
    return CRASHED;
  case CALLED_EXIT:
    return CALLED_EXIT;
  }
  is_calling = true;
  errno = *error;
  ffi_call(signature, call_with_vectors, result, arguments);
  *error = errno;
  return RETURNED;
}

void answer_call(void) {
  static ffi_type *two_words[] = {&ffi_type_uint64, &ffi_type_uint64, NULL};
  static ffi_type pair = {.type = FFI_TYPE_STRUCT, .elements = two_words};
  ffi_type *by_x87_results[] = {&pair, &ffi_type_longdouble, &ffi_type_complex_longdouble};

  callee = (void *)take_word();
  int error = take_word();
  ffi_type *result_type = by_x87_results[take_word()];
  ffi_type *types[INTEGER_REGISTERS + 1];
  void *arguments[INTEGER_REGISTERS + 1];
  uint64_t integers[INTEGER_REGISTERS];
  for (int index = 0; index < INTEGER_REGISTERS; index++) {
    integers[index] = take_word();
    types[index] = &ffi_type_uint64;
    arguments[index] = &integers[index];
  }
  memcpy(vectors, take_bytes().start, sizeof vectors);
  /* With the integer registers taken, a structure of integers goes to the stack as it is. */
  struct bytes stack = take_bytes();
  ffi_type stack_type = {stack.length, 8, FFI_TYPE_STRUCT, two_words};
  types[INTEGER_REGISTERS] = &stack_type;
  arguments[INTEGER_REGISTERS] = stack.start;
  ffi_cif signature;
  if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, INTEGER_REGISTERS + (stack.length > 0), result_type,
                   types) != FFI_OK)
    abort();

  take_memory();
  _Alignas(16) char result[32] = {0};
  has_forked = false;
  enum ending ending = call(&signature, result, arguments, &error);
  is_calling = false;
  if (getpid() != server)
    _exit(0);
  fflush(NULL);

  put_word(ending);
  if (ending == RETURNED) {
    put_word(error);
    put_word(has_forked);
    put_bytes(result, sizeof result);
    put_bytes(vectors, sizeof vectors);
    put_changes();
  } else {
    put_word(signal_or_status);
    put_word(fault_address);
  }
  put_released_blocks();
  unmap_memory();
}
