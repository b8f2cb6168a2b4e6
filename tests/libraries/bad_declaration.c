#include <ebb/rules.h>

extern const char *prefix;
EBB_INPUT_OUTPUT(prefix);
