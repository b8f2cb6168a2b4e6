/* What passes no derivative, what can be repeated, and what is refused.
 *
 * A function is passive only if it writes no real that the program can read, and stores none from
 * which PETSc later computes one. Tolerances and preconditioners do not change a solution. */
#include <ebb/handler.h>

/* The system, options and logs. */
EBB_PASSIVE(
    "Petsc{Error,Initialized,Finalized,Barrier,MPIErrorString,MallocA,MallocValidate,Sleep} "
    "Petsc{,F,Synchronized,SynchronizedF}Printf PetscSynchronizedFlush PetscF{Open,Close} "
    "PetscStr{len,cmp,ncmp,casecmp,cpy,ncpy,cat,lcat,chr,rchr,str,allocpy,beginswith,endswith} "
    "PetscSort{,RemoveDups}Int PetscSortIntWith{Array,ArrayPair,Permutation} PetscFindInt "
    "PetscSplitOwnership{,Block} PetscComm{Duplicate,Destroy} PetscSubcomm* PetscFPTrap{Push,Pop} "
    "PetscIs{Inf,Nan,Normal}Real PetscIsCloseAtTol PetscEqual{Real,Scalar} PetscInfo* "
    "PetscGet{Date,HostName,UserName,ProgramName,Version} Petsc{Push,Pop}{Signal,Error}Handler "
    "PetscLogStage{Register,Push,Pop,GetId,[GS]etActive,[GS]etVisible} PetscClassIdRegister "
    "PetscLogEvent{Register,GetId,SetDof,SetError,Activate,Deactivate} PetscLog{DefaultBegin,View} "
    "PetscLog{Push,Pop}CurrentEvent_Internal PetscSequentialPhase{Begin,End} "
    "PetscFunctionList{Add_Private,Find_Private,Destroy} "
    "PetscObject{Comm,GetComm,[GS]etName,GetType,Reference,Dereference,Destroy,Query,Compose} "
    "PetscObject{,Base}TypeCompare{,Any} PetscObjectView{,FromOptions} "
    "PetscObject{GetClassId,GetClassName,StateGet} PetscObject{Compose,Query}Function_Private "
    "PetscContainer{Create,Destroy,[GS]etPointer} "
    "PetscOptions{HasName,HasHelp,Insert,ClearValue,PrefixPush,PrefixPop,GetViewer,View} "
    "PetscOptionsGet{Int,Bool,String,Enum,EList,IntArray,BoolArray} "
    "PetscOptions{Begin,End,Int,Bool,String,Name,Enum,EList,FList,IntArray,BoolArray}_Private");

/* Output, random numbers and indices. */
EBB_PASSIVE(
    "PetscViewer{Create,Destroy,Flush,[GS]etType,SetFromOptions,PushFormat,PopFormat,GetFormat} "
    "PetscViewer{ASCII,Binary,VTK,Draw,HDF5,GLVis}Open PetscViewerFileSet{Mode,Name} "
    "PetscViewerASCII{Printf,SynchronizedPrintf,PushSynchronized,PopSynchronized,GetStdout} "
    "PetscViewerASCII{Push,Pop,Add,Subtract}Tab PetscViewer{Get,Restore}SubViewer PETSC_VIEWER_* "
    "PetscViewerAndFormat{Create,Destroy} PetscViewerBinary[GS]et{SkipHeader,SkipInfo,UseMPIIO} "
    "PetscViewerDrawGetDraw{,LG} PetscDraw{Create,Destroy,Flush,Pause,Set*,AxisSet*} "
    "PetscDrawLG{Create,Destroy,Draw,Reset,AddPoint,GetAxis,Set*} Petsc{Int,Real,Scalar}View "
    "PetscRandom{Create,Destroy,Seed,SetSeed,SetType,SetFromOptions} IS[A-Z]* AO[A-Z]* "
    "PetscLayoutGet{Size,LocalSize,Range,Ranges} MatPartitioning* MatGetOrdering MatCreateMPIAdj");

EBB_PASSIVE(
    "{Vec,Mat,DM,KSP,SNES,PC}{Create,Destroy,View,ViewFromOptions,SetFromOptions} "
    "{Vec,Mat,DM,KSP,SNES,PC}[GS]etType {Vec,Mat,DM,SNES,PC}SetUp "
    "{PetscObject,Vec,Mat,DM,KSP,SNES,PC}{Get,Set,Append}OptionsPrefix "
    "{Vec,Mat}{SetSizes,GetSize,GetLocalSize,GetOwnershipRange*,[GS]etBlockSize,[GS]etDM} "
    "{Vec,Mat}[GS]etLocalToGlobalMapping VecAssemblyBegin VecSetOption VecEqual "
    "VecCreate{Seq,MPI,Ghost,GhostBlock}{,WithArray} Vec{Duplicate,DuplicateVecs} "
    "VecDestroyVecs Vec{Place,Reset}Array VecRestoreArray* Vec{GetLayout,LockRead*} "
    "Vec{Conjugate,RealPart} VecGhostRestoreLocalForm VecScatter{Create,CreateToAll,CreateToZero} "
    "VecScatter{Destroy,SetUp,SetFromOptions,View,Copy}");

EBB_PASSIVE(
    "MatCreate{,Seq}{AIJ,BAIJ,Dense} MatCreate{SeqAIJWithArrays,MAIJ,Nest,Shell,Transpose,Scatter} "
    "MatCreate{Vecs,SNESMF} Mat{Assembled,IsSymmetric,Equal,MultEqual,HasOperation} "
    "Mat{Seq,MPI}{SBAIJ,SELL}SetPreallocation Mat{HYPRE,IS}SetPreallocation MatGetLayouts "
    "MatSeqAIJRestoreArray{,Read} MatDenseRestore{Array,Column}* MatDenseGetLDA "
    "Mat{Set,Get}{,Near,Transpose}NullSpace MatNullSpace{Create,Destroy,Test} "
    "Mat{Get,Restore}RowIJ "
    "MatSetStencil Mat[GS]etBlockSizes MatSetBlockSizesFromMats MatGetOwnershipIS "
    "MatShell[GS]etContext MatNestGet{ISs,Size,SubMat,SubMats} MatTransposeGetMat "
    "MatScatterGetVecScatter MatFDColoring{Create,Destroy,Set*,UseDM} "
    "MatColoring{Create,Destroy,Set*,Apply} MatMumps{Set*,GetIcntl,GetInfo,GetInfog} "
    "MatSuperluSet*");

EBB_PASSIVE(
    "DMDACreate{,1d,2d,3d,CompatibleDMDA,NaturalVector,PatchIS} DMDA[GS]et{Field,Coordinate}Name "
    "DMDA[GS]et{Dof,StencilType,StencilWidth,ElementType,InterpolationType,RefinementFactor} "
    "DMDASet{Sizes,NumProcs,BoundaryType,BlockFills,OwnershipRanges,Overlap,AOType} "
    "DMDAGet{Info,LocalInfo,Corners,GhostCorners,OwnershipRanges,Neighbors,AO,Scatter} "
    "DMDAGetElements{,Corners,Sizes} DMDAGetProcessorSubset{,s} DMDARestoreElements "
    "DMDAVecRestoreArray{,DOF}{,Read,Write} DMClone DMCreateFieldDecomposition "
    "DMCreate{GlobalVector,LocalVector,Matrix,Coloring} DM[GS]et{Mat,Vec}Type "
    "DM{Get,Restore}{,Named}{Local,Global}Vector DM[GS]et{ApplicationContext,Dimension} "
    "DM[GS]et{Coordinates,CoarseDM,RefineLevel} DMSetMatrixPreallocateOnly "
    "DMGet{CoordinateDM,CoordinateDim,CoarsenLevel,LocalToGlobalMapping,BlockSize} "
    "DMDASNESSet{Function,Jacobian,Objective}Local{,Vec} DMSNESGetFunction");

/* How an equation is solved. */
EBB_PASSIVE(
    "KSP[GS]et{Operators,PC,DM,ApplicationContext,InitialGuessNonzero,NormType,PCSide} "
    "KSPSet{Tolerances,DMActive,ReusePreconditioner,ErrorIfNotConverged,UpOnBlocks} "
    "KSPSetCompute{RHS,Operators,InitialGuess,Eigenvalues,SingularValues} KSPSetConvergenceTest "
    "KSPGet{IterationNumber,TotalIterations,ConvergedReason,Solution,Rhs} KSPReset "
    "KSPMonitor{Set,Cancel} KSP{GMRES,CG,Richardson,Chebyshev,BCGSL}Set* KSPChebyshevEstEigSet "
    "{KSP,SNES}{ConvergedReasonView,ConvergedReasonViewSet,GetConvergedReasonString} "
    "{KSP,PC,SNES}Register "
    "PC{Factor,GAMG,HYPRE,HMG,SOR,ASM,GASM,BJacobi,Jacobi,MG,FieldSplit,Shell,Composite}Set* "
    "PC{Redundant,Telescope}Set* "
    "PC{ASM,GASM}{CreateSubdomains,CreateSubdomains2D,DestroySubdomains} "
    "PC{ASM,GASM,BJacobi,FieldSplit}GetSubKSP PC{KSP,Redundant}GetKSP PCHMGUseMatMAIJ "
    "PCMGGet{Smoother*,CoarseSolve,Levels} PCComposite{AddPCType,GetPC} PCShellGetContext "
    "PC[GS]et{Operators,ReusePreconditioner,UseAmat} PCSetCoordinates PCFactorGetMatrix "
    "PCGetFailedReason SNES[GS]et{Function,Jacobian,DM,KSP,ApplicationContext,LineSearch,NGS,NPC} "
    "SNESSet{Tolerances,Lag*,CountersReset,ErrorIfNotConverged,ConvergenceTest,NormSchedule} "
    "SNESSet{Objective,UseMatrixFree,ForceIteration,ComputeInitialGuess,Max*Failures,NPCSide} "
    "SNESSet{Function,Jacobian}DomainError SNESMonitor{Set,Cancel} SNESLineSearch{Set*,GetSNES} "
    "SNESGet{IterationNumber,LinearSolveIterations,ConvergedReason,Solution,Rhs} "
    "SNESGetNumberFunctionEvals SNESKSPSet* SNESNGS{Set*,GetSweeps} SNESShell{Set*,GetContext}");

/* What a residual is made of. */
EBB_REPEATABLE(
    "Vec{Get,Restore}Array{,Read,Write} DMDAVec{Get,Restore}Array* VecGhost* "
    "Vec{Set,ZeroEntries,Copy,Swap,Scale,Shift,AXPY,AYPX,AXPBY*,[WM]AXPY,Pointwise*} "
    "Vec{Reciprocal,Abs,SqrtAbs,Exp,Log,Pow,Normalize,Stride*,Dot,[TM]Dot,Norm,Sum,Mean} "
    "Vec{Max,Min,GetValues,ScatterBegin,ScatterEnd} MatMult* MatResidual "
    "{Vec,Mat}Get{Size,LocalSize,OwnershipRange*,BlockSize,DM} {KSP,SNES}GetDM "
    "DM{Get,Restore}{Local,Global}Vector DM{GlobalToLocal,LocalToGlobal,LocalToLocal}* "
    "DMDAGet{Info,LocalInfo,Corners,GhostCorners} {DM,SNES}GetApplicationContext "
    "DMGet{Dimension,CoordinateDM,Coordinates,CoordinatesLocal} PetscLogPL[BE] "
    "Petsc{Error,ObjectComm,ObjectGetComm,IsInfReal,IsNanReal} MatShellGetContext");

EBB_REFUSED("TS[A-Z]*", "PETSc's time steppers have no derivative. Write the loop over time, with "
                        "a KSPSolve or an SNESSolve in each step.");
EBB_REFUSED("{Petsc,Vec,Mat,DM,KSP,SNES,PC,Tao}[A-Z]*",
            "this function of PETSc has no derivative. Call it outside the request, or use those "
            "that docs/guide/solvers.md lists.");
