#include "config/http.hpp"

#include <gmock/gmock.h>

#include "formats/yaml.hpp"

namespace ct::config {
namespace {

Result<Http> http_section(const std::string& yaml) {
  CT_ASSIGN(const formats::YamlNode root, formats::parse_yaml(yaml));
  Http http;
  CT_TRY(read_http(root.find("http"), http));
  return http;
}

TEST(HttpAddress, IsLoopbackUnlessAnotherHostIsNamed) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases{
      {"9400", "127.0.0.1:9400", true},     {":9400", "127.0.0.1:9400", true},
      {"LocalHost:0", "127.0.0.1:0", true}, {"127.8.0.1:65535", "127.8.0.1:65535", true},
      {"[0:0::1]:80", "[::1]:80", true},    {"0.0.0.0:80", "0.0.0.0:80", false},
      {"[::]:80", "[::]:80", false},        {"192.0.2.127:80", "192.0.2.127:80", false}};
  for (const auto& [written, meant, is_loopback] : cases) {
    const HttpAddress address = parse_http_address(written).value();
    EXPECT_EQ(to_string(address), meant);
    EXPECT_EQ(address.is_loopback(), is_loopback) << written;
  }
}

TEST(HttpAddress, RefusesWhatItWouldHaveToGuess) {
  for (const char* written : {"", ":", "localhost", "127.0.0.1", "65536", "-1", "80x", "[::1]"})
    EXPECT_THAT(parse_http_address(written).error().message, testing::HasSubstr("up to 65535"));
  for (const char* written : {"::1:80", "::1", "lab:80", "127.1:80", "http://127.0.0.1:80", "[:80"})
    EXPECT_THAT(parse_http_address(written).error().message, testing::HasSubstr("in numbers"));
}

TEST(HttpToken, LosesWhatEditorsAdd) {
  EXPECT_EQ(parse_http_token("\xEF\xBB\xBF"
                             "0123456789abc+/=\r\n")
                .value(),
            "0123456789abc+/=");
}

TEST(HttpToken, IsRefusedWithoutBeingQuoted) {
  for (const std::string& bytes : {std::string("secret-15-bytes"), "secret" + std::string(507, 'x'),
                                   std::string("secret-first-line\nand-a-second")}) {
    const auto token = parse_http_token(bytes);
    ASSERT_FALSE(token);
    EXPECT_THAT(token.error().message, testing::Not(testing::HasSubstr("secret")));
  }
}

TEST(HttpSection, IsOffUnlessItListens) {
  EXPECT_EQ(http_section("version: 1").value(), Http{});
  EXPECT_EQ(http_section("http: {token_file: /t}").value(), (Http{.token_file = "/t"}));
  EXPECT_EQ(http_section("http:\n  listen: '[::1]:9400'").value().listen,
            (HttpAddress{"::1", 9400}));
}

TEST(HttpSection, NamesTheLineOfAMistake) {
  for (const char* mistake : {"listen: lab", "listen: [1]", "token_file: t", "port: 80"}) {
    EXPECT_THAT(http_section(std::string("http:\n  ") + mistake).error().message,
                testing::HasSubstr("line 2"));
  }
  EXPECT_THAT(http_section("http: 9400").error().message, testing::HasSubstr("{listen: 9400}"));
}

}  // namespace
}  // namespace ct::config
