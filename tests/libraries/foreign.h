/* A library that is built without ebb. */
#ifndef EBB_TESTS_LIBRARIES_FOREIGN_H
#define EBB_TESTS_LIBRARIES_FOREIGN_H

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with each call of foreign_update_table. */
extern double foreign_table[4];
void foreign_update_table(int step);

/* A block that the library has allocated and filled. */
double *foreign_create(int n);
void foreign_destroy(double *values);

double foreign_power(double base, int order, float scale);
void foreign_square(double *in_place, const int *indices, int n, double *sum);
void foreign_product(const double *a, const double *b, double *product, int n);
double foreign_counter(double ignored);
void foreign_reset(void);
void foreign_look_up(int key, double *value);
void foreign_fill(double *values, int n);
struct foreign_view {
  int count, first, stride;
  double *values;
};
/* Each fills some elements only. */
void foreign_fill_view(const struct foreign_view *view);
void foreign_fill_strided(double *values, int count, int first, int stride);
__attribute__((pure)) int foreign_largest(const double *values, int n);
void plot_values(const double *values, int n);
int plot_count(void);
int H5open(void);
int nc_get_var_double(int file, int variable, double *values);

/* For a matrix of 2 by 2, stored by rows. */
void foreign_solve(void *context, const double *a, const double *b, double *x);
/* Has an absolute tolerance. */
void foreign_solve_roughly(void *context, const double *a, const double *b, double *x);
void foreign_solve_transposed(void *context, const double *a, const double *b, double *x);

#ifdef __cplusplus
}
#endif

#endif
