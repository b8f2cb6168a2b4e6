#include "fortran/runtime/units.h"

#include <climits>

extern "C" {
void *_FortranAioBeginInquireUnit(int unit, const char *sourceFile, int sourceLine);
bool _FortranAioInquireCharacter(void *statement, uint64_t keyword, char *text, size_t length);
bool _FortranAioInquireLogical(void *statement, uint64_t keyword, bool *answer);
bool _FortranAioInquireInteger64(void *statement, uint64_t keyword, int64_t *answer, int kind);
int _FortranAioEndIoStatement(void *statement);
}

namespace ebb::fortran {
namespace {

using runtime::files::Place;

class Inquiry {
public:
  explicit Inquiry(int unit) : statement(_FortranAioBeginInquireUnit(unit, nullptr, 0)) {}
  Inquiry(const Inquiry &) = delete;
  ~Inquiry() { _FortranAioEndIoStatement(statement); }

  bool logical(std::string_view keyword) const {
    bool answer = false;
    _FortranAioInquireLogical(statement, encode(keyword), &answer);
    return answer;
  }

  int64_t integer(std::string_view keyword) const {
    int64_t answer = 0;
    _FortranAioInquireInteger64(statement, encode(keyword), &answer, sizeof answer);
    return answer;
  }

  std::string text(std::string_view keyword, size_t room = 16) const {
    std::string answer(room, ' ');
    _FortranAioInquireCharacter(statement, encode(keyword), answer.data(), room);
    return answer.erase(answer.find_last_not_of(' ') + 1);
  }

private:
  /// flang takes a keyword as a number in base 26, with a leading one.
  static uint64_t encode(std::string_view keyword) {
    uint64_t number = 1;
    for (char letter : keyword)
      number = 26 * number + (letter - 'A');
    return number;
  }

  void *statement;
};

} // namespace

Connection Connection::of(int unit) {
  Connection connection;
  Inquiry ask(unit);
  connection.isOpen = ask.logical("OPENED");
  if (!connection.isOpen)
    return connection;
  if (ask.logical("NAMED"))
    connection.name = ask.text("NAME", PATH_MAX);
  const std::string access = ask.text("ACCESS");
  connection.isSequential = access == "SEQUENTIAL";
  connection.recordLength = access == "DIRECT" ? ask.integer("RECL") : 0;
  connection.position = connection.recordLength
                            ? (ask.integer("NEXTREC") - 1) * connection.recordLength
                            : ask.integer("POS") - 1;
  return connection;
}

Place Connection::place(int unit, bool writing) const {
  enum { Errors = 0, Input = 5, Output = 6 };
  if (isOpen && name.empty() && (unit == Errors || unit == Input || unit == Output))
    return {};
  if (!isOpen || !name.empty())
    return Place::ofPath((isOpen ? name : "fort." + std::to_string(unit)).c_str(), writing);
  // No object has an address like that of a unit's number.
  return Place::ofBuffer(reinterpret_cast<void *>(~uintptr_t{static_cast<uint32_t>(unit)}));
}

} // namespace ebb::fortran
