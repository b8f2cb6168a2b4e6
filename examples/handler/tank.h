/* A library with handles, of which a program has no source. A tank is a row of levels. */
#ifndef TANK_H
#define TANK_H

typedef struct tank *Tank;

Tank tank_create(int cells);
void tank_destroy(Tank);
int tank_cells(Tank);
double *tank_levels(Tank);

/* Adds `amount` to one cell. */
void tank_pour(Tank, int cell, double amount);
/* Moves half of each level to the next cell. */
void tank_drift(double *levels, int cells);
/* Replaces each level h by the root of r + r³ = h. */
void tank_settle(Tank);
void tank_stir(Tank);

#endif
