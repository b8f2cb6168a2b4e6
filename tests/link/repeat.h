// REPEAT_n(STEP, first) is STEP(first) STEP(first + 1) and so on, n times: a code generator.
#ifndef EBB_TESTS_LINK_REPEAT_H
#define EBB_TESTS_LINK_REPEAT_H

#define REPEAT_4(STEP, i) STEP(i) STEP((i) + 1) STEP((i) + 2) STEP((i) + 3)
#define REPEAT_16(STEP, i)                                                                         \
  REPEAT_4(STEP, i) REPEAT_4(STEP, (i) + 4) REPEAT_4(STEP, (i) + 8) REPEAT_4(STEP, (i) + 12)
#define REPEAT_64(STEP, i)                                                                         \
  REPEAT_16(STEP, i) REPEAT_16(STEP, (i) + 16) REPEAT_16(STEP, (i) + 32) REPEAT_16(STEP, (i) + 48)
#define REPEAT_128(STEP, i) REPEAT_64(STEP, i) REPEAT_64(STEP, (i) + 64)
#define REPEAT_256(STEP, i) REPEAT_128(STEP, i) REPEAT_128(STEP, (i) + 128)

#endif
