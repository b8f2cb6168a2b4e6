override CFLAGS += -O2 -fopenmp
override LDFLAGS += -fopenmp

main: main.o model.o
