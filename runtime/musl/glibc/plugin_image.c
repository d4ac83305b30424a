/* Maps and unmaps the code and the variables of a plug-in. */
#include "plugin_image.h"
#include "posix/engine.h"
#include <klee/klee.h>

/* The loader has each function of a plug-in start with this. */
void __klee_enter_plugin(const struct klee_image *image) {
  if (image->is_unmapped)
    klee_report_error(__FILE__, __LINE__, "memory error: call into a plug-in after dlclose",
                      "ptr.err");
}

char *__klee_save_image(const struct klee_image *image) {
  size_t total = 0;
  for (const struct klee_variable *it = image->variables; it->address; it++)
    total += it->is_constant ? 0 : it->size;
  char *saved = __klee_calloc(total, 1), *next = saved;
  for (const struct klee_variable *it = image->variables; it->address; it++)
    if (!it->is_constant)
      next = (char *)memcpy(next, it->address, it->size) + it->size;
  return saved;
}

void __klee_map_image(struct klee_image *image) {
  if (image->is_unmapped && image->thread_locals != NO_THREAD_LOCALS)
    __klee_unmodelled("fresh thread-local variables for a plug-in that is opened again");
  for (const struct klee_variable *it = image->variables; it->address; it++)
    __klee_protect(it->address, it->size, it->is_constant ? PAGE_READ_ONLY : PAGE_WRITABLE);
  image->is_unmapped = false;
}

/* The variables get their first values back, so they keep no block from being a leak. */
void __klee_unmap_image(struct klee_image *image, const char *saved) {
  if (image->thread_locals == THREAD_DESTRUCTORS)
    __klee_unmodelled("whether the destructors of its thread-local variables keep a plug-in open");
  for (const struct klee_variable *it = image->variables; it->address; it++) {
    if (!it->is_constant) {
      memcpy(it->address, saved, it->size);
      saved += it->size;
    }
    __klee_protect(it->address, it->size, PAGE_UNMAPPED);
  }
  image->is_unmapped = true;
}
