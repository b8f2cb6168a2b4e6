/* What passes no derivative, what is refused, and the lifetime of objects and memory. */
#include "handlers/petsc/handler.h"

#include <petsc/private/petscimpl.h>
#include <stdarg.h>
#include <stdlib.h>

/* A function belongs here only if it writes no real that the program can read, and stores none
 * from which PETSc later computes one. Tolerances and preconditioners do not change a solution. */
EBB_PASSIVE(
    "Petsc{Error,Initialized,Finalized,Barrier,Info_Private,MPIErrorString,MallocA} "
    "Petsc{,F,Synchronized,SynchronizedF}Printf PetscSynchronizedFlush PetscF{Open,Close} "
    "PetscStr{len,cmp,ncmp,casecmp,cpy,ncpy,cat,lcat} PetscSort{,RemoveDups}Int "
    "PetscSplitOwnership PetscLogStage{Register,Push,Pop} PetscClassIdRegister "
    "PetscLogEvent{Register,SetDof,SetError} PetscMallocValidate "
    "PetscObject{Comm,GetComm,[GS]etName,GetType,Reference,Dereference,Destroy,Query} "
    "PetscObject{TypeCompare,TypeCompareAny,SetOptionsPrefix,ViewFromOptions,Compose} "
    "PetscOptions{HasName,ClearValue,GetInt,GetBool,GetString,GetEnum,GetEList,GetIntArray}");
EBB_PASSIVE("PetscOptions{Begin,End,Int,Bool,String,Name,Enum,EList,FList,IntArray}_Private "
            "PetscViewer{Create,Destroy,Flush,SetType,PushFormat,PopFormat,ASCIIPrintf} "
            "PetscViewer{ASCII,Binary,VTK,Draw,HDF5}Open PetscViewerASCIIGetStdout PETSC_VIEWER_* "
            "PetscRandom{Create,Destroy,Seed,SetSeed,SetType,SetFromOptions} "
            "IS{Create*,Destroy,Duplicate,Sort,View,Get*,Restore*,ColoringDestroy} "
            "ISLocalToGlobalMapping{Create*,Destroy,Apply*,Get*,Restore*} "
            "AO{Create*,Destroy,ApplicationToPetsc,ApplicationToPetscIS,PetscToApplication}");
EBB_PASSIVE(
    "{Vec,Mat,DM,KSP,SNES,PC}{Create,Destroy,View,ViewFromOptions,SetFromOptions} "
    "{Vec,Mat,DM,KSP,SNES,PC}{[GS]etType,SetOptionsPrefix} {Vec,Mat,DM,SNES,PC}SetUp "
    "{Vec,Mat}{SetSizes,GetSize,GetLocalSize,GetOwnershipRange*,[GS]etBlockSize,[GS]etDM} "
    "{Vec,Mat}[GS]etLocalToGlobalMapping VecAssemblyBegin VecSetOption VecEqual "
    "VecCreate{Seq,MPI,Ghost,GhostBlock}{,WithArray} Vec{Duplicate,DuplicateVecs} "
    "VecDestroyVecs Vec{Place,Reset}Array VecRestoreArray{,Read,Write} Vec{GetLayout,LockRead*} "
    "VecGhostRestoreLocalForm VecScatter{Create,CreateToAll,CreateToZero} "
    "VecScatter{Destroy,SetUp,SetFromOptions,View}");
EBB_PASSIVE(
    "MatCreate{AIJ,SeqAIJ,SeqAIJWithArrays,Vecs,SNESMF} Mat{Assembled,IsSymmetric} "
    "Mat{Seq,MPI,X}{AIJ,BAIJ,SBAIJ,SELL}SetPreallocation MatSeqAIJRestoreArray{,Read} "
    "Mat{Set,Get}{,Near,Transpose}NullSpace MatNullSpace{Destroy,GetVecs} Mat{Get,Restore}RowIJ "
    "MatSetStencil MatGetBlockSizes MatFDColoring{Create,Destroy,Set*,UseDM} "
    "MatSetBlockSizes PetscLayoutGet{Size,LocalSize,Range,Ranges} "
    "MatColoring{Create,Destroy,Set*,Apply}");
EBB_PASSIVE("DMDACreate{,1d,2d,3d,CompatibleDMDA} DMDASet{Field,Coordinate}Name "
            "DMDASet{Sizes,Dof,NumProcs,BoundaryType,StencilType,StencilWidth,ElementType} "
            "DMDAGet{Info,LocalInfo,Corners,GhostCorners,OwnershipRanges,Neighbors,AO,Scatter} "
            "DMDA{Get,Restore}Elements DMDAVecRestoreArray{,DOF}{,Read,Write} DMClone "
            "DMCreate{GlobalVector,LocalVector,Matrix,Coloring} DMSet{Mat,Vec}Type "
            "DM{Get,Restore}{Local,Global}Vector DM[GS]et{ApplicationContext,Dimension} "
            "DMGet{CoordinateDM,Coordinates,LocalToGlobalMapping} DMSetMatrixPreallocateOnly "
            "DMDASNESSet{Function,Jacobian,Objective}Local");
EBB_PASSIVE(
    "KSP[GS]et{Operators,PC,DM,ApplicationContext,InitialGuessNonzero,NormType,PCSide} "
    "KSPSet{Tolerances,DMActive,ReusePreconditioner,ErrorIfNotConverged,UpOnBlocks} "
    "KSPSetCompute{RHS,Operators,InitialGuess} KSPSetConvergenceTest KSPMonitor{Set,Cancel} "
    "KSPGet{IterationNumber,TotalIterations,ConvergedReason,Solution,Rhs} KSPReset "
    "KSPGMRESSet* PC{Factor,GAMG,HYPRE,SOR,ASM,BJacobi,Jacobi,MG,FieldSplit,Shell}Set* "
    "PC{ASM,BJacobi,FieldSplit}GetSubKSP PCMGGet{Smoother*,CoarseSolve,Levels} "
    "SNES[GS]et{Function,Jacobian,DM,KSP,ApplicationContext,LineSearch,NGS} "
    "SNESSet{Tolerances,Lag*,CountersReset,ErrorIfNotConverged,ConvergenceTest} "
    "SNESSet{Function,Jacobian}DomainError SNESMonitor{Set,Cancel} SNESLineSearchSet* "
    "SNESGet{IterationNumber,LinearSolveIterations,ConvergedReason,Solution,Rhs} "
    "DMSNESGetFunction");

EBB_PASSIVE(
    "KSP{CG,Richardson,Chebyshev}Set* {KSP,SNES}{ConvergedReasonView,GetConvergedReasonString} "
    "PC[GS]et{Operators,ReusePreconditioner} SNESSet{Objective,UseMatrixFree,ForceIteration} "
    "SNESGetNumberFunctionEvals DMDASet{BlockFills,OwnershipRanges,InterpolationType}");

/* What a residual is made of. */
EBB_REPEATABLE("Vec{Get,Restore}Array{,Read,Write} DMDAVec{Get,Restore}Array* VecGhost* "
               "Vec{Set,ZeroEntries,Copy,Swap,Scale,Shift,AXPY,AYPX,AXPBY*,[WM]AXPY,Pointwise*} "
               "Vec{Reciprocal,Abs,SqrtAbs,Exp,Log,Normalize,Stride*,Dot,[TM]Dot,Norm,Sum,Mean} "
               "Vec{Max,Min,GetValues,ScatterBegin,ScatterEnd} MatMult* MatResidual "
               "{Vec,Mat}Get{Size,LocalSize,OwnershipRange*,BlockSize,DM} {KSP,SNES}GetDM "
               "DM{Get,Restore}{Local,Global}Vector DM{GlobalToLocal,LocalToGlobal,LocalToLocal}* "
               "DMDAGet{Info,LocalInfo,Corners,GhostCorners} {DM,SNES}GetApplicationContext "
               "DMGet{Dimension,CoordinateDM,Coordinates,CoordinatesLocal} PetscLogPL[BE] "
               "Petsc{Error,ObjectComm,ObjectGetComm}");

EBB_REFUSED("TS[A-Z]*", "PETSc's time steppers have no derivative. Write the loop over time, with "
                        "a KSPSolve or an SNESSolve in each step.");
EBB_REFUSED("{Petsc,Vec,Mat,DM,KSP,SNES,PC,Tao}[A-Z]*",
            "this function of PETSc has no derivative. Call it outside the request, or use those "
            "that docs/guide/solvers.md lists.");

EBB_AS_IS void require_same_petsc(void) {
  static bool known;
  if (known)
    return;
  /* These are wide enough for any PetscInt. */
  int64_t major = 0, minor = 0;
  size_t integer, scalar;
  MUST(PetscGetVersionNumber((PetscInt *)&major, (PetscInt *)&minor, NULL, NULL));
  MUST(PetscDataTypeGetSize(PETSC_INT, &integer));
  MUST(PetscDataTypeGetSize(PETSC_SCALAR, &scalar));
  known = major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR && integer == sizeof(int) &&
          scalar == sizeof(double);
  if (!known)
    ebb_stop("ebb's handler was built for another PETSc: %d.%d, with real doubles and 32-bit "
             "indices. Link with that one, or build ebb with yours on PKG_CONFIG_PATH.",
             PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
}

EBB_AS_IS static void drop_notes(void *data) {
  struct notes *notes = data;
  if (!PetscFinalizeCalled) {
    MUST(KSPDestroy(&notes->sharing));
    MUST(KSPDestroy(&notes->apart));
    MUST(PetscObjectDereference(notes->object));
  }
  forget_entries(&notes->entries);
  free(notes->ghost_columns), free(notes);
}

EBB_AS_IS struct notes *notes_of(void *object) {
  void **attached = ebb_attachment(object);
  if (!*attached) {
    require_same_petsc();
    struct notes *notes = *attached = calloc(1, sizeof *notes);
    MUST(PetscObjectReference(notes->object = object));
    ebb_defer(drop_notes, notes);
  }
  return *attached;
}

EBB_AS_IS void *adopt(void *object) {
  notes_of(object);
  MUST(PetscObjectDereference(object));
  return object;
}

MPI_Comm comm_of(void *object) { return PetscObjectComm(object); }

EBB_AS_IS PetscObjectState state_of(void *object) {
  PetscObjectState state;
  MUST(PetscObjectStateGet(object, &state));
  return state;
}

EBB_AS_IS bool has_type(void *object, const char *type) {
  PetscBool same;
  MUST(PetscObjectTypeCompare(object, type, &same));
  return same;
}

enum entry_kind kind_of(InsertMode mode) {
  if (mode != ADD_VALUES && mode != INSERT_VALUES)
    ebb_stop("PETSc is asked to combine values in a way that has no derivative here. Use "
             "ADD_VALUES or INSERT_VALUES.");
  return mode == ADD_VALUES ? ADDED : INSERTED;
}

EBB_AS_IS int *expand_indices(int count, const int *blocks, int block_size,
                              ISLocalToGlobalMapping mapping) {
  int *indices = malloc((count * block_size + 1) * sizeof *indices);
  for (int i = 0; i < count * block_size; ++i)
    indices[i] =
        blocks[i / block_size] < 0 ? -1 : blocks[i / block_size] * block_size + i % block_size;
  if (mapping)
    MUST(ISLocalToGlobalMappingApply(mapping, count * block_size, indices, indices));
  return indices;
}

EBB_AS_IS void release(int *indices) { free(indices); }

/* Blocks may have derivatives, so they too last as long as the request. */
enum { MOST_BLOCKS = 8 };
struct blocks {
  int count;
  void *each[MOST_BLOCKS];
};

EBB_AS_IS static void free_blocks(void *data) {
  struct blocks *blocks = data;
  void **p = blocks->each;
  if (!PetscFinalizeCalled)
    MUST(PetscFreeA(blocks->count, __LINE__, __func__, __FILE__, p, p + 1, p + 2, p + 3, p + 4,
                    p + 5, p + 6, p + 7));
  free(blocks);
}

EBB_AS_IS static void free_later(const struct blocks *blocks) {
  ebb_defer(free_blocks, memcpy(malloc(sizeof *blocks), blocks, sizeof *blocks));
}

STAND_IN(PetscTrFree, void *block, int line, const char *function, const char *file) {
  free_later(&(struct blocks){1, {block}});
  return 0;
}

STAND_IN(PetscFreeA, int count, int line, const char *function, const char *file, void *first,
         ...) {
  struct blocks blocks = {.count = count};
  va_list others;
  va_start(others, first);
  for (int i = 0; i < count; ++i) {
    void **pointer = i ? va_arg(others, void **) : first;
    blocks.each[i] = *pointer;
    *pointer = NULL;
  }
  va_end(others);
  free_later(&blocks);
  return 0;
}

STAND_IN(PetscTrMalloc, size_t bytes, PetscBool clear, int line, const char *function,
         const char *file, void **block) {
  return PetscMallocA(1, clear, line, function, file, bytes, block);
}

#if defined(PETSC_USE_LOG)
EBB_AS_IS static PetscErrorCode log_event(bool begins, PetscLogEvent event, int time, PetscObject a,
                                          PetscObject b, PetscObject c, PetscObject d) {
  return (begins ? PetscLogPLB : PetscLogPLE)(event, time, a, b, c, d);
}

STAND_IN(PetscLogPLB, PetscLogEvent event, int time, PetscObject a, PetscObject b, PetscObject c,
         PetscObject d) {
  return log_event(true, event, time, a, b, c, d);
}

STAND_IN(PetscLogPLE, PetscLogEvent event, int time, PetscObject a, PetscObject b, PetscObject c,
         PetscObject d) {
  return log_event(false, event, time, a, b, c, d);
}
#endif
