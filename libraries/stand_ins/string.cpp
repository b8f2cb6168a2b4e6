// The members of std::string and its kin that libstdc++ keeps to itself, from the system's own
// headers. With source, their writes and allocations are seen, so a replay repeats them.
#include <string>

namespace std {
template class allocator<char>;
template class basic_string<char>;
template string operator+(const string &, const string &);
template string operator+(const char *, const string &);
template string operator+(char, const string &);
template void string::_M_construct(char *, char *, forward_iterator_tag);
template void string::_M_construct(const char *, const char *, forward_iterator_tag);
} // namespace std
