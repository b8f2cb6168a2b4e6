/* Reals that come back as text must stop the request, and no other text may. */
#include "common.h"

#include <ebb/rules.h>
#include <netcdf.h>
#include <stdarg.h>
#include <string.h>

static void log_line(FILE *log, const char *format, ...) {
  char line[80];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  fputs(line, log);
}

static void write_input(void) {
  name_files();
  FILE *input = fopen(first_name, "w");
  for (int step = 0; step < 6; ++step)
    fputs("rate 1\n", input);
  fclose(input);
}

/* What is logged is spelt like the input, and depends on x. */
OBJECTIVE(input_between_logging, .setup = write_input) {
  FILE *input = fopen(first_name, "r"), *log = fopen(second_name, "w");
  double u = x[0], rate;
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    char line[32];
    log_line(log, "%.*s %.0f\n", 4, "rate of change", 1 + 0.01 * u);
    fprintf(log, "%2$.0Lf %1$d\n", step, 1 + 0.01L * u);
    if (step % 2)
      REQUIRE(fscanf(input, "rate %lf\n", &rate) == 1);
    else
      rate = atof(fgets(line, sizeof line, input) + 5);
    u += 0.1 * rate * sin(u * x[step]);
  }
  fclose(input);
  fclose(log);
  return u;
}

OBJECTIVE(constants_and_integers) {
  static volatile double setting = 0.25;
  char text[64];
  int count;
  double sum = 0;
  snprintf(text, sizeof text, "%d %g", 3, x[0]);
  REQUIRE(sscanf(text, "%d", &count) == 1);
  snprintf(text, sizeof text, "%g", 2 * setting);
  for (int i = 0; i < count; ++i) {
    char *copy = strdup(text);
    sum += strtod(copy, NULL) * x[i] * x[0];
    free(copy);
  }
  return sum;
}

OBJECTIVE(detached) {
  char text[32];
  snprintf(text, sizeof text, "%.0f", ebb_detach(1 + 0.1 * x[0]));
  return atof(text) * x[0] * x[1];
}

STOPPING_OBJECTIVE(printed_and_parsed) {
  char text[32];
  float value;
  sprintf(text, "a=%g", x[0]);
  REQUIRE(sscanf(text, "a=%f", &value) == 1);
  return value * x[1];
}

STOPPING_OBJECTIVE(copied_by_hand) {
  char text[32], copy[40];
  int length = snprintf(text, sizeof text, "%g", x[0] * x[2]);
  for (int i = 0; i <= length; ++i)
    ((volatile char *)copy)[i + 3] = text[i];
  return atof(copy + 3) * x[1];
}

STOPPING_OBJECTIVE(edited) {
  char text[32], scaled[40];
  snprintf(text, sizeof text, "%f", -x[0]);
  snprintf(scaled, sizeof scaled, "%.4se-1", text + 1);
  return strtod(scaled, NULL) * x[1];
}

STOPPING_OBJECTIVE(through_a_file) {
  FILE *file = tmpfile();
  double value;
  log_line(file, "%.17g\n", x[0]);
  rewind(file);
  REQUIRE(fscanf(file, "%lf", &value) == 1);
  return value * x[1];
}

STOPPING_OBJECTIVE(line_by_line) {
  FILE *file = tmpfile();
  char *line = NULL, word[32];
  size_t room = 0;
  fprintf(file, "speed %e\n", x[0]);
  rewind(file);
  REQUIRE(getline(&line, &room, file) > 0 && sscanf(line, "%*s %s", word) == 1);
  return atof(word) * x[1];
}

STOPPING_OBJECTIVE(equal_to_a_constant) {
  static char fallback[] = "1";
  char text[32];
  snprintf(text, sizeof text, "%.0f", 1 + 0.01 * x[0]);
  double first = strtod(text, NULL);
  return first * x[1] + strtod(fallback, NULL) * x[2];
}

STOPPING_OBJECTIVE(parsed_in_a_later_step) {
  char text[32] = "1";
  double u = x[0];
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    u += 0.1 * sin(atof(text));
    snprintf(text, sizeof text, "%g", u);
  }
  return u;
}

STOPPING_OBJECTIVE(through_a_pipe) {
  int ends[2];
  double value;
  REQUIRE(!pipe(ends) && write(ends[1], x, 8) == 8 && read(ends[0], &value, 8) == 8);
  return value * x[1];
}

static double run_command(double *x, const char *command, const char *result) {
  char line[96];
  FILE *file = fopen(first_name, "w");
  fwrite(x, sizeof *x, 1, file);
  fclose(file);
  snprintf(line, sizeof line, "%s %s %s", command, first_name, second_name);
  REQUIRE(!system(line) && (file = fopen(result, "r")) && fread(x + 1, sizeof *x, 1, file));
  fclose(file);
  return x[1] * x[2];
}

FILE_OBJECTIVE(moved_by_a_command) { return run_command(x, "mv", second_name); }
STOPPING_OBJECTIVE(copied_by_a_command) { return run_command(x, "cp", second_name); }

/* The file has the variables 0 and 1, and the first is input. */
static void write_dataset(void) {
  int file, axis, variable;
  const double forcing[] = {0.25, 0.5};
  name_files();
  nc_create(first_name, NC_CLOBBER, &file);
  nc_def_dim(file, "cell", 2, &axis);
  nc_def_var(file, "forcing", NC_DOUBLE, 1, &axis, &variable);
  nc_def_var(file, "state", NC_DOUBLE, 1, &axis, &variable);
  nc_enddef(file);
  nc_put_var_double(file, 0, forcing);
  nc_close(file);
}

static double write_state_and_read(double *x, int variable) {
  int file;
  REQUIRE(!nc_open(first_name, NC_WRITE, &file) && !nc_put_var_double(file, 1, x));
  ebb_will_overwrite(x + 2, 2 * sizeof *x);
  REQUIRE(!nc_get_var_double(file, variable, x + 2) && !nc_close(file));
  return consume(x, 4);
}

OBJECTIVE(netcdf_input_beside_output, .setup = write_dataset) { return write_state_and_read(x, 0); }

STOPPING_OBJECTIVE(through_netcdf) {
  write_dataset();
  return write_state_and_read(x, 1);
}

STOPPING_OBJECTIVE(through_the_environment) {
  char text[32];
  snprintf(text, sizeof text, "%g", x[0]);
  setenv("SPEED", text, 1);
  return atof(getenv("SPEED")) * x[1];
}

STOPPING_OBJECTIVE(argument_of_a_command) {
  char command[48];
  double value;
  snprintf(command, sizeof command, "echo %g", x[0]);
  FILE *answer = popen(command, "r");
  REQUIRE(fscanf(answer, "%lf", &value) == 1 && !pclose(answer));
  return value * x[1];
}
