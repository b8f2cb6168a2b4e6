#include "picture.h"

#include <cairo/cairo-svg.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { PANEL = 280, GAP = 20, AXIS = 50, TOP = 40, BOTTOM = 50 };
enum { WIDTH = 3 * PANEL + 4 * GAP + AXIS, HEIGHT = TOP + PANEL + BOTTOM };

/* `anchor` is the part of the text that lies to the left of x. */
static void label(cairo_t *pen, double x, double y, double anchor, const char *text) {
  cairo_text_extents_t extents;
  cairo_text_extents(pen, text, &extents);
  cairo_set_source_rgb(pen, 0.15, 0.15, 0.15);
  cairo_move_to(pen, x - anchor * extents.x_advance, y);
  cairo_show_text(pen, text);
}

static void frame(cairo_t *pen, const char *title) {
  label(pen, PANEL / 2.0, -12, 0.5, title);
  cairo_set_line_width(pen, 1);
  cairo_rectangle(pen, 0, 0, PANEL, PANEL);
  cairo_stroke(pen);
}

/* Blue at -1, white at 0 and red at 1. */
static uint32_t colour(double value) {
  static const double RED[3] = {170, 20, 40}, BLUE[3] = {20, 80, 160};
  const double *full = value > 0 ? RED : BLUE;
  uint32_t pixel = 0;
  for (int c = 0; c < 3; ++c)
    pixel = pixel << 8 | (uint32_t)(255 + (full[c] - 255) * fmin(fabs(value), 1));
  return pixel;
}

static void draw_model(cairo_t *pen, const struct picture *p, const double *model) {
  cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, p->size, p->size);
  uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(image);
  for (int cell = 0; pixels && cell < p->size * p->size; ++cell)
    pixels[cell] = colour(model[cell] / p->range);
  cairo_surface_mark_dirty(image);
  cairo_save(pen);
  cairo_scale(pen, (double)PANEL / p->size, (double)PANEL / p->size);
  cairo_set_source_surface(pen, image, 0, 0);
  cairo_paint(pen);
  cairo_restore(pen);
  cairo_surface_destroy(image);
}

static void draw_history(cairo_t *pen, const struct picture *p) {
  double least = 0.5, most = 1;
  for (int i = 0; i < p->evaluations; ++i) {
    least = fmin(least, fmax(p->history[i], 1e-16));
    most = fmax(most, p->history[i]);
  }
  const double low = floor(log10(least)), high = ceil(log10(most)), decade = PANEL / (high - low);
  char text[32];
  cairo_set_line_width(pen, 1);
  for (int power = (int)low; power <= high; ++power) {
    snprintf(text, sizeof text, "%g", pow(10, power));
    label(pen, -6, (high - power) * decade + 5, 1, text);
    cairo_set_source_rgb(pen, 0.85, 0.85, 0.85);
    cairo_move_to(pen, 0, (high - power) * decade);
    cairo_rel_line_to(pen, PANEL, 0);
    cairo_stroke(pen);
  }
  snprintf(text, sizeof text, "%d", p->evaluations);
  label(pen, 0, PANEL + 18, 0.5, "1");
  label(pen, PANEL, PANEL + 18, 0.5, text);
  label(pen, PANEL / 2.0, PANEL + 32, 0.5, "gradients");

  cairo_new_path(pen);
  for (int i = 0; i < p->evaluations; ++i)
    cairo_line_to(pen, PANEL * i / fmax(p->evaluations - 1, 1),
                  (high - log10(fmax(p->history[i], least))) * decade);
  cairo_set_source_rgb(pen, 0.08, 0.31, 0.63);
  cairo_set_line_width(pen, 2);
  cairo_stroke(pen);
}

static void draw(cairo_t *pen, const struct picture *p) {
  cairo_set_source_rgb(pen, 1, 1, 1);
  cairo_paint(pen);
  cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen, 14);

  char legend[80];
  snprintf(legend, sizeof legend, "red: %g m/s faster than the background; blue: as much slower",
           p->range);
  cairo_translate(pen, GAP, TOP);
  label(pen, PANEL + GAP / 2.0, PANEL + 32, 0.5, legend);
  draw_model(pen, p, p->truth);
  frame(pen, "True rock");
  cairo_translate(pen, PANEL + GAP, 0);
  draw_model(pen, p, p->recovered);
  frame(pen, "Recovered from the waves");
  cairo_translate(pen, PANEL + GAP + AXIS, 0);
  draw_history(pen, p);
  frame(pen, "Misfit, relative to the start");
}

bool draw_picture(const struct picture *p, const char *path) {
  const char *extension = strrchr(path, '.');
  const bool svg = extension && strcmp(extension, ".svg") == 0;
  cairo_surface_t *surface = svg ? cairo_svg_surface_create(path, WIDTH, HEIGHT)
                                 : cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
  cairo_t *pen = cairo_create(surface);
  draw(pen, p);
  cairo_status_t status = cairo_status(pen);
  cairo_destroy(pen);
  if (!status && !svg)
    status = cairo_surface_write_to_png(surface, path);
  cairo_surface_finish(surface);
  if (!status)
    status = cairo_surface_status(surface);
  cairo_surface_destroy(surface);
  if (status)
    fprintf(stderr, "cannot draw %s: %s\n", path, cairo_status_to_string(status));
  return !status;
}
