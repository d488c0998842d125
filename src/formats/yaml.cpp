#include "formats/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "core/text.hpp"
#include "formats/csv_text.hpp"
#include "formats/encoding.hpp"

namespace ct::formats {
namespace {

constexpr std::size_t kMaxDepth = 8;

// With aliases expanded. A value counts as its text and kNodeBytes.
constexpr std::size_t kMaxTreeBytes = std::size_t{2} << 20U;
constexpr std::size_t kNodeBytes = 128;

std::size_t bytes_of(const YamlNode& node) {
  std::size_t bytes = kNodeBytes + node.key.size() + node.text.size();
  for (const YamlNode& child : node.children) bytes += bytes_of(child);
  return bytes;
}

// yaml-cpp's own tree would keep repeated keys silently, and share what aliases name. Its parser
// can only be stopped by an exception.
class Builder final : public YAML::EventHandler {
 public:
  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(begin(YamlNode::Kind::empty, mark, anchor));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Open scalar = begin(YamlNode::Kind::text, mark, anchor);
    scalar.node.text = trim_spaces(value);
    finish(std::move(scalar));
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto named = anchors_.find(anchor);
    if (named == anchors_.end()) throw YAML::ParserException(mark, "an alias stands inside itself");
    charge(mark, bytes_of(named->second));
    finish({.node = named->second, .mark = mark});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back(begin(YamlNode::Kind::list, mark, anchor));
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back(begin(YamlNode::Kind::map, mark, anchor));
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::map<std::string, int> lines;  // of a map's keys
    bool awaits_value = false;
  };

  void charge(const YAML::Mark& mark, std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ <= kMaxTreeBytes) return;
    throw YAML::ParserException(mark, "too many values, once aliases are expanded");
  }

  Open begin(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() > kMaxDepth) throw YAML::ParserException(mark, "nested too deeply");
    charge(mark, kNodeBytes);
    return {{.kind = kind, .where = fmt::format("line {}", mark.line + 1)}, mark, anchor};
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    finish(std::move(done));
  }

  void finish(Open done) {
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = done.node;
    if (open_.empty()) {
      root_ = std::move(done.node);
    } else if (Open& parent = open_.back(); parent.node.kind == YamlNode::Kind::list) {
      parent.node.children.push_back(std::move(done.node));
    } else if (std::exchange(parent.awaits_value, !parent.awaits_value)) {
      YamlNode& entry = parent.node.children.back();
      done.node.key = std::move(entry.key);
      done.node.where = std::move(entry.where);
      entry = std::move(done.node);
    } else {
      add_key(parent, done);
    }
  }

  static void add_key(Open& map, const Open& key) {
    const std::string& text = key.node.text;
    if (text.empty()) throw YAML::ParserException(key.mark, "a key must be a name, as in slots: 4");
    if (text == "<<") {
      throw YAML::ParserException(key.mark, "merge keys (<<) are not read; write the keys out");
    }
    const int line = key.mark.line + 1;
    if (const auto [first, is_new] = map.lines.emplace(name_key(text), line); !is_new) {
      throw YAML::ParserException(
          key.mark, fmt::format("'{}' was already given on line {}; keep one of the two",
                                printable(text, 60), first->second));
    }
    map.node.children.push_back({.key = text, .where = fmt::format("line {}", line)});
  }

  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t bytes_ = 0;
};

void replace_all(std::string& text, std::string_view from, char to) {
  std::string replaced;
  for (std::string_view rest = text; !rest.empty();) {
    const bool matches = rest.starts_with(from);
    replaced += matches ? to : rest[0];
    rest.remove_prefix(matches ? from.size() : 1);
  }
  text = std::move(replaced);
}

// UTF-8 with plain line ends and spaces. The parser's own words for tabs would mislead.
Result<std::string> clean_text(std::string_view bytes) {
  std::string text;
  for (TextDecoder decoder(source_of(bytes)); !decoder.done();) {
    CT_TRY(decoder.append_to(text));
  }
  replace_all(text, "\r\n", '\n');
  replace_all(text, "\r", '\n');
  replace_all(text, "\xc2\xa0", ' ');
  std::string clean;
  std::size_t number = 1;
  for (std::string_view rest = text; !rest.empty(); ++number) {
    const std::string_view line = take_until(rest, '\n');
    const std::string_view content = trim(line);
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') == std::string_view::npos) {
      clean += line;
    } else if (!content.empty() && !content.starts_with('#')) {
      return fail(COTENANT_INVALID, "line {}: YAML cannot be indented with tabs; use spaces",
                  number);
    }
    clean += '\n';
  }
  return clean;
}

// A kernel's name may hold dots, so the longest key that is there goes first.
YamlNode& step_into(YamlNode& map, std::string_view& path, const std::string& where) {
  for (std::size_t end = path.size(); end != 0 && end != std::string_view::npos;
       end = path.rfind('.', end - 1)) {
    const std::string_view key = path.substr(0, end);
    const YamlNode* child = map.find(key);
    if (!child || std::ranges::count(child->key, '.') != std::ranges::count(key, '.')) continue;
    path.remove_prefix(std::min(end + 1, path.size()));
    return map.children[child - map.children.data()];
  }
  map.children.push_back(
      {.key = std::string(take_until(path, '.')), .where = where, .added = true});
  return map.children.back();
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view child_key) const {
  const std::string wanted = name_key(child_key);
  const auto child = std::ranges::find_if(
      children, [&](const YamlNode& node) { return name_key(node.key) == wanted; });
  return child == children.end() ? nullptr : &*child;
}

Result<YamlNode> parse_yaml(std::string_view bytes) {
  if (bytes.size() > kMaxYamlBytes) {
    return fail(COTENANT_LIMIT, "the file has {}, and YAML may have at most {}",
                format_bytes(bytes.size()), format_bytes(kMaxYamlBytes));
  }
  CT_ASSIGN(const std::string text, clean_text(bytes));
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    Builder first;
    Builder second;
    parser.HandleNextDocument(first);
    parser.HandleNextDocument(second);
    if (const YamlNode extra = second.take(); extra.kind != YamlNode::Kind::empty || parser) {
      return fail(COTENANT_INVALID,
                  "{}: more follows the document's end; check the indentation, and keep to one "
                  "document",
                  extra.where);
    }
    return first.take();
  } catch (const YAML::Exception& error) {
    const bool is_syntax = error.msg.starts_with("illegal") || error.msg.starts_with("end of") ||
                           error.msg == YAML::ErrorMsg::UNKNOWN_TOKEN;
    return fail(
        COTENANT_INVALID, "line {}: {}{}", std::max(error.mark.line, 0) + 1, printable(error.msg),
        is_syntax ? "; check the indentation, brackets and colons here and just above" : "");
  }
}

Result<void> set_value(YamlNode& root, const Override& change) {
  const std::string where = fmt::format("setting {}", printable(change.key, 100));
  std::string_view path = trim(change.key);
  if (path.empty() || path.ends_with('.') || path.size() > kMaxCsvNameBytes) {
    return fail(COTENANT_INVALID, "{}: write a path of keys, such as overheads.load_ms", where);
  }
  YamlNode* node = &root;
  while (!path.empty()) {
    if (node->kind == YamlNode::Kind::empty) node->kind = YamlNode::Kind::map;
    if (node->kind != YamlNode::Kind::map) {
      return fail(COTENANT_INVALID, "{}: {} has no keys", where, printable(node->key, 60));
    }
    node = &step_into(*node, path, where);
  }
  node->where = where;
  node->text = trim_spaces(change.value);
  node->kind = node->text.empty() ? YamlNode::Kind::empty : YamlNode::Kind::text;
  node->children.clear();
  if (node->kind == YamlNode::Kind::text) return {};
  return fail(COTENANT_INVALID, "{}: the value is empty; give one", where);
}

}  // namespace ct::formats
