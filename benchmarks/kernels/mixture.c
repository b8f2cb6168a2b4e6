/* The log-likelihood of points under a mixture of Gaussians with full covariances, up to a
 * constant. The inputs are each component's log-weight, its mean, and the lower triangular factor
 * of its precision, packed by rows. */
#include "kernel.h"

#include <math.h>

typedef struct {
  int count, dimension, components;
  double *points, *log_weights, *means, *factors;
} Mixture;

static int triangle(int n) { return n * (n + 1) / 2; }

static double log_sum_exp(int n, const double *terms) {
  double largest = terms[0], sum = 0;
  for (int k = 1; k < n; k++)
    if (terms[k] > largest)
      largest = terms[k];
  for (int k = 0; k < n; k++)
    sum += exp(terms[k] - largest);
  return largest + log(sum);
}

/* Each component's log-density at its mean, its weight included. */
static void find_peaks(const Mixture *m, double *peaks) {
  int d = m->dimension;
  for (int k = 0; k < m->components; k++) {
    peaks[k] = m->log_weights[k];
    for (int i = 0; i < d; i++)
      peaks[k] += log(m->factors[k * triangle(d) + triangle(i) + i]);
  }
}

/* Returns the squared Mahalanobis distance of the point from component k. */
static double whiten(const Mixture *m, int k, const double *point, double *centred, double *white) {
  int d = m->dimension;
  const double *factor = m->factors + k * triangle(d);
  for (int i = 0; i < d; i++)
    centred[i] = point[i] - m->means[k * d + i];
  double distance = 0;
  for (int i = 0; i < d; i++) {
    double sum = 0;
    for (int j = 0; j <= i; j++)
      sum += factor[triangle(i) + j] * centred[j];
    white[i] = sum;
    distance += sum * sum;
  }
  return distance;
}

double objective(void *problem) {
  const Mixture *m = problem;
  int d = m->dimension, components = m->components;
  double peaks[components], terms[components], centred[d], white[d];
  find_peaks(m, peaks);
  double likelihood = -m->count * log_sum_exp(components, m->log_weights);
  for (int p = 0; p < m->count; p++) {
    for (int k = 0; k < components; k++)
      terms[k] = peaks[k] - whiten(m, k, m->points + p * d, centred, white) / 2;
    likelihood += log_sum_exp(components, terms);
  }
  return likelihood;
}

/* The hand-written adjoint. It finishes with each point at once, and so needs no tape. */

static void whiten_adjoint(int d, double share, const double *factor, const double *centred,
                           const double *white, double *restrict d_mean,
                           double *restrict d_factor) {
  for (int i = 0; i < d; i++) {
    double pull = share * white[i];
    for (int j = 0; j <= i; j++) {
      d_factor[triangle(i) + j] -= pull * centred[j];
      d_mean[j] += pull * factor[triangle(i) + j];
    }
  }
}

static double adjoint(void *problem, double *const *gradients) {
  const Mixture *m = problem;
  int d = m->dimension, components = m->components;
  double *d_log_weights = gradients[0], *d_means = gradients[1], *d_factors = gradients[2];
  double peaks[components], d_peaks[components], terms[components];
  double centred[components][d], white[components][d];
  find_peaks(m, peaks);
  for (int k = 0; k < components; k++)
    d_peaks[k] = 0;

  double normaliser = log_sum_exp(components, m->log_weights);
  double likelihood = -m->count * normaliser;
  for (int p = 0; p < m->count; p++) {
    for (int k = 0; k < components; k++)
      terms[k] = peaks[k] - whiten(m, k, m->points + p * d, centred[k], white[k]) / 2;
    double total = log_sum_exp(components, terms);
    likelihood += total;
    for (int k = 0; k < components; k++) {
      double share = exp(terms[k] - total);
      d_peaks[k] += share;
      whiten_adjoint(d, share, m->factors + k * triangle(d), centred[k], white[k], d_means + k * d,
                     d_factors + k * triangle(d));
    }
  }

  for (int k = 0; k < components; k++) {
    d_log_weights[k] += d_peaks[k] - m->count * exp(m->log_weights[k] - normaliser);
    for (int i = 0; i < d; i++) {
      int diagonal = k * triangle(d) + triangle(i) + i;
      d_factors[diagonal] += d_peaks[k] / m->factors[diagonal];
    }
  }
  return likelihood;
}

static double *random_array(size_t count, double low, double high) {
  double *values = allocate(count, sizeof(double));
  for (size_t i = 0; i < count; i++)
    values[i] = uniform(low, high);
  return values;
}

void *set_up(void) {
  Mixture *m = allocate(1, sizeof *m);
  int d = m->dimension = hidden(16), components = m->components = hidden(20);
  m->count = hidden(7000);
  m->points = random_array(m->count * d, -2, 2);
  m->log_weights = random_array(components, -1, 1);
  m->means = random_array(components * d, -1, 1);
  m->factors = random_array(components * triangle(d), -0.2, 0.2);
  for (int k = 0; k < components; k++)
    for (int i = 0; i < d; i++)
      m->factors[k * triangle(d) + triangle(i) + i] += 1;
  declare_input(m->log_weights, components);
  declare_input(m->means, components * d);
  declare_input(m->factors, components * triangle(d));
  declare_hand_adjoint(adjoint);
  return m;
}
