/* dlopen and its kin. The C library's parts and the libraries of --plugin have bitcode; any other
 * library is the host's, and its functions are called natively. */
#include "libc/engine.h"
#include "plugin_image.h"
#include "verdict.h"
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The engine calls these natively, by the rest of their names. */
void *__klee_native_dlopen(const char *path, int flags);
void *__klee_native_dlsym(void *handle, const char *name);
char *__klee_native_dlerror(void);
/* Whether the host's libc defines the name, which must be concrete, or on request its libm. */
int __klee_host_has_symbol(const char *name, int may_be_math);
long __klee_fix_path(long value);
void *__klee_calloc(size_t count, size_t size);
/* Runs the functions that a plug-in has registered for exit. */
void __klee_run_handlers_of(void *shared_object);

#define LINKED_LIBRARIES "the libraries that the program is linked with"

struct library {
  const struct klee_companion *plugin;
  /* The host's handle. With neither this nor a plug-in it is a part of the C library. */
  void *native;
  const char *part;
  int uses;
  /* A library that lasts stays loaded whatever closes it. */
  bool is_global, lasts;
  /* The first values of a plug-in's variables. */
  const char *saved;
  struct library *next;
};

static struct library program = {.uses = 1}, *libraries;
static _Thread_local char message[512];
static _Thread_local bool has_message;

static void *fail(const char *subject, const char *problem, const char *detail) {
  const char *parts[] = {subject, problem, detail};
  char *end = message;
  for (int part = 0; part < 3; part++)
    for (const char *letter = parts[part]; *letter && end < message + sizeof message - 1;)
      *end++ = *letter++;
  *end = 0;
  has_message = true;
  return NULL;
}

char *dlerror(void) {
  bool had_message = has_message;
  has_message = false;
  return had_message ? message : NULL;
}

/* A concrete copy. Fixing a symbolic name is counted. */
static const char *fixed(const char *name) {
  size_t length = __klee_fix_path(strlen(name));
  char *copy = __klee_calloc(length + 1, 1);
  for (size_t index = 0; index < length; index++)
    copy[index] = __klee_fix_path(name[index]);
  return copy;
}

static const char *part_of_c_library(const char *path) {
  static const char *const parts[] = {"libc.so.6",  "libm.so.6",  "libpthread.so.0",
                                      "libdl.so.2", "librt.so.1", "libutil.so.1"};
  for (size_t index = 0; index < sizeof parts / sizeof *parts; index++)
    if (is_named(path, parts[index]))
      return parts[index];
  return NULL;
}

static bool is_loaded(const struct library *library) { return library->uses || library->lasts; }

static void load(struct library *library) {
  library->saved = library->saved ?: __klee_save_image(library->plugin->image);
  __klee_map_image(library->plugin->image);
  library->plugin->construct();
}

static void destruct(struct library *library) {
  library->plugin->destruct();
  __klee_run_handlers_of(library->plugin->image);
}

/* At exit, plug-ins are destructed after the program, and stay mapped. */
__attribute__((destructor(101))) void __klee_destruct_plugins(void) {
  for (struct library *library = libraries; library; library = library->next)
    if (library->plugin && is_loaded(library)) {
      library->lasts = true;
      destruct(library);
    }
}

void *dlopen(const char *path, int flags) {
  if (!(flags & (RTLD_LAZY | RTLD_NOW)))
    return fail(path ?: "", path ? ": " : "", "invalid mode for dlopen(): Invalid argument");
  if (!path || !*path)
    return &program;
  path = fixed(path);
  struct library wanted = {.plugin = find_companion(__klee_plugins, path), .next = libraries};
  wanted.part = wanted.plugin ? NULL : part_of_c_library(path);
  if (!wanted.plugin && !wanted.part) {
    /* The engine finds a native function with dlsym, which would clear the reason for a failure. */
#ifdef __x86_64__
    __klee_native_dlerror();
#endif
    wanted.native = __klee_native_dlopen(path, flags);
    if (!wanted.native) {
      const char *reason = __klee_native_dlerror();
      return reason ? fail(reason, "", "") : NULL;
    }
  }
  struct library *library = libraries;
  while (library && (library->plugin != wanted.plugin || library->native != wanted.native ||
                     library->part != wanted.part))
    library = library->next;
  if (wanted.plugin && flags & RTLD_NOLOAD && !(library && is_loaded(library)))
    return NULL;
  if (!library)
    libraries = library = memcpy(__klee_calloc(1, sizeof wanted), &wanted, sizeof wanted);
  library->is_global |= (flags & RTLD_GLOBAL) != 0;
  bool is_new = !is_loaded(library);
  library->uses++;
  library->lasts |= (flags & RTLD_NODELETE) != 0;
  if (is_new && library->plugin)
    load(library);
  return library;
}

int dlclose(void *handle) {
  struct library *library = handle;
  if (library == &program || library->lasts)
    return 0;
  if (library->uses == 0)
    return fail("shared object not open", "", ""), -1;
  if (--library->uses == 0 && library->plugin) {
    destruct(library);
    __klee_unmap_image(library->plugin->image, library->saved);
    library->is_global = false;
  }
  return 0;
}

static void *look_up(const struct klee_symbol *symbols, const char *name) {
  for (; symbols && symbols->name; symbols++)
    if (strcmp(symbols->name, name) == 0)
      return symbols->address;
  return NULL;
}

static void *in_part(const char *part, const char *name) {
  if (!__klee_host_has_symbol(name, strcmp(part, "libm.so.6") == 0))
    return NULL;
  return look_up(__klee_library_symbols, name) ?: __klee_native_dlsym(RTLD_DEFAULT, name);
}

/* The program and its plug-ins are taken to be linked with libm. */
static void *in_c_library(const char *name) {
  void *address = in_part("libc.so.6", name);
  if (!address && (address = in_part("libm.so.6", name)))
    __klee_hold_fixed(LINKED_LIBRARIES);
  return address;
}

static void *in_library(const struct library *library, const char *name) {
  if (library->native)
    return __klee_native_dlsym(library->native, name);
  if (library->part)
    return in_part(library->part, name);
  return look_up(library->plugin->symbols, name) ?: in_c_library(name);
}

/* Searches the libraries that were opened with RTLD_GLOBAL, the oldest first. The program then
 * depends on the one that has the name. */
static void *in_global_libraries(struct library *library, const char *name) {
  if (!library)
    return NULL;
  void *address = in_global_libraries(library->next, name);
  if (!address && library->is_global && is_loaded(library) && (address = in_library(library, name)))
    library->lasts = true;
  return address;
}

static void *in_program(const char *name) {
  void *address = look_up(__klee_own_symbols, name);
  if (address)
    __klee_hold_fixed("the program's symbols, as -rdynamic exports them");
  return address;
}

/* With RTLD_NEXT the program finds a global plug-in, but a plug-in finds none, not even itself.
 * The caller is not known here, and is most often a plug-in that wraps a function. */
static bool depends_on_caller(const char *name) {
  for (const struct library *library = libraries; library; library = library->next)
    if (library->plugin && library->is_global && is_loaded(library) &&
        look_up(library->plugin->symbols, name))
      return !in_c_library(name);
  return false;
}

void *dlsym(void *handle, const char *name) {
  name = fixed(name);
  void *address;
  if (handle == RTLD_NEXT && depends_on_caller(name)) {
    __klee_unmodelled("RTLD_NEXT for a name that only a plug-in defines");
    address = NULL;
  } else if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || handle == &program) {
    address = (handle == RTLD_NEXT ? NULL : in_program(name))
                  ?: in_c_library(name) ?: in_global_libraries(libraries, name);
    if (!address)
      __klee_hold_fixed(LINKED_LIBRARIES);
  } else {
    const struct library *library = handle;
    if (library->plugin && !is_loaded(library))
      __klee_unmodelled("dlsym on a handle that has been closed, which is undefined");
    address = in_library(library, name);
  }
  return address ?: fail("undefined symbol: ", name, "");
}

void *dlvsym(void *handle, const char *name, const char *version) {
  (void)version;
  __klee_unmodelled("the versions of symbols");
  return dlsym(handle, name);
}
