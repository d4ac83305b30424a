#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "libexif/exif-data.h"

static void show_entry(ExifEntry *entry, void *unused) {
  char text[256];
  exif_entry_get_value(entry, text, sizeof text);
}

static void show_content(ExifContent *content, void *unused) {
  exif_content_foreach_entry(content, show_entry, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ExifData *exif = exif_data_new_from_data(data, size);
  if (!exif) return 0;
  exif_data_foreach_content(exif, show_content, NULL);
  exif_data_unref(exif);
  return 0;
}
