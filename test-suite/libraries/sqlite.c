#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "sqlite3.h"

static int give_up(void *unused) { return 1; }

static sqlite3 *database;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  sqlite3_open(":memory:", &database);
  sqlite3_exec(database, "create table t(a, b)", NULL, NULL, NULL);
  sqlite3_progress_handler(database, 1000, give_up, NULL);
  return 0;
}

/* Only compiles the statement, so that no input changes what a later one does. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sqlite3_stmt *statement = NULL;
  char *text = calloc(size + 1, 1);
  memcpy(text, data, size);
  sqlite3_prepare_v2(database, text, -1, &statement, NULL);
  sqlite3_finalize(statement);
  free(text);
  return 0;
}

/* No file is ever opened, so the operating system is left out. */
static int refuse(void) { return SQLITE_ERROR; }
static int no_randomness(sqlite3_vfs *system, int size, char *bytes) { return memset(bytes, 0, size), size; }

int sqlite3_os_init(void) {
  static sqlite3_vfs system = {
      .iVersion = 1, .mxPathname = 64, .zName = "none", .xOpen = (void *)refuse,
      .xFullPathname = (void *)refuse, .xRandomness = no_randomness, .xCurrentTime = (void *)refuse};
  return sqlite3_vfs_register(&system, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }
