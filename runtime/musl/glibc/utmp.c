/* The file of logins, which musl pretends is empty. */
#include "libc/engine.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utmpx.h>

static char *chosen_path;
static int descriptor = -1;

void endutxent(void) {
  if (descriptor >= 0)
    close(descriptor);
  descriptor = -1;
}

void setutxent(void) {
  endutxent();
  descriptor = open(chosen_path ? chosen_path : UTMPX_FILE, O_RDONLY | O_CLOEXEC);
}

int utmpxname(const char *path) {
  endutxent();
  free(chosen_path);
  chosen_path = strdup(path);
  return chosen_path ? 0 : -1;
}

struct utmpx *getutxent(void) {
  static struct utmpx entry;
  if (descriptor < 0)
    setutxent();
  return descriptor >= 0 && read(descriptor, &entry, sizeof entry) == sizeof entry ? &entry : NULL;
}

static bool is_process(short type) { return type >= INIT_PROCESS && type <= DEAD_PROCESS; }

struct utmpx *getutxid(const struct utmpx *wanted) {
  for (struct utmpx *entry; (entry = getutxent());)
    if (is_process(wanted->ut_type) ? is_process(entry->ut_type) &&
                                          !strncmp(entry->ut_id, wanted->ut_id, sizeof entry->ut_id)
                                    : entry->ut_type == wanted->ut_type)
      return entry;
  return NULL;
}

struct utmpx *getutxline(const struct utmpx *wanted) {
  for (struct utmpx *entry; (entry = getutxent());)
    if ((entry->ut_type == LOGIN_PROCESS || entry->ut_type == USER_PROCESS) &&
        !strncmp(entry->ut_line, wanted->ut_line, sizeof entry->ut_line))
      return entry;
  return NULL;
}

struct utmpx *pututxline(const struct utmpx *) { __klee_unsupported("recording a login"); }
void updwtmpx(const char *, const struct utmpx *) { __klee_unsupported("recording a login"); }

/* struct utmp has the same layout. */
ALIAS(endutent, endutxent);
ALIAS(setutent, setutxent);
ALIAS(utmpname, utmpxname);
ALIAS(getutent, getutxent);
ALIAS(getutid, getutxid);
ALIAS(getutline, getutxline);
ALIAS(pututline, pututxline);
ALIAS(updwtmp, updwtmpx);
