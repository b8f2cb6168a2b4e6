//===- StandardFunctions.cpp - What each function of libc and libstdc++ does //
//
// A row lists functions that are treated alike, by name or by a glob of mangled names. A
// function with no row may have a stand-in.
//
// These rows take whatever is read to be a constant. Transfers.h adds the derivatives of what
// the request has written itself. A stream is part of the world and not of the program's state,
// even if it only wraps a string. It is made, used and destroyed in a step's first run, and replays
// get the answers that it gave then.
//
//===----------------------------------------------------------------------===//

#include "libraries/pass/StandardFunctions.h"

#include "libraries/pass/NameTable.h"

#include <cfenv>
#include <ctime>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/times.h>

using namespace llvm;

namespace ebb {
namespace {

using Row = NameTable<Treatment>::Row;
using Writes = std::initializer_list<Write>;

/// The call does the same whenever it is made on the same memory.
Treatment repeatable(Writes What = {}) { return {CallRule::passive(), {false, What}}; }
/// The call talks to the world.
Treatment once(Writes What = {}) { return {CallRule::passive(), {true, What}}; }
/// A function of libraries/runtime does the work. The empty name is the callee's own.
Treatment runtime(StringRef Name) { return {CallRule::swapFor(Name, /*HasReverse=*/true), {}}; }
/// The same for a repeatable call, to tell a recording what it reads.
Treatment reader(StringRef Name) { return {CallRule::swapFor(Name, /*HasReverse=*/false), {}}; }
Treatment refused(StringRef Why) { return {CallRule::refuse(Why), {}}; }
Treatment hasStandIn() { return {}; }

template <class T> Write a(unsigned Pointer) { return {Pointer, Write::Fixed, sizeof(T)}; }
Write buffer(unsigned Pointer, unsigned Count) { return {Pointer, Write::Counted, Count}; }
Write referent(unsigned Pointer) { return {Pointer, Write::Referent}; }

// clang-format off
const Row Libc[] = {
    // Text and numbers.
    {repeatable(), "strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strchr strrchr "
                   "strchrnul strstr strcasestr strspn strcspn strpbrk memcmp bcmp memrchr "
                   "strerror gai_strerror"},
    {reader("__ebb_memchr"), "memchr"},
    {reader("__ebb_rawmemchr"), "rawmemchr"},
    {reader("__ebb_memmem"), "memmem"},
    {reader("__ebb_wcslen"), "wcslen"},
    {reader("__ebb_wcscmp"), "wcscmp"},
    {reader("__ebb_wmemcmp"), "wmemcmp"},
    {reader("__ebb_wmemchr"), "wmemchr"},
    {repeatable(), "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace "
                   "isupper isxdigit tolower toupper __ctype_b_loc __ctype_tolower_loc "
                   "__ctype_toupper_loc __errno_location"},
    {repeatable(), "abs labs llabs imaxabs div ldiv lldiv ffs ffsl ffsll htonl htons ntohl ntohs "
                   "atoi atol atoll atof nan nanf nanl __{fpclassify,isnan,isinf,signbit,finite}{,f,l} "
                   "{isnan,isinf,finite}{,f,l}"},
    {repeatable({a<char *>(1)}), "strtod strtof strtold {,__isoc23_}strto{l,ll,ul,ull,imax,umax}"},
    {runtime("__ebb_sprintf"), "sprintf"},
    {runtime("__ebb_snprintf"), "snprintf"},
    {runtime("__ebb_vsprintf"), "vsprintf"},
    {runtime("__ebb_vsnprintf"), "vsnprintf"},
    {runtime("__ebb_sscanf"), "{,__isoc99_,__isoc23_}sscanf"},
    {runtime("__ebb_vsscanf"), "{,__isoc99_,__isoc23_}vsscanf"},

    // Files.
    {once(), "printf fprintf dprintf vprintf vfprintf vdprintf __{,v}{,f,d}printf_chk puts putchar "
             "{fputs,fwrite,fflush}{,_unlocked} fputc putc perror warn warnx "
             "{,v}syslog __{,v}syslog_chk"},
    {once(), "fgetc getc getchar feof ferror {clearerr,fileno}{,_unlocked} ungetc"},
    {once(), "{fopen,freopen,tmpfile,fseeko,ftello,fsetpos}{,64} fdopen fclose fseek ftell "
             "rewind setlinebuf flockfile funlockfile popen pclose"},
    {once(), "{open,creat,lseek,pwrite,pwritev,truncate,ftruncate,posix_fallocate}{,64} "
             "openat{,64} __open{,at}{,64}_2 close write writev fsync fdatasync dup dup2 isatty memfd_create "
             "access remove rename link symlink unlink mkdir rmdir chdir chmod"},
    {once({a<int[2]>(0)}), "pipe pipe2"},
    {once({a<int[2]>(3)}), "socketpair"},
    {runtime("__ebb_mkstemp"), "mkstemp mkstemp64"},
    {runtime("__ebb_setbuf"), "setbuf"},
    {runtime("__ebb_setvbuf"), "setvbuf"},
    {runtime(""), "__ebb_fmemopen __ebb_open_memstream"},
    {once({a<fpos_t>(1)}), "fgetpos fgetpos64"},
    {once({a<struct stat>(1)}), "{,f,l}stat{,64}"},
    {once({buffer(0, 1)}), "fgets fgets_unlocked {gethostname,getcwd} __{gethostname,getcwd}_chk"},
    {once({buffer(1, 2)}), "readlink __readlink_chk"},
    {runtime("__ebb_fread"), "fread fread_unlocked"},
    {runtime("__ebb_read"), "read"},
    {runtime("__ebb_pread"), "pread pread64"},
    {runtime("__ebb_readv"), "readv"},
    {runtime("__ebb_preadv"), "preadv preadv64"},
    {runtime("__ebb_scanf"), "{,__isoc99_,__isoc23_}scanf"},
    {runtime("__ebb_fscanf"), "{,__isoc99_,__isoc23_}fscanf"},
    {runtime("__ebb_vfscanf"), "{,__isoc99_,__isoc23_}vfscanf"},

    // Mappings.
    {runtime("__ebb_mmap"), "mmap mmap64"},
    {runtime("__ebb_munmap"), "munmap"},
    {runtime("__ebb_msync"), "msync"},
    {once(), "mlock munlock"},

    // Clocks, chance and the process.
    {once(), "clock sleep usleep sched_yield sched_getcpu getpid getppid gettid sysconf getpagesize "
             "get_nprocs getenv secure_getenv setenv unsetenv system signal raise atexit setlocale "
             "pthread_{self,setaffinity_np,setname_np}"},
    {once({a<int>(1)}), "sem_getvalue"},
    {repeatable(), "__fdelt_chk"},
    {once(), "dlsym dlerror"},
    {once({a<time_t>(0)}), "time"},
    {once({a<timeval>(0)}), "gettimeofday"},
    {once({a<timespec>(0)}), "timespec_get"},
    {once({a<timespec>(1)}), "clock_gettime clock_getres nanosleep"},
    {once({a<rusage>(1)}), "getrusage"},
    {once({a<tms>(0)}), "times"},
    {repeatable(), "localtime gmtime ctime asctime difftime"},
    {repeatable({a<tm>(0)}), "mktime"},
    {repeatable({a<tm>(1)}), "localtime_r gmtime_r"},
    {repeatable({buffer(0, 1)}), "strftime"},
    {once(), "rand srand random srandom drand48 lrand48 mrand48 srand48 arc4random"},
    {repeatable({a<unsigned>(0)}), "rand_r"},
    {repeatable({a<unsigned short[3]>(0)}), "erand48 nrand48 jrand48"},
    {repeatable(), "abort exit _exit _Exit quick_exit err errx __assert_fail __stack_chk_fail"},

    // The floating-point environment. Derivative code raises flags of its own.
    {repeatable(), "fegetround fesetround feclearexcept feraiseexcept fesetexceptflag fesetenv "
                   "fesetmode feupdateenv feenableexcept fedisableexcept fegetexcept"},
    {repeatable({a<fenv_t>(0)}), "fegetenv feholdexcept"},
    {repeatable({a<femode_t>(0)}), "fegetmode"},
    {once(), "fetestexcept"},
    {once({a<fexcept_t>(0)}), "fegetexceptflag"},

    // Control.
    {refused("ebb cannot follow a jump out of a function. Return an error code, or throw a C++ "
             "exception."),
     "{,_,sig}longjmp __longjmp_chk {get,set,swap,make}context"},
    {refused("ebb cannot follow another process. Use MPI."), "fork vfork"},
};

#define EXCEPTION_CLASSES                                                                          \
  "{9exception,9bad_alloc,8bad_cast,10bad_typeid,13bad_exception,20bad_array_new_length,"          \
  "17bad_function_call,12bad_weak_ptr,16nested_exception,11logic_error,12domain_error,"            \
  "16invalid_argument,12length_error,12out_of_range,13runtime_error,11range_error,"                \
  "14overflow_error,15underflow_error,12system_error,12future_error,8ios_base7failure}"

#define FILE_OPERATIONS                                                                            \
  "{4copy,9copy_file,12copy_symlink,18create_directories,16create_directory,16create_hard_link,"   \
  "24create_directory_symlink,14create_symlink,12current_path,10equivalent,9file_size,8is_empty,"  \
  "15hard_link_count,15last_write_time,11permissions,6remove,10remove_all,6rename,11resize_file,"  \
  "6status,14symlink_status}"

const Row Libstdcxx[] = {
    // The ABI. A replay initialises a static anew, since its snapshot predates the first time.
    {repeatable({a<uint64_t>(0)}), "__cxa_guard_{acquire,release,abort}"},
    {once(), "__cxa_atexit __cxa_thread_atexit"},
    {repeatable(), "__dynamic_cast __cxa_{bad_cast,bad_typeid,pure_virtual,deleted_virtual} "
                   "__cxa_{begin_catch,get_exception_ptr,rethrow,call_unexpected} "
                   "__cxa_{current_exception_type,throw_bad_array_new_length} _Unwind_Resume "
                   "_ZSt9terminatev _ZSt18uncaught_exceptionv _ZSt19uncaught_exceptionsv"},
    {runtime("__ebb_throw"), "__cxa_throw"},
    {runtime("__ebb_init_exception"), "__cxa_init_primary_exception"},
    {hasStandIn(), "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"},
    {repeatable({a<void *>(0)}), "_ZSt17current_exceptionv _ZNSt15__exception_ptr13exception_ptrC?EPv"},
    {repeatable(), "_ZN{,K}St15__exception_ptr* _ZSt17rethrow_exception* _ZSt??__throw_* "
                   "_ZSt21__glibcxx_assert_fail* _ZN{,K}St" EXCEPTION_CLASSES "*"},

    // Containers.
    {repeatable(), "_ZSt18_Rb_tree_{in,de}crement* _ZSt11_Hash_bytesPKvmm _ZSt15_Fnv_hash_bytesPKvmm "
                   "_ZNKSt4hashIeEclEe _ZNSt19_Sp_make_shared_tag5_S_eq*"},
    {repeatable({referent(0)}), "_ZNKSt8__detail20_Prime_rehash_policy*"},

    // Text, clocks and chance.
    {repeatable({{0, Write::UpTo, 1}}), "_ZSt8to_charsPcS_*"},
    {runtime("__ebb_parse_float"), "_ZSt10from_charsPKcS0_RfSt12chars_format"},
    {runtime("__ebb_parse_double"), "_ZSt10from_charsPKcS0_RdSt12chars_format"},
    {once(), "_ZNSt6chrono3_V212{system,steady}_clock3nowEv _ZN{,K}St13random_device* "
             "_ZNSt6thread20hardware_concurrencyEv"},
    {repeatable(), "_ZNSt3_V2{15system,16generic}_categoryEv"},

    // std::filesystem. Paths.cpp has the functions that make or change a path.
    {repeatable(), "_ZNKSt10filesystem7__cxx114path{7compare,1?has_,17_M_find_extension}* "
                   "_ZNSt10filesystem7__cxx1110hash_value* _ZNKSt10filesystem7__cxx1116filesystem_error*"},
    {once({referent(Write::Last)}), "_ZNSt10filesystem" FILE_OPERATIONS "E*RSt10error_code"},
    {once(), "_ZNSt10filesystem" FILE_OPERATIONS "ERK*"},
    {refused("the entries of a folder are hidden in libstdc++. List them before the request, or in "
             "a function that is declared with EBB_INACTIVE."),
     "_ZN{,K}St10filesystem7__cxx11*directory_iterator*"},

    // What the stand-ins call, and what Effects.h and Transfers.h insert.
    {repeatable(), "__ebb_{first_run,logged_bits,logged_pointer,log_errno,before_write,use_dataset}"},
    {runtime(""), "__ebb_after_{write,input} __ebb_{transfer,statement}_{before,after}"},
    {runtime(""), "__ebb_{end_catch,release_exception,destroy_dead_exception,set_jump_trap} "
                  "__ebb_{fetch_line,fetch_word,fetch_contents,fetch_file_line,take_text} "
                  "__ebb_fetch_{,changed_}path"},
};

#define STRING_STREAMS                                                                             \
  "7__cxx11{15basic_stringbuf,18basic_stringstream,19basic_istringstream,19basic_ostringstream}"
#define FILE_STREAMS "{13basic_filebuf,13basic_fstream,14basic_ifstream,14basic_ofstream}"

const Row Streams[] = {
    {once(), "{fputc,putc,putchar,fgetc,getc,getchar,feof,ferror}_unlocked"},
    {runtime("__ebb_stream_setbuf"), "_ZNSt15basic_streambufIcSt11char_traitsIcEE9pubsetbufEPcl"},
    {hasStandIn(), "_ZN{K,KR,O}St" STRING_STREAMS "*3strEv _ZSt7getline* _ZStrs*basic_string*"},
    {refused("a view of a stream's buffer would dangle in the replay of a step. Use str()."),
     "_ZNKSt" STRING_STREAMS "*4viewEv"},
    {runtime("__ebb_extract_float"), "_ZNSirsERf _ZNSi10_M_extractIfEERSiRT_"},
    {runtime("__ebb_extract_double"), "_ZNSirsERd _ZNSi10_M_extractIdEERSiRT_"},
    {runtime("__ebb_extract_long_double"), "_ZNSirsERe _ZNSi10_M_extractIeEERSiRT_"},
    {runtime("__ebb_extract_complex_float"), "_ZStrsIfc*complex*"},
    {runtime("__ebb_extract_complex_double"), "_ZStrsIdc*complex*"},
    {runtime("__ebb_stream_read"), "_ZNSi4readEPcl"},
    {runtime("__ebb_stream_readsome"), "_ZNSi8readsomeEPcl"},
    {runtime("__ebb_stream_sgetn"), "_ZNSt15basic_streambufIcSt11char_traitsIcEE5sgetnEPcl"},
    {once({buffer(1, 2)}), "_ZNSi{3get,7getline}EPcl* _ZSt17__istream_extractRSiPcl"},
    {once({referent(1)}), "_ZNSirsER* _ZNSi10_M_extract* _ZNSi3getERc "
                          "_ZStrsI{c,}St11char_traitsIcEE*_R{S?_,h,a}"},
    // The program's own code reads a stream's table pointers, to find its virtual base.
    {once({referent(0)}), "_ZNSt7__cxx11*stringstreamIcSt11char_traitsIcESaIcEEC[12]E* "
                          "_ZNSt1[34]basic_*fstreamIcSt11char_traitsIcEEC[12]E* "
                          "_ZNS[oid]C[12]E*"},
    {once(), "_ZN{,K}S[oid]* _ZN{,K}St" STRING_STREAMS "Ic* _ZN{,K}St" FILE_STREAMS "Ic* "
             "_ZN{,K}St{9basic_iosIc,15basic_streambufIc,12__basic_fileIc,8ios_base}* "
             "_ZSt{4endl,4ends,5flush,2ws,16__ostream_insert}Ic* _ZStlsI*basic_ostream* "
             "_ZStrsI*basic_istream*St*_{Set,Reset}* _ZNSt6locale{C[12],D[12],aS,7classic,6global}*"},
};
// clang-format on

} // namespace

const Treatment *findStandardFunction(StringRef Name) {
  static const NameTable<Treatment> All{Libc, Libstdcxx, Streams};
  return All.find(Name);
}

bool isStreamFunction(StringRef Name) {
  static const NameTable<Treatment> OfStreams{Streams};
  return OfStreams.find(Name);
}

} // namespace ebb
