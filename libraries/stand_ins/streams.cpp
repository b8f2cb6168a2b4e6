// The functions that fill a std::string from a stream. The string is the program's, so source
// allocates it. The stream is the runtime's business.
#include "libraries/runtime/standard.h"

#include <sstream>

static void assignFetched(std::string &text, ptrdiff_t length) {
  if (length < 0)
    return;
  text.resize(length);
  __ebb_take_text(text.data(), length);
}

static std::string contents(std::stringbuf *buffer, bool clear) {
  std::string text;
  assignFetched(text, __ebb_fetch_contents(*buffer, clear));
  return text;
}

static std::stringbuf *bufferOf(std::stringbuf &buffer) { return &buffer; }
template <class Stream> static std::stringbuf *bufferOf(Stream &stream) { return stream.rdbuf(); }

// Templates that the library has instantiated cannot be specialised, so these go by mangled names.
#define FROM_STREAM                                                                                \
  "IcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE"

std::istream &readUpTo(std::istream &, std::string &, char) asm("_ZSt7getline" FROM_STREAM "S4_");
std::istream &readLine(std::istream &, std::string &) asm("_ZSt7getline" FROM_STREAM);
std::istream &readWord(std::istream &, std::string &) asm("_ZStrs" FROM_STREAM);

std::istream &readUpTo(std::istream &in, std::string &text, char delimiter) {
  assignFetched(text, __ebb_fetch_line(in, delimiter));
  return in;
}

std::istream &readLine(std::istream &in, std::string &text) { return readUpTo(in, text, '\n'); }

std::istream &readWord(std::istream &in, std::string &text) {
  assignFetched(text, __ebb_fetch_word(in));
  return in;
}

/// `str()` with the qualifiers const (K), const & (KR) or && (O).
#define STR(qualifiers, length, Stream, clear)                                                     \
  std::string str##qualifiers(std::Stream &) asm(                                                  \
      "_ZN" #qualifiers "St7__cxx11" #length "basic_" #Stream "IcSt11char_traitsIcESaIcEE3strEv"); \
  std::string str##qualifiers(std::Stream &stream) { return contents(bufferOf(stream), clear); }

#define EVERY_STR(length, Stream)                                                                  \
  STR(K, length, Stream, false) STR(KR, length, Stream, false) STR(O, length, Stream, true)

EVERY_STR(15, stringbuf)
EVERY_STR(18, stringstream)
EVERY_STR(19, istringstream)
EVERY_STR(19, ostringstream)
