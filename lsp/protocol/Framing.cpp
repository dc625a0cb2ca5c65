#include "lsp/protocol/Framing.h"

#include "lsp/ipc/Frame.h"

#include "llvm/Support/JSON.h"

#include <cstdint>
#include <cstring>
#include <simdjson.h>
#include <string>
#include <utility>

namespace mlird::protocol {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr size_t readSize = 64 << 10;
constexpr uint64_t maxMessageBytes = uint64_t(2) << 30;
constexpr size_t maxHeaderBytes = 4 << 10;
constexpr unsigned maxDepth = 256;
/// The padding on each side of a body. simdjson reads past the end, and writes
/// ahead of its read position.
constexpr size_t paddingSize = 128;
static_assert(paddingSize >= 2 * simdjson::SIMDJSON_PADDING);

Json createDiscardedValue() { return Json(Json::value_t::discarded); }

/// Replaces escaped lone surrogates in `bytes` by U+FFFD. Clients send them if
/// the document contains one.
void replaceLoneSurrogates(llvm::MutableArrayRef<char> bytes) {
  llvm::StringRef json(bytes.data(), bytes.size());
  auto isEscape = [&](size_t offset, unsigned first) {
    unsigned unit;
    return json.substr(offset, 2) == "\\u" &&
           !json.substr(offset + 2, 4).getAsInteger(16, unit) &&
           (unit & 0xFC00) == first;
  };
  for (size_t offset = json.find('\\'); offset != llvm::StringRef::npos;
       offset = json.find('\\', offset + 2)) {
    if (isEscape(offset, 0xD800) && isEscape(offset + 6, 0xDC00))
      offset += 6;
    else if (isEscape(offset, 0xD800) || isEscape(offset, 0xDC00))
      std::memcpy(&bytes[offset + 2], "FFFD", 4);
  }
}

/// A parser of one message body, which is padded on each side.
class BodyParser {
public:
  BodyParser(ondemand::parser &parser, std::string body)
      : parser(parser), body(std::move(body)) {}

  Json parseMessage() {
    replaceLoneSurrogates({body.data() + paddingSize, size()});
    auto document =
        parser.iterate(body.data() + paddingSize, size(), size() + paddingSize);
    if (document.error() == simdjson::UTF8_ERROR) {
      Json message =
          BodyParser(parser, llvm::json::fixUTF8(body)).parseMessage();
      if (message.is_object())
        message[notUtf8Key] = true;
      return message;
    }
    try {
      if (document.type() != ondemand::json_type::object)
        return size() < readSize &&
                       Json::accept(body.substr(paddingSize, size()))
                   ? Json()
                   : createDiscardedValue();
      Json message;
      convertValue(document.get_value(), message, 0);
      bool hasMore = !document.current_location().error();
      if (hasMore)
        return createDiscardedValue();
      if (mainString) {
        body.resize(mainLength);
        *mainString = std::move(body);
      }
      return message;
    } catch (const simdjson::simdjson_error &) {
      return createDiscardedValue();
    }
  }

private:
  size_t size() const { return body.size() - 2 * paddingSize; }

  void convertValue(ondemand::value value, Json &json, unsigned depth) {
    if (depth > maxDepth)
      throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
    switch (value.type()) {
    case ondemand::json_type::object:
      json = Json::object();
      for (ondemand::field field : value.get_object()) {
        std::string key(field.unescaped_key().value());
        if (json.contains(key))
          throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
        convertValue(field.value(), json[key], depth + 1);
      }
      return;
    case ondemand::json_type::array:
      json = Json::array();
      for (ondemand::value element : value.get_array())
        convertValue(element, json.emplace_back(), depth + 1);
      return;
    case ondemand::json_type::string:
      return convertString(value, json);
    case ondemand::json_type::number:
      if (int64_t integer; !value.get(integer))
        json = integer;
      else
        json = double(value);
      return;
    case ondemand::json_type::boolean:
      json = bool(value);
      return;
    case ondemand::json_type::null:
      if (!value.is_null())
        throw simdjson::simdjson_error(simdjson::N_ATOM_ERROR);
    }
  }

  void convertString(ondemand::value value, Json &json) {
    if (size() < readSize || value.raw_json_token().size() <= size() / 2) {
      json = value.get_string().value();
      return;
    }
    // One string is most of the body. Unescape it in place, over the consumed
    // bytes, and reuse the body's allocation for it.
    auto *start = reinterpret_cast<uint8_t *>(body.data());
    mainLength =
        parser.unescape(value.get_raw_json_string(), start).value().size();
    json = "";
    mainString = &json.get_ref<std::string &>();
  }

  ondemand::parser &parser;
  std::string body;
  std::string *mainString = nullptr;
  size_t mainLength = 0;
};

} // namespace

struct MessageReader::State {
  InputStyle style;
  ondemand::parser parser;
  /// The input buffer. The bytes from `begin` to `end` are received but not
  /// consumed.
  std::string buffer;
  size_t begin = 0, end = 0;
  bool isAtEnd = false;
  std::optional<uint64_t> contentLength;
  /// The padded body, allocated after the headers.
  std::string body;
  /// The number of body bytes not yet received; unset until the headers end.
  std::optional<uint64_t> remainingBodySize;

  llvm::StringRef getUnreadBytes() const {
    return llvm::StringRef(buffer).slice(begin, end);
  }
  bool isReadingIntoBody() const {
    return remainingBodySize > 0 && !body.empty() && begin == end;
  }
  char *getBodyEnd() {
    return body.data() + body.size() - paddingSize - *remainingBodySize;
  }

  std::optional<llvm::StringRef> popLine() {
    size_t length = getUnreadBytes().find('\n');
    if (length == llvm::StringRef::npos) {
      bool isOverlong = style == InputStyle::Standard &&
                        getUnreadBytes().size() > maxHeaderBytes;
      if (begin == end || !(isAtEnd || isOverlong))
        return std::nullopt;
      length = getUnreadBytes().size() - 1;
    }
    llvm::StringRef line = getUnreadBytes().take_front(length + 1);
    begin += line.size();
    return line;
  }

  Json parseBody(std::string padded) {
    // A parser retains the memory of its largest input.
    ondemand::parser temporaryParser;
    ondemand::parser &selectedParser =
        padded.size() < readSize ? parser : temporaryParser;
    return BodyParser(selectedParser, std::move(padded)).parseMessage();
  }

  bool readHeaders() {
    constexpr llvm::StringLiteral name = "content-length:";
    while (std::optional<llvm::StringRef> line = popLine()) {
      // After an incorrect length, the header follows the remainder of the
      // previous body.
      if (size_t offset = line->rfind_insensitive(name); offset != name.npos) {
        uint64_t length;
        llvm::StringRef digits = line->drop_front(offset + name.size()).trim();
        contentLength = digits.getAsInteger(10, length) ? 0 : length;
      } else if (line->trim().empty() && contentLength) {
        remainingBodySize = std::exchange(contentLength, std::nullopt);
        if (*remainingBodySize <= maxMessageBytes)
          ipc::allocateBuffer(body, *remainingBodySize + 2 * paddingSize);
        return true;
      }
    }
    return false;
  }

  std::optional<Json> popStandardMessage() {
    if (!remainingBodySize && !readHeaders())
      return std::nullopt;
    // The body of an oversized message is read as headers, and is thus skipped
    // even if its length was incorrect.
    if (body.empty()) {
      remainingBodySize.reset();
      return createDiscardedValue();
    }
    llvm::StringRef bytes = getUnreadBytes().take_front(*remainingBodySize);
    llvm::copy(bytes, getBodyEnd());
    begin += bytes.size();
    *remainingBodySize -= bytes.size();
    if (*remainingBodySize > 0)
      return std::nullopt;
    remainingBodySize.reset();
    return parseBody(std::exchange(body, {}));
  }

  std::optional<Json> popDelimitedMessage() {
    while (std::optional<llvm::StringRef> line = popLine()) {
      if (!line->trim().starts_with("//"))
        body += *line;
      else if (line->trim() == "// -----")
        if (std::optional<Json> message = parseDelimitedBody())
          return message;
    }
    return isAtEnd ? parseDelimitedBody() : std::nullopt;
  }

  std::optional<Json> parseDelimitedBody() {
    std::string text = std::exchange(body, {}), padding(paddingSize, ' ');
    if (llvm::StringRef(text).trim().empty())
      return std::nullopt;
    return parseBody(padding + text + padding);
  }
};

MessageReader::MessageReader(InputStyle style)
    : state(std::make_unique<State>()) {
  state->style = style;
}

MessageReader::~MessageReader() = default;

llvm::MutableArrayRef<char> MessageReader::getWritableBuffer() {
  State &s = *state;
  if (s.isReadingIntoBody())
    return {s.getBodyEnd(), size_t(*s.remainingBodySize)};
  std::memmove(s.buffer.data(), s.buffer.data() + s.begin, s.end - s.begin);
  s.end -= std::exchange(s.begin, 0);
  if (s.buffer.size() < s.end + readSize / 2)
    s.buffer.resize(s.end + readSize);
  return {s.buffer.data() + s.end, s.buffer.size() - s.end};
}

void MessageReader::commitBytes(size_t size) {
  state->isAtEnd = size == 0;
  if (state->isReadingIntoBody())
    *state->remainingBodySize -= size;
  else
    state->end += size;
}

std::optional<Json> MessageReader::popMessage() {
  return state->style == InputStyle::Standard ? state->popStandardMessage()
                                              : state->popDelimitedMessage();
}

} // namespace mlird::protocol
