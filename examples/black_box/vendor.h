/* A library that comes without source. */
#ifndef EBB_EXAMPLES_BLACK_BOX_VENDOR_H
#define EBB_EXAMPLES_BLACK_BOX_VENDOR_H

/* The conductivity of an alloy with this fraction of copper, and its slope if that is not NULL. */
double vendor_conductivity(double fraction, double *slope);

/* Solves for n temperatures along a rod with cold ends, given n + 1 conductances. */
void vendor_solve(int n, const double *conductances, const double *heat, double *temperatures);

void vendor_log_message(const char *text, double value);

#endif
