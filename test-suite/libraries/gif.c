#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "gif_lib.h"

struct Source {
  const uint8_t *data;
  size_t size;
};

static int read_bytes(GifFileType *file, GifByteType *to, int wanted) {
  struct Source *source = file->UserData;
  size_t count = (size_t)wanted < source->size ? (size_t)wanted : source->size;
  memcpy(to, source->data, count);
  source->data += count;
  source->size -= count;
  return count;
}

static int read_image(GifFileType *file) {
  static GifPixelType line[1 << 16];
  if (DGifGetImageDesc(file) == GIF_ERROR) return 0;
  for (int row = 0; row < file->Image.Height && row < 16; row++)
    if (DGifGetLine(file, line, file->Image.Width) == GIF_ERROR) return 0;
  return file->Image.Height <= 16;
}

static int read_extension(GifFileType *file) {
  int code;
  GifByteType *block;
  GraphicsControlBlock control;
  if (DGifGetExtension(file, &code, &block) == GIF_ERROR) return 0;
  if (block && code == GRAPHICS_EXT_FUNC_CODE) DGifExtensionToGCB(block[0], block + 1, &control);
  while (block)
    if (DGifGetExtensionNext(file, &block) == GIF_ERROR) return 0;
  return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct Source source = {data, size};
  int error;
  GifRecordType type;
  GifFileType *file = DGifOpen(&source, read_bytes, &error);
  if (!file) return 0;
  while (DGifGetRecordType(file, &type) == GIF_OK && type != TERMINATE_RECORD_TYPE)
    if (!(type == IMAGE_DESC_RECORD_TYPE ? read_image(file) : read_extension(file))) break;
  DGifCloseFile(file, &error);
  return 0;
}
