AC_INIT([user], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_RANLIB
AC_OPENMP
AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([there is no MPI])])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a failed link went unnoticed])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
