// Reals in C++ streams, as bytes and as text.
#include "common.h"

#include <charconv>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

constexpr int N = 5, Bytes = N * sizeof(double);

void put(std::ostream &out, const double *values) {
  out.write(reinterpret_cast<const char *>(values), Bytes);
}

double take(std::istream &in) {
  double values[N];
  REQUIRE(in.read(reinterpret_cast<char *>(values), Bytes).good());
  return consume(values, N);
}

struct MemoryBuffer : std::streambuf {
  MemoryBuffer(char *begin, size_t bytes) { setg(begin, begin, begin + bytes); }
};

struct Sink : std::streambuf {
  std::streamsize xsputn(const char *more, std::streamsize count) override {
    bytes.append(more, count);
    return count;
  }
  int overflow(int more) override { return bytes += static_cast<char>(more), more; }
  std::string bytes;
};

} // namespace

FILE_OBJECTIVE(file_streams) {
  {
    std::ofstream out(first_name, std::ios::binary);
    out << "time " << 0.5 << '\n';
    put(out, x);
  }
  {
    std::ofstream out(first_name, std::ios::app);
    put(out, x + 9);
  }
  std::ifstream in(first_name);
  std::string word;
  double time;
  (in >> word >> time).ignore();
  double first = take(in);
  return time * first * take(in);
}

FILE_OBJECTIVE(buffers_are_copied) {
  std::stringstream memory;
  put(memory, x);
  std::ofstream(first_name) << memory.rdbuf();
  std::ifstream in(first_name);
  std::vector<char> bytes(std::istreambuf_iterator<char>(in), {});
  MemoryBuffer buffer(bytes.data(), bytes.size());
  std::istream again(&buffer);
  return take(again);
}

OBJECTIVE(string_streams_in_steps) {
  double sum = 0;
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    std::ostringstream out;
    put(out, x + step);
    std::istringstream in(out.str()), moved(std::move(in));
    x[step + 1] += 0.1 * take(moved);
    sum += x[step + 1];
  }
  return sum;
}

OBJECTIVE(borrowed_buffer_in_steps) {
  double u = x[0];
  for (int step = 0; step < 6; ++step) {
    ebb_checkpoint_binomial(2);
    char digits[16] = {};
    std::ostringstream out;
    out.rdbuf()->pubsetbuf(digits, sizeof digits);
    out << 1 + step % 3;
    u += 0.1 * std::atoi(digits) * std::sin(u);
  }
  return u;
}

FILE_OBJECTIVE(options_between_logging) {
  static const std::string option = "0.25 2";
  std::ofstream log(first_name);
  double u = x[0];
  for (int step = 0; step < 4; ++step) {
    std::ostringstream line;
    line << "step " << std::setw(3) << step << ": " << u << ' ' << std::to_string(u * u);
    log << line.str() << std::endl;
    std::string copy = option;
    double rate, scale;
    std::istringstream(copy) >> rate >> scale;
    u += rate * std::sin(scale * u) * std::stod(std::to_string(step));
  }
  return u;
}

OBJECTIVE(logged_to_own_buffer) {
  Sink sink;
  std::ostream log(&sink);
  std::string line = std::to_string(x[0]);
  log.write(line.data(), line.size()) << x[1];
  return x[0] * x[1];
}

STOPPING_OBJECTIVE(bytes_in_own_buffer) {
  Sink sink;
  std::ostream out(&sink);
  double values[N];
  put(out, x);
  std::memcpy(values, sink.bytes.data(), Bytes);
  return consume(values, N);
}

STOPPING_OBJECTIVE(to_string_and_stod) { return std::stod("0" + std::to_string(x[0])) * x[1]; }

STOPPING_OBJECTIVE(string_stream_text) {
  std::stringstream text;
  text << "speed " << x[0];
  std::string line, word;
  std::getline(text, line);
  double value;
  std::istringstream(line) >> word >> value;
  return value * x[1];
}

STOPPING_OBJECTIVE(chars_and_back) {
  char text[32];
  double value = 0;
  std::from_chars(text, std::to_chars(text, std::end(text), x[0]).ptr, value);
  return value * x[1];
}
