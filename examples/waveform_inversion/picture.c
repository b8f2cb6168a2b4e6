#include "picture.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

bool write_picture(const char *path, const double *field, int size) {
  static const double RED[3] = {170, 20, 40}, BLUE[3] = {20, 80, 160};
  const size_t cells = (size_t)size * size;

  /* The colours saturate softly, so that a few large values do not wash out the rest. */
  double squares = 0;
  for (size_t i = 0; i < cells; ++i)
    squares += field[i] * field[i];
  const double scale = squares > 0 ? 4 * sqrt(squares / cells) : 1;

  png_byte(*pixels)[3] = malloc(cells * sizeof *pixels);
  for (size_t i = 0; i < cells; ++i) {
    const double *colour = field[i] < 0 ? RED : BLUE;
    for (int c = 0; c < 3; ++c)
      pixels[i][c] = (png_byte)(255 + (colour[c] - 255) * tanh(fabs(field[i]) / scale));
  }
  png_image image = {
      .version = PNG_IMAGE_VERSION, .width = size, .height = size, .format = PNG_FORMAT_RGB};
  bool written = png_image_write_to_file(&image, path, 0, pixels, 0, NULL);
  free(pixels);
  return written;
}
