/* Decode N symbolic bytes as a PNG image with libpng, which checks the signature and each chunk's CRC. */
#include <klee/klee.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1024, BYTES_PER_PIXEL = 8, LARGEST_CHUNK = 1 << 16 };

static unsigned char *in;
static size_t position;
static png_structp png;
static png_infop info;

static void release(void) {
  png_destroy_read_struct(&png, &info, NULL);
  free(in);
}

/* Most programs use longjmp here, which upstream KLEE does not run. */
static void on_error(png_structp reader, png_const_charp message) {
  release();
  exit(0);
}

static void on_warning(png_structp reader, png_const_charp message) {}

static void read_bytes(png_structp reader, png_bytep bytes, size_t count) {
  if (count > N - position)
    png_error(reader, "the file ends early");
  memcpy(bytes, in + position, count);
  position += count;
}

int main(void) {
  static png_byte row[LONGEST_SIDE * BYTES_PER_PIXEL];
  in = malloc(N);
  klee_make_symbolic(in, N, "in");
  position = 0;
  png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
  info = png_create_info_struct(png);
  png_set_user_limits(png, LONGEST_SIDE, LONGEST_SIDE);
  png_set_chunk_malloc_max(png, LARGEST_CHUNK);
  png_set_read_fn(png, NULL, read_bytes);
  png_read_info(png, info);
  for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
    for (png_uint_32 y = 0; y < png_get_image_height(png, info); y++)
      png_read_row(png, row, NULL);
  png_read_end(png, info);
  release();
  return 0;
}
