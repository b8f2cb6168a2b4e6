#ifndef PICTURE_H
#define PICTURE_H

#include <stdbool.h>

/* Writes a square field as a PNG: red where it is negative, white at zero, blue where positive. */
bool write_picture(const char *path, const double *field, int size);

#endif
