#include "compiler/hls/emitter/IdentifierAllocator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <algorithm>

using llvm::StringRef;

namespace mlird::hls {
namespace {

constexpr StringRef reservedWords =
    // Keywords
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class compl concept const consteval "
    "constexpr constinit const_cast continue contract_assert co_await "
    "co_return co_yield decltype default delete do double dynamic_cast else "
    "enum explicit export extern false float for friend goto if inline int "
    "long main mutable namespace new noexcept not not_eq nullptr operator or "
    "or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    // Names that the emitted code uses
    "bit_cast globals half hls std wide_quotient wide_remainder wide_to_float "
    // Macros, and C library declarations that a function cannot overload
    "alloca assert daylight environ errno i386 linux math_errhandling offsetof "
    "sched_priority signgam stderr stdin stdout timezone uint ulong unix "
    "ushort va_arg va_list BIAS BUFSIZ BYTE_ORDER CHAR_BIT CLOCKS_PER_SEC "
    "CPU_SETSIZE CSIGNAL DECIMAL_DIG FILE INFINITY INLINE LONG_BIT L_ctermid "
    "L_cuserid L_tmpnam MAXFLOAT MAX_CANON MAX_INPUT NAN NFDBITS NULL NZERO "
    "PIPE_BUF P_tmpdir TIMER_ABSTIME TIME_UTC WCONTINUED WEOF WEXITED WNOHANG "
    "WNOWAIT WORD_BIT WSTOPPED WUNTRACED";

bool isReserved(StringRef name) {
  static const llvm::StringSet<> words(llvm::from_range,
                                       llvm::split(reservedWords, ' '));
  if (words.contains(name))
    return true;
  // The name patterns of the macros and types that the headers define.
  static const llvm::Regex reservedPatterns(
      "^(ap_[a-z_]*[a-z]|(u?int[0-9]+|size|ptrdiff|time|float|double)_t|"
      "E[A-Z0-9]{2,}|SIG[A-Z0-9]+|SNAN[A-Z0-9]*|M_[A-Z0-9_]+(l|f[0-9]*x?)|"
      "[A-Z0-9_]+_(ENDIAN|MAX|MIN|WIDTH)|"
      "(ADJ|AP|ATOMIC|CLOCK|CLONE|DBL|DOUBLE|EXIT|FD|FE|FLOAT|FLT|FP|HALF|HLS|"
      "HUGE|ITIMER|LC|LDBL|M|MATH|MOD|NL|PTHREAD|RENAME|SCHED|SEEK|STA)_"
      "[A-Z0-9_]*[A-Z0-9])$");
  bool mayMatchPattern = llvm::isUpper(name.front()) ||
                         name.starts_with("ap_") || name.ends_with("_t");
  return mayMatchPattern && name.size() > 2 && reservedPatterns.match(name);
}

std::string sanitizeIdentifier(StringRef requestedName) {
  std::string name;
  for (char character : requestedName) {
    if (llvm::isAlnum(character))
      name += character;
    else if (!name.ends_with('_'))
      name += '_';
  }
  if (name.size() > 1 && name[0] == '_' && !llvm::isLower(name[1]))
    name.erase(0, 1);
  if (name.empty() || llvm::isDigit(name.front()))
    name.insert(0, "v");
  return isReserved(name) ? name + "_" : name;
}

} // namespace

bool IdentifierAllocator::isValidIdentifier(StringRef requestedName) {
  return sanitizeIdentifier(requestedName) == requestedName;
}

std::string IdentifierAllocator::allocate(StringRef requestedName) {
  std::string name = sanitizeIdentifier(requestedName);
  if (!usedNames.insert(name).second)
    return allocateNumbered(name.ends_with('_') ? name : name + "_", 2);
  allocations.push_back({name, "", 0});
  return name;
}

std::string IdentifierAllocator::allocateNumbered(StringRef prefix,
                                                  unsigned first) {
  unsigned &next = nextNumber[prefix];
  Allocation allocation{"", prefix.str(), next};
  next = std::max(next, first);
  do
    allocation.name = sanitizeIdentifier(prefix.str() + std::to_string(next++));
  while (!usedNames.insert(allocation.name).second);
  allocations.push_back(allocation);
  return allocation.name;
}

IdentifierAllocator::Scope::~Scope() {
  for (; allocator.allocations.size() > initialAllocationCount;
       allocator.allocations.pop_back()) {
    const Allocation &allocation = allocator.allocations.back();
    allocator.usedNames.erase(allocation.name);
    allocator.nextNumber[allocation.prefix] = allocation.previousNumber;
  }
}

} // namespace mlird::hls
