#include "ring.h"

enum { STANDARD, SYNCHRONOUS, BUFFERED, READY, MODES };
static char attached[2 * (MOST_LENGTH * sizeof(double) + MPI_BSEND_OVERHEAD)];

static void attach(void) { MPI_Buffer_attach(attached, sizeof attached); }

static void detach(void) {
  void *memory;
  int bytes;
  MPI_Buffer_detach(&memory, &bytes);
}

#define BY_MODE(mode, Standard, Synchronous, Buffered, Ready, ...)                                 \
  ((mode) == STANDARD      ? MPI_##Standard(__VA_ARGS__)                                           \
   : (mode) == SYNCHRONOUS ? MPI_##Synchronous(__VA_ARGS__)                                        \
   : (mode) == BUFFERED    ? MPI_##Buffered(__VA_ARGS__)                                           \
                           : MPI_##Ready(__VA_ARGS__))

RING_OBJECTIVE(send_modes) {
  double sum = 0;
  for (int turn = 0; turn < 3 * MODES; ++turn) {
    int mode = turn % MODES;
    MPI_Request receive, send = MPI_REQUEST_NULL;
    fill(a, length, x);
    fill(b, length, x);
    attach();
    MPI_Irecv(b, length, MPI_DOUBLE, left, 0, WORLD, &receive);
    MPI_Barrier(WORLD);
    if (turn < MODES) {
      BY_MODE(mode, Send, Ssend, Bsend, Rsend, a, length, MPI_DOUBLE, right, 0, WORLD);
    } else if (turn < 2 * MODES) {
      BY_MODE(mode, Isend, Issend, Ibsend, Irsend, a, length, MPI_DOUBLE, right, 0, WORLD, &send);
    } else {
      BY_MODE(mode, Send_init, Ssend_init, Bsend_init, Rsend_init, a, length, MPI_DOUBLE, right, 0,
              WORLD, &send);
      MPI_Start(&send);
    }
    sum += score(a, length);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    EXPECT((send == MPI_REQUEST_NULL) == (turn < 2 * MODES));
    if (send != MPI_REQUEST_NULL)
      MPI_Request_free(&send);
    detach();
    sum += score(b, length);
  }
  return sum;
}

/* Everybody sends before anybody receives, and the reverse sweep must not block on that either. */
RING_OBJECTIVE(buffered_and_abandoned) {
  MPI_Request request;
  fill(a, length, x);
  attach();
  MPI_Bsend(a, length, MPI_DOUBLE, right, 0, WORLD);
  MPI_Recv(a, length, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
  detach();
  MPI_Isend(a, length, MPI_DOUBLE, right, 0, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Recv(b, length, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  return score(b, length);
}

RING_OBJECTIVE(line_with_open_ends) {
  int before = rank ? rank - 1 : MPI_PROC_NULL, after = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  MPI_Status status;
  fill(a, length, x);
  fill(b, length, x);
  MPI_Sendrecv(a, length, MPI_DOUBLE, after, 0, b, length, MPI_DOUBLE, before, 0, WORLD, &status);
  EXPECT(status.MPI_SOURCE == before);
  MPI_Sendrecv_replace(a, length, MPI_DOUBLE, before, 1, after, 1, WORLD, MPI_STATUS_IGNORE);
  PMPI_Sendrecv_replace(b, length, MPI_DOUBLE, rank, 2, rank, 2, WORLD, MPI_STATUS_IGNORE);
  return score(a, length) + score(b, length);
}

enum { FIELDS = 4 };
enum { WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, GET_STATUS, WAYS };

/* Completes some receives and says which. The last is tried first where there is a choice. */
static int complete(int way, MPI_Request *requests, int pending, int *which) {
  int flag = 1, count = 1;
  which[0] = pending - 1;
  if (way == WAITANY) {
    MPI_Waitany(FIELDS, requests, which, MPI_STATUS_IGNORE);
  } else if (way == WAITSOME) {
    MPI_Waitsome(FIELDS, requests, &count, which, MPI_STATUSES_IGNORE);
  } else if (way == TEST) {
    MPI_Test(&requests[pending - 1], &flag, MPI_STATUS_IGNORE);
  } else if (way == TESTALL) {
    MPI_Testall(FIELDS, requests, &flag, MPI_STATUSES_IGNORE);
    for (count = 0; count < FIELDS; ++count)
      which[count] = count;
  } else if (way == TESTANY) {
    MPI_Testany(FIELDS, requests, which, &flag, MPI_STATUS_IGNORE);
  } else if (way == TESTSOME) {
    MPI_Testsome(FIELDS, requests, &count, which, MPI_STATUSES_IGNORE);
  } else {
    MPI_Request_get_status(requests[pending - 1], &flag, MPI_STATUS_IGNORE);
  }
  return flag ? count : 0;
}

/* Messages of one tag and different lengths, used as soon as each is complete. */
double complete_in_any_order(const double *x, int way) {
  MPI_Request receives[FIELDS], sends[FIELDS];
  int room = length + FIELDS, which[FIELDS];
  fill(a, FIELDS * room, x);
  fill(b, FIELDS * room, x);
  for (int f = 0; f < FIELDS; ++f) {
    MPI_Irecv(b + f * room, room, MPI_DOUBLE, f == 1 ? MPI_ANY_SOURCE : left, way, WORLD,
              &receives[f]);
    MPI_Isend(a + f * room, length + f, MPI_DOUBLE, right, way, WORLD, &sends[f]);
  }
  for (int pending = FIELDS, count; pending; pending -= count) {
    count = complete(way, receives, pending, which);
    for (int k = 0; k < count; ++k)
      b[which[k] * room] *= x[which[k]];
  }
  MPI_Waitall(FIELDS, receives, MPI_STATUSES_IGNORE);
  MPI_Waitany(FIELDS, receives, which, MPI_STATUS_IGNORE);
  EXPECT(which[0] == MPI_UNDEFINED);
  MPI_Waitall(FIELDS, sends, MPI_STATUSES_IGNORE);
  return score(b, FIELDS * room);
}

RING_OBJECTIVE(completions) {
  double sum = 0;
  for (int way = 0; way < WAYS; ++way)
    sum += complete_in_any_order(x, way);
  return sum;
}

enum { PROBE, IPROBE, MPROBE, IMPROBE, PROBES };

/* The first rank collects a message of unknown length from each, in the order of arrival. */
double collect_by_probing(const double *x, int way) {
  MPI_Request send, receive;
  int room = length + MOST_RANKS;
  fill(a, room, x);
  fill(b, size * room, x);
  MPI_Isend(a, length + rank, MPI_DOUBLE, 0, rank, WORLD, &send);
  for (int k = 0; rank == 0 && k < size; ++k) {
    MPI_Status status;
    MPI_Message message;
    int found = way == PROBE || way == MPROBE, count;
    if (way == PROBE)
      MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    if (way == MPROBE)
      MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    while (!found)
      way == IPROBE ? MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &status)
                    : MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    double *place = b + status.MPI_TAG * room;
    if (way == MPROBE) {
      MPI_Mrecv(place, count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    } else if (way == IMPROBE) {
      MPI_Imrecv(place, count, MPI_DOUBLE, &message, &receive);
      MPI_Wait(&receive, MPI_STATUS_IGNORE);
    } else {
      MPI_Recv(place, count, MPI_DOUBLE, status.MPI_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    }
  }
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  return score(b, size * room);
}

RING_OBJECTIVE(probes) {
  double sum = 0;
  for (int way = 0; way < PROBES; ++way)
    sum += collect_by_probing(x, way);
  return sum;
}

RING_OBJECTIVE(cancelled_receive) {
  MPI_Request listener;
  MPI_Status status;
  int cancelled;
  fill(a, length, x);
  fill(b, length, x);
  MPI_Irecv(b, length, MPI_DOUBLE, MPI_ANY_SOURCE, 9, WORLD, &listener);
  MPI_Sendrecv_replace(a, length, MPI_DOUBLE, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Cancel(&listener);
  MPI_Wait(&listener, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled);
  return score(a, length) + score(b, length);
}

static MPI_Request persistent[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL},
                   last_send = MPI_REQUEST_NULL;

static void make_persistent(void) {
  find_ring();
  MPI_Wait(&last_send, MPI_STATUS_IGNORE);
  EXPECT(last_send == MPI_REQUEST_NULL);
  if (persistent[0] != MPI_REQUEST_NULL)
    return;
  MPI_Datatype row;
  MPI_Type_contiguous(length, MPI_DOUBLE, &row);
  MPI_Type_commit(&row);
  MPI_Recv_init(b, 1, row, left, 0, WORLD, &persistent[0]);
  MPI_Send_init(a, 1, row, right, 0, WORLD, &persistent[1]);
  MPI_Type_free(&row);
}

/* The requests are older than the derivative, and a send outlives it. */
OBJECTIVE(requests_from_outside, .setup = make_persistent) {
  static double outgoing;
  double sum = 0, incoming;
  for (int step = 0; step < 3; ++step) {
    fill(a, length, x);
    MPI_Startall(2, persistent);
    MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
    sum += score(b, length);
  }
  outgoing = sum;
  MPI_Isend(&outgoing, 1, MPI_DOUBLE, right, 1, WORLD, &last_send);
  MPI_Recv(&incoming, 1, MPI_DOUBLE, left, 1, WORLD, MPI_STATUS_IGNORE);
  return sum * incoming + 0 * MPI_Wtime();
}
