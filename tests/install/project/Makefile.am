AM_CFLAGS = $(OPENMP_CFLAGS)
noinst_LIBRARIES = libmodel.a
libmodel_a_SOURCES = model.c
bin_PROGRAMS = main
main_SOURCES = main.c
main_LDADD = libmodel.a
