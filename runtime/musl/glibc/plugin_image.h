/* What dlopen and dlclose do to the memory of a plug-in. */
#ifndef KLEE_MUSL_PLUGIN_IMAGE_H
#define KLEE_MUSL_PLUGIN_IMAGE_H

#include "libc/companions.h"

/* Gives a copy of the variables, which the plug-in has yet to change. */
char *__klee_save_image(const struct klee_image *image);
void __klee_map_image(struct klee_image *image);
/* `saved` is what __klee_save_image gave. */
void __klee_unmap_image(struct klee_image *image, const char *saved);

#endif
