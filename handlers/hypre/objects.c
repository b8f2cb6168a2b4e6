/* What passes no derivative, what is refused, and the lifetime of objects. */
#include "handlers/hypre/handler.h"

#include <stdlib.h>

/* A solver's settings do not change the solution. */
EBB_PASSIVE("HYPRE_{Init,GetError,CheckError,DescribeError,ClearError,ClearAllErrors} "
            "HYPRE_IJ{Matrix,Vector}{Create,Initialize,Print,SetObjectType,SetMaxOffProcElmts} "
            "HYPRE_IJ{Matrix,Vector}{GetObject,GetObjectType,GetLocalRange,SetPrintLevel} "
            "HYPRE_IJMatrix{SetRowSizes,SetDiagOffdSizes,GetRowCounts} HYPRE_ParVectorPrint "
            "HYPRE_ParCSRMatrix{GetComm,GetDims,GetLocalRange,Print}");
EBB_PASSIVE("HYPRE_{,ParCSR}{PCG,GMRES,FlexGMRES,LGMRES,COGMRES,BiCGSTAB,Hybrid,BoomerAMG,"
            "ParaSails,Euclid,Pilut,ILU}{Create,Destroy,Set[A-Z]*,GetNumIterations,GetConverged}");
EBB_REFUSED("HYPRE_* hypre_*", "this function of hypre has no derivative. Call it outside the "
                               "request, or use those that docs/guide/solvers.md lists.");

/* Another hypre has other structs. */
static void require_same_hypre(void) {
  HYPRE_Int release;
  HYPRE_VersionNumber(NULL, NULL, NULL, &release);
  if (release != HYPRE_RELEASE_NUMBER)
    ebb_stop("ebb's handler was built for hypre %s. Link with that one, or build ebb with yours.",
             HYPRE_RELEASE_VERSION);
}

EBB_AS_IS static void drop_notes(void *data) {
  struct notes *notes = data;
  int finalized;
  drop_solver(notes);
  hypre_ParCSRMatrixDestroy(notes->copy);
  MPI_Finalized(&finalized);
  if (notes->comm != MPI_COMM_NULL && !finalized)
    PMPI_Comm_free(&notes->comm);
  forget_entries(&notes->entries);
  free(notes);
}

EBB_AS_IS struct notes *notes_of(const void *object) {
  void **attached = ebb_attachment(object);
  if (!*attached) {
    require_same_hypre();
    struct notes *notes = *attached = malloc(sizeof *notes);
    *notes = (struct notes){.comm = MPI_COMM_NULL};
    ebb_defer(drop_notes, notes);
  }
  return *attached;
}

#define DESTROY_LATER(Type)                                                                        \
  EBB_AS_IS static void destroy_##Type(void *object) { Type##Destroy(object); }                    \
  STAND_IN(Type##Destroy, Type object) {                                                           \
    if (object)                                                                                    \
      ebb_defer(destroy_##Type, object);                                                           \
    return HYPRE_GetError();                                                                       \
  }
DESTROY_LATER(HYPRE_IJMatrix)
DESTROY_LATER(HYPRE_IJVector)
