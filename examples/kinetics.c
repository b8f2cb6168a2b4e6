/* SUNDIALS's CVODES integrates a stiff reaction and its adjoint, with all callbacks from ebb.
 *
 * The program has only the rates of change. ebb supplies the Jacobian, the adjoint equation with
 * its own Jacobian, and the integrand of the gradient by the rate constants.
 *
 *   ebb cc -O2 examples/kinetics.c -lsundials_cvodes -lm -o kinetics */
#include <cvodes/cvodes.h>
#include <ebb/ebb.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

enum { SPECIES = 3, RATES = 3 };
static const double END = 40, TOLERANCE = 1e-10;

#define CHECK(call) ((call) < 0 ? exit(fprintf(stderr, "%s has failed\n", #call) > 0) : (void)0)

struct reaction {
  double logarithms[RATES]; /* of the rate constants */
  const double *y;
  double change[SPECIES];
};

/* Robertson's reaction. */
static double react(void *context) {
  struct reaction *r = context;
  const double *y = r->y, *k = r->logarithms;
  r->change[0] = exp(k[1]) * y[1] * y[2] - exp(k[0]) * y[0];
  r->change[2] = exp(k[2]) * y[1] * y[1];
  r->change[1] = -r->change[0] - r->change[2];
  return 0;
}

static int right_side(double t, N_Vector y, N_Vector change, void *context) {
  struct reaction *r = context;
  r->y = NV_DATA_S(y);
  react(r);
  for (int i = 0; i < SPECIES; ++i)
    NV_Ith_S(change, i) = r->change[i];
  return 0;
}

/* ebb's matrix has its rows one after the other, and SUNDIALS's its columns. */
static void fill_with_transpose(struct reaction *r, N_Vector y, SUNMatrix matrix) {
  r->y = NV_DATA_S(y);
  const ebb_var vars[] = {ebb_wrt(r->y, NULL, SPECIES), ebb_output(r->change, NULL, SPECIES)};
  ebb_jacobian(react, r, vars, 2, SM_DATA_D(matrix));
}

static int jacobian(double t, N_Vector y, N_Vector change, SUNMatrix j, void *context, N_Vector a,
                    N_Vector b, N_Vector c) {
  fill_with_transpose(context, y, j);
  for (int row = 0; row < SPECIES; ++row)
    for (int column = 0; column < row; ++column) {
      double entry = SM_ELEMENT_D(j, row, column);
      SM_ELEMENT_D(j, row, column) = SM_ELEMENT_D(j, column, row);
      SM_ELEMENT_D(j, column, row) = entry;
    }
  return 0;
}

static int adjoint_jacobian(double t, N_Vector y, N_Vector adjoint, N_Vector change, SUNMatrix j,
                            void *context, N_Vector a, N_Vector b, N_Vector c) {
  fill_with_transpose(context, y, j);
  for (int i = 0; i < SPECIES * SPECIES; ++i)
    SM_DATA_D(j)[i] *= -1;
  return 0;
}

/* Sets `result` to minus the adjoint times the derivative of the change by some inputs. */
static int pull_back(struct reaction *r, N_Vector y, N_Vector adjoint, const double *inputs,
                     N_Vector result) {
  r->y = NV_DATA_S(y);
  N_VConst(0, result);
  const ebb_var vars[] = {ebb_wrt(inputs, NV_DATA_S(result), NV_LENGTH_S(result)),
                          ebb_output(r->change, NV_DATA_S(adjoint), SPECIES)};
  ebb_gradient(react, r, vars, 2);
  N_VScale(-1, result, result);
  return 0;
}

static int adjoint_side(double t, N_Vector y, N_Vector adjoint, N_Vector change, void *context) {
  return pull_back(context, y, adjoint, NV_DATA_S(y), change);
}

static int integrand(double t, N_Vector y, N_Vector adjoint, N_Vector change, void *context) {
  struct reaction *r = context;
  return pull_back(r, y, adjoint, r->logarithms, change);
}

static N_Vector unit_vector(int index, SUNContext sundials) {
  N_Vector v = N_VNew_Serial(SPECIES, sundials);
  N_VConst(0, v);
  NV_Ith_S(v, index) = 1;
  return v;
}

static void integrate_back(void *cvodes, struct reaction *r, N_Vector gradient,
                           SUNContext sundials) {
  N_Vector adjoint = unit_vector(SPECIES - 1, sundials);
  SUNMatrix matrix = SUNDenseMatrix(SPECIES, SPECIES, sundials);
  SUNLinearSolver solver = SUNLinSol_Dense(adjoint, matrix, sundials);
  int back;
  double t;
  N_VConst(0, gradient);
  CHECK(CVodeCreateB(cvodes, CV_BDF, &back));
  CHECK(CVodeInitB(cvodes, back, adjoint_side, END, adjoint));
  CHECK(CVodeSStolerancesB(cvodes, back, TOLERANCE, TOLERANCE));
  CHECK(CVodeSetUserDataB(cvodes, back, r));
  CHECK(CVodeSetMaxNumStepsB(cvodes, back, -1));
  CHECK(CVodeSetLinearSolverB(cvodes, back, solver, matrix));
  CHECK(CVodeSetJacFnB(cvodes, back, adjoint_jacobian));
  CHECK(CVodeQuadInitB(cvodes, back, integrand, gradient));
  CHECK(CVodeB(cvodes, 0, CV_NORMAL));
  CHECK(CVodeGetQuadB(cvodes, back, &t, gradient));
  SUNLinSolFree(solver), SUNMatDestroy(matrix), N_VDestroy(adjoint);
}

/* The amount of the last species at the end. `gradient` may be null. */
static double yield(struct reaction *r, N_Vector gradient, SUNContext sundials) {
  N_Vector y = unit_vector(0, sundials);
  SUNMatrix matrix = SUNDenseMatrix(SPECIES, SPECIES, sundials);
  SUNLinearSolver solver = SUNLinSol_Dense(y, matrix, sundials);
  void *cvodes = CVodeCreate(CV_BDF, sundials);
  int checkpoints;
  double t;
  CHECK(CVodeInit(cvodes, right_side, 0, y));
  CHECK(CVodeSStolerances(cvodes, TOLERANCE, 1e-4 * TOLERANCE));
  CHECK(CVodeSetUserData(cvodes, r));
  CHECK(CVodeSetMaxNumSteps(cvodes, -1));
  CHECK(CVodeSetLinearSolver(cvodes, solver, matrix));
  CHECK(CVodeSetJacFn(cvodes, jacobian));
  CHECK(CVodeAdjInit(cvodes, 200, CV_HERMITE));
  CHECK(CVodeF(cvodes, END, y, &t, CV_NORMAL, &checkpoints));
  double amount = NV_Ith_S(y, SPECIES - 1);
  if (gradient)
    integrate_back(cvodes, r, gradient, sundials);
  CVodeFree(&cvodes), SUNLinSolFree(solver), SUNMatDestroy(matrix), N_VDestroy(y);
  return amount;
}

int main(void) {
  SUNContext sundials;
  CHECK(SUNContext_Create(NULL, &sundials));
  struct reaction reaction = {.logarithms = {log(0.04), log(1e4), log(3e7)}};
  N_Vector gradient = N_VNew_Serial(RATES, sundials);
  printf("The yield is %.6f.\n", yield(&reaction, gradient, sundials));
  int wrong = 0;
  for (int i = 0; i < RATES; ++i) {
    const double step = 1e-3, slope = NV_Ith_S(gradient, i);
    struct reaction above = reaction, below = reaction;
    above.logarithms[i] += step, below.logarithms[i] -= step;
    double difference =
        (yield(&above, NULL, sundials) - yield(&below, NULL, sundials)) / (2 * step);
    printf("Its slope by rate %d is %9.6f, and differences give %9.6f.\n", i, slope, difference);
    wrong |= !(fabs(slope - difference) < 1e-5 * fabs(slope));
  }
  N_VDestroy(gradient), SUNContext_Free(&sundials);
  return wrong;
}
