/* The functions that only make objects or answer questions, with messages that rely on them. */
#include "ring.h"

/* The answer of a function whose last parameter receives an int. */
static int answer;
#define ASK(Name, ...) (MPI_##Name(__VA_ARGS__, &answer), answer)

static void ask_about_process(void) {
  int initialized, finalized, level, is_main;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  EXPECT(initialized && !finalized && level >= MPI_THREAD_SINGLE && is_main);
  EXPECT(ASK(Op_commutative, MPI_SUM));
  EXPECT(!ASK(Comm_test_inter, WORLD));
  EXPECT(ASK(Comm_compare, WORLD, WORLD) == MPI_IDENT);
}

static double ask_about_types(const double *x) {
  MPI_Datatype real, matched, pair, whole;
  MPI_Type_create_f90_real(15, 300, &real);
  MPI_Type_create_f90_complex(15, 300, &pair);
  MPI_Type_create_f90_integer(9, &whole);
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &matched);
  MPI_Count bytes, lower, extent;
  MPI_Aint lowest, reach;
  int integers, addresses, types;
  MPI_Type_size_x(whole, &bytes);
  MPI_Type_get_extent_x(pair, &lower, &extent);
  EXPECT(bytes == 4 && lower == 0 && extent == 16);
  MPI_Type_get_true_extent_x(pair, &lower, &extent);
  MPI_Type_get_true_extent(real, &lowest, &reach);
  EXPECT(extent == 16 && lowest == 0 && reach == 8);
  EXPECT(ASK(Type_get_envelope, real, &integers, &addresses, &types) == MPI_COMBINER_F90_REAL);
  EXPECT(ASK(Pack_size, 2, matched, WORLD) >= 16);

  MPI_Status status;
  fill(a, 4, x);
  MPI_Sendrecv(a, 2, matched, right, 0, b, 3, matched, left, 0, WORLD, &status);
  MPI_Get_elements_x(&status, matched, &bytes);
  EXPECT(bytes == 2 && ASK(Get_elements, &status, matched) == 2);
  MPI_Allreduce(a + 2, b + 2, 2, real, MPI_SUM, WORLD);
  return score(b, 4);
}

static void ask_about_groups(void) {
  enum { ALL, FIRST, REST, RANGE, BOTH, NONE, OTHERS, GROUPS };
  MPI_Group groups[GROUPS];
  int first[1][3] = {{0, 0, 1}};
  MPI_Comm_group(WORLD, &groups[ALL]);
  MPI_Group_range_incl(groups[ALL], 1, first, &groups[FIRST]);
  MPI_Group_excl(groups[ALL], 1, first[0], &groups[REST]);
  MPI_Group_range_excl(groups[ALL], 1, first, &groups[RANGE]);
  MPI_Group_union(groups[REST], groups[FIRST], &groups[BOTH]);
  MPI_Group_intersection(groups[REST], groups[FIRST], &groups[NONE]);
  MPI_Group_difference(groups[ALL], groups[FIRST], &groups[OTHERS]);
  EXPECT(ASK(Group_rank, groups[BOTH]) == left && ASK(Group_size, groups[NONE]) == 0);
  EXPECT(ASK(Group_compare, groups[RANGE], groups[OTHERS]) == MPI_IDENT);
  EXPECT(ASK(Group_translate_ranks, groups[BOTH], 1, &rank, groups[ALL]) == right);
  for (int k = 0; k < GROUPS; ++k)
    if (groups[k] != MPI_GROUP_EMPTY)
      MPI_Group_free(&groups[k]);
}

static double ask_about_grid(const double *x) {
  MPI_Comm grid, ring;
  int shape[2], periods[2], place[2], before;
  MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &grid);
  MPI_Cart_get(grid, 2, shape, periods, place);
  EXPECT(shape[0] == size && periods[0] && !periods[1] && place[0] == rank);
  MPI_Cart_coords(grid, right, 2, place);
  EXPECT(ASK(Cart_rank, grid, place) == right);
  MPI_Cart_sub(grid, (int[]){1, 0}, &ring);
  EXPECT(ASK(Topo_test, ring) == MPI_CART && ASK(Cartdim_get, ring) == 1);
  int after = ASK(Cart_shift, ring, 0, 1, &before);
  fill(a, length, x);
  MPI_Sendrecv_replace(a, length, MPI_DOUBLE, after, 0, before, 0, ring, MPI_STATUS_IGNORE);
  MPI_Comm_free(&ring);
  MPI_Comm_free(&grid);
  return score(a, length);
}

static double ask_about_graphs(const double *x) {
  MPI_Comm graph;
  int ends[MOST_RANKS], edges[MOST_RANKS], nodes, from, to, in, out;
  for (int p = 0; p < size; ++p)
    ends[p] = p + 1, edges[p] = size - 1 - p;
  MPI_Graph_create(WORLD, size, ends, edges, 0, &graph);
  EXPECT(ASK(Graphdims_get, graph, &nodes) == size && nodes == size);
  MPI_Graph_get(graph, size, size, edges, ends);
  EXPECT(ASK(Graph_neighbors_count, graph, rank) == 1);
  EXPECT(ASK(Graph_neighbors, graph, rank, 1) == ends[rank]);
  MPI_Comm_free(&graph);

  MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &right, (int[]){2 + rank}, MPI_INFO_NULL, 0,
                        &graph);
  EXPECT(ASK(Dist_graph_neighbors_count, graph, &in, &out) && in == 1 && out == 1);
  MPI_Dist_graph_neighbors(graph, 1, &from, &in, 1, &to, &out);
  EXPECT(from == left && to == right && in == 2 + left && out == 2 + rank);
  fill(a, length, x);
  MPI_Neighbor_allgather(a, length, MPI_DOUBLE, b, length, MPI_DOUBLE, graph);
  MPI_Comm_free(&graph);
  return score(b, length);
}

double ask_about_everything(const double *x) {
  ask_about_process();
  ask_about_groups();
  return ask_about_types(x) + ask_about_grid(x) + ask_about_graphs(x);
}

RING_OBJECTIVE(queries) { return ask_about_everything(x); }
