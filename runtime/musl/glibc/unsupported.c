/* Functions of glibc that nothing here stands in for, and that a native call would get wrong: they
 * turn traps on, see the host's files, or share a FILE or a heap block with the program.
 * Reaching one ends the path, and the run's summary names it. */
#include "libc/engine.h"

/* Being variadic, each suits a call with any arguments. */
#define UNSUPPORTED(name)                                                                          \
  void unsupported_##name(...) __asm__(#name);                                                     \
  void unsupported_##name(...) { __klee_unsupported(#name); }

UNSUPPORTED(feenableexcept)

#ifdef __i386__
UNSUPPORTED(fts64_open)
#endif
UNSUPPORTED(scandirat)
UNSUPPORTED(scandirat64)
UNSUPPORTED(getdirentries)
UNSUPPORTED(getdirentries64)
UNSUPPORTED(login)
UNSUPPORTED(logout)
UNSUPPORTED(logwtmp)
UNSUPPORTED(sethostid)
UNSUPPORTED(rcmd)
UNSUPPORTED(rexec)
UNSUPPORTED(getaddrinfo_a)
UNSUPPORTED(ether_hostton)
UNSUPPORTED(ether_line)
UNSUPPORTED(ether_ntohost)

UNSUPPORTED(argz_add)
UNSUPPORTED(argz_add_sep)
UNSUPPORTED(argz_append)
UNSUPPORTED(argz_create)
UNSUPPORTED(argz_create_sep)
UNSUPPORTED(envz_add)
UNSUPPORTED(backtrace_symbols)
UNSUPPORTED(re_match_2)
UNSUPPORTED(re_search_2)
UNSUPPORTED(obstack_printf)
UNSUPPORTED(obstack_vprintf)
UNSUPPORTED(register_printf_function)
UNSUPPORTED(register_printf_specifier)
UNSUPPORTED(fgetgrent_r)
UNSUPPORTED(fgetpwent_r)
UNSUPPORTED(fgetspent_r)
UNSUPPORTED(malloc_info)
UNSUPPORTED(posix_spawn_file_actions_addtcsetpgrp_np)
