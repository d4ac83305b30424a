/* Answers the engine's requests, one at a time. */
#include "host.h"
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static void answer_symbol(void) {
  void *address = dlsym(RTLD_DEFAULT, take_bytes().start);
  Dl_info place;
  const char *file = address && dladdr(address, &place) ? basename(place.dli_fname) : "";
  put_word((uintptr_t)address);
  put_word(!strcmp(file, "libc.so.6") || !strcmp(file, "libm.so.6") ||
           !strcmp(file, "linux-vdso.so.1"));
}

static void answer_extent(void) {
  struct extent extent = find_extent(take_word());
  put_word(extent.kind);
  put_word(extent.start);
  put_word(extent.size);
}

static void answer_read(void) {
  const void *start = (void *)take_word();
  put_bytes(start, take_word());
}

void serve(int engine, int supervisor) {
  prepare_for_calls();
  while (receive_request(engine)) {
    begin_reply(ANSWERED);
    switch ((enum request)take_word()) {
    case FIND_SYMBOL:
      answer_symbol();
      break;
    case FIND_EXTENT:
      answer_extent();
      break;
    case READ:
      answer_read();
      break;
    case CALL:
      answer_call();
      break;
    case RUN:
      answer_run();
      break;
    case CONFINE:
      put_word(confine(take_bytes(), supervisor));
      break;
    }
    send_reply(engine);
  }
  _exit(0);
}
