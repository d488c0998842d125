#include "fpga/bitstream/parts.hpp"
#include "tests/boards/fixture.hpp"

namespace ct::test {
namespace {

using fpga::ByteOrder;
using fpga::read_bitstream;
using fpga::to_loadable;

std::string why_not(std::string_view file, std::string_view part = "") {
  return refusal_of(to_loadable(file, part)).message;
}

// Each die's stream ends by passing the next one's on.
Stream with_dies(const Words& idcodes) {
  Stream stream;
  stream.sync(16).frames(idcodes.front(), Words(6, 1)).desync().no_ops(3);
  if (idcodes.size() == 1) return stream;
  const Stream inner = with_dies(Words(idcodes.begin() + 1, idcodes.end()));
  stream.raw({0xAA995566}).command(11).reset_crc().write(0x1E, inner.words());
  return stream.command(5).desync().no_ops(3);
}

TEST(Bitstreams, ComputeTheCrcThatEndsEveryFullOneOfThe7Series) {
  std::uint32_t crc = 0;
  for (const auto& [address, word] :
       {std::pair{4, 10}, {4, 3}, {4, 5}, {1, 0x03BE0000}, {6, 0x501}, {5, 0x501}}) {
    crc = fpga::extend_crc(crc, address, word);
  }
  EXPECT_EQ(crc, 0xE3AD7EA5);
}

TEST(Bitstreams, ReadTheHeaderAsVivadoSpellsIt) {
  using namespace std::string_literals;
  const std::string payload = partial_for(kZynq7020).bin();
  const std::string file =
      "\0\x09\x0F\xF0\x0F\xF0\x0F\xF0\x0F\xF0\0\0\1a\0\x11top;PARTIAL=TRUE\0"
      "b\0\x0C"
      "7z020clg400\0c\0\2D\0d\0\2T\0e\0\0\0"s +
      static_cast<char>(payload.size()) + payload;
  const fpga::Bitstream read = value_of(read_bitstream(file));
  EXPECT_EQ(read.header->design_name(), "top");
  EXPECT_EQ(read.part(), "xc7z020");
  EXPECT_EQ(read.is_partial(), true);
  EXPECT_EQ(read.packets.crcs_right, 2U);
  EXPECT_EQ(fpga::to_bit(*read.header, read.payload), file);
}

TEST(Bitstreams, ComeOutTheSameFromEveryForm) {
  const Stream stream = full_for(kZynq7020);
  for (const std::string& file :
       {stream.bin(), stream.swapped(), stream.bit("7z020clg400"), "\xFF\xFF\xFF" + stream.bin(),
        stream.bit("7z020clg400") + std::string(5, '\0'), fpga::to_bit({}, stream.swapped())}) {
    EXPECT_EQ(value_of(to_loadable(file, "xc7z020")), stream.swapped());
    const fpga::Bitstream read = value_of(read_bitstream(file));
    EXPECT_EQ(fpga::to_bin(read, ByteOrder::plain), stream.bin());
    EXPECT_EQ(read.is_partial(), false);
    EXPECT_THAT(read.warnings(), IsEmpty());
  }
}

TEST(Bitstreams, LoseTheirPaddingOnlyWhereTheZynqWouldMissTheSyncWord) {
  const auto padded = [](std::uint32_t idcode) {
    return Stream().raw({~0U, 0xBB, 0x11220044}).sync(64).frames(idcode, {1}).desync();
  };
  const std::string full = value_of(to_loadable(padded(kZynq7020).bin(), ""));
  EXPECT_EQ(full.find("\x66\x55\x99\xAA"), 124U);
  EXPECT_EQ(value_of(to_loadable(padded(kZynq7020).bit("7z020", "top;PARTIAL=TRUE"), "")),
            padded(kZynq7020).swapped());
  EXPECT_EQ(value_of(to_loadable(padded(kAlveoU250).bin(), "")), padded(kAlveoU250).swapped());
}

TEST(Bitstreams, AreRefusedWhereverTheyAreCut) {
  const Stream stream = Stream().sync().frames(kZynq7020, Words(7, 13)).desync();
  const Stream nested = with_dies({kAlveoU250, 0x04B22093, 0x04B24093});
  for (const std::string& file : {stream.bin(), stream.swapped(), stream.bit("7z020clg400"),
                                  nested.bit("xcu250-figd2104-2L-e")}) {
    for (std::size_t size = 1; size < file.size(); ++size)
      EXPECT_THAT(why_not(file.substr(0, size)), HasSubstr("cut short")) << size;
  }
  EXPECT_THAT(why_not(""), HasSubstr("empty"));
  // Neither a header that was made to fit nor padding hides it.
  const std::string half = stream.bin().substr(0, stream.bin().size() - 8);
  EXPECT_THAT(why_not(fpga::to_bit({}, half)), HasSubstr("cut short"));
  EXPECT_THAT(why_not(half + std::string(64, '\xFF')), HasSubstr("cut short"));
  EXPECT_THAT(why_not(half + std::string(64, '\0')), HasSubstr("cut short"));
}

TEST(Bitstreams, AreRefusedWhenABitOfTheirFramesOrPacketsFlips) {
  const std::string file = partial_for(kZynq7020).swapped();
  const std::size_t frames = file.find("\x78\x56\x34\x12");
  for (std::size_t bit = 0; bit < 5 * 32; ++bit) {
    std::string damaged = file;
    damaged[frames + bit / 8] ^= static_cast<char>(1U << bit % 8);
    EXPECT_THAT(why_not(damaged), HasSubstr("is not the CRC"));
  }
  EXPECT_THAT(why_not(Stream().sync().raw({0xE0000000}).desync().bin()),
              HasSubstr("0xe0000000 at byte 56 begins no packet"));
  EXPECT_THAT(why_not(Stream().sync().raw({0x50000001, 0}).desync().bin()),
              HasSubstr("begins no packet"));
  EXPECT_THAT(why_not(partial_for(kZynq7020).raw({0x12345678}).bin()), HasSubstr("damaged"));
  EXPECT_THAT(why_not(partial_for(kZynq7020).bit("7z020") + "more"), HasSubstr("damaged"));
}

TEST(Bitstreams, AreOnlyWarnedOfWhenNoCrcIsAsVivadoComputesThem) {
  const std::string file = Stream().sync().reset_crc().write(0, {5}).desync().bin();
  EXPECT_THAT(value_of(read_bitstream(file)).warnings(), ElementsAre(HasSubstr("CRCs")));
}

TEST(Bitstreams, MayHaveSeveralSections) {
  Stream stream = partial_for(kZynqUltraScale9);
  stream.sync(16).frames(kZynqUltraScale9, Words(9, 0xAA995566)).desync().no_ops(16);
  const std::string whole = stream.bin();
  const fpga::Packets packets = value_of(read_bitstream(whole)).packets;
  EXPECT_EQ(packets.sections, 2U);
  EXPECT_EQ(packets.frame_words, 17U);
  EXPECT_EQ(packets.crcs_right, 4U);
  EXPECT_THAT(why_not(stream.raw({~0U, 0xBB, 0x11220044}).bin()), HasSubstr("cut short"));
}

TEST(Bitstreams, MayHoldTheStreamsOfOtherDies) {
  const Words idcodes{kAlveoU250, 0x04B22093, 0x04B24093, 0x04B25093};
  const std::string file = with_dies(idcodes).swapped();
  const fpga::Packets packets = value_of(read_bitstream(file)).packets;
  EXPECT_EQ(packets.idcodes, idcodes);
  EXPECT_EQ(packets.dies, 4U);
  EXPECT_EQ(packets.crcs_right, 8U);
  EXPECT_TRUE(to_loadable(file, "xcu250-figd2104-2L-e"));
  EXPECT_THAT(why_not(with_dies(Words(9, kAlveoU250)).bin()), HasSubstr("more dies"));
  EXPECT_THAT(why_not(Stream().sync().write(0x1E, {0xAA995566, 0x30004002, 1}).desync().bin()),
              HasSubstr("runs past its die's stream"));
}

TEST(Bitstreams, AreCheckedAsFarAsEncryptionAllows) {
  const Stream stream =
      Stream().sync().write(11, {1, 2, 3, 4}).write(0x1A, {6}).raw(Words(6, 0xDEADBEEF));
  const std::string file = stream.bit("7z020clg400");
  EXPECT_TRUE(value_of(read_bitstream(file)).packets.encrypted);
  EXPECT_TRUE(to_loadable(file, "xc7z020"));
  EXPECT_THAT(why_not(file, "xc7z010"), HasSubstr("wrong part"));
  const std::string bin = stream.bin();
  EXPECT_THAT(value_of(read_bitstream(bin)).warnings(), ElementsAre(HasSubstr("not its part")));
  EXPECT_THAT(why_not(bin.substr(0, bin.size() - 4)), HasSubstr("6 encrypted words, and 5"));
}

TEST(Bitstreams, AreToldFromFilesThatLookLikeThem) {
  const std::pair<std::string, const char*> cases[] = {
      {"\x1F\x8B\x08", "gzip"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {std::string(32, '\xFE') + "\x66\x55\x99\xAA" + "XNLX", "boot image"},
      {std::string(32, '\xFF') + "\x55\x99\xAA\x66", "-disablebitswap"},
      {partial_for(0x04001093).bit("6slx9tqg144"), "7 series or a later one"},
      {"module top;\n", "no Xilinx bitstream"}};
  for (const auto& [file, advice] : cases) EXPECT_THAT(why_not(file), HasSubstr(advice));
}

TEST(Parts, AreKnownInEverySpelling) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"7z020clg400", "xc7z020", "clg400"},
      {" xc7z020clg400-1 ", "xc7z020", "clg400"},
      {"XC7Z020-1CLG484C", "xc7z020", "clg484"},
      {"xa7z020", "xc7z020", ""},
      {"xc7z007sclg400-1", "xc7z007s", "clg400"},
      {"xc7a35ticsg324-1L", "xc7a35t", "csg324"},
      {"7s15ftgb196", "xc7s15", "ftgb196"},
      {"XCZU9EG-ffvb1156-2-e", "xczu9eg", "ffvb1156"},
      {"xcvu9p_CIV-flga2104-2L-e", "xcvu9p", "flga2104"},
      {"xck26-sfvc784-2LV-c", "xck26", "sfvc784"},
      {"xcu250", "xcu250", ""}};
  for (const auto& [text, device, package] : cases) {
    const fpga::Part part = value_of(fpga::parse_part(text));
    EXPECT_EQ(part.device, device);
    EXPECT_EQ(part.package, package);
    EXPECT_FALSE(part.idcodes.empty()) << text;
  }
  for (const char* unknown : {"xc7z0200", "xc7z02", "xcu2500", "xczu28dr-ffvg1517-2-e"})
    EXPECT_THAT(value_of(fpga::parse_part(unknown)).idcodes, IsEmpty());
  for (const char* none : {"", "zynq", "0x", "0x123456789", "xc7z020/x"})
    EXPECT_FALSE(fpga::parse_part(none)) << none;
}

TEST(Parts, AreComparedByIdcodeAndByHeader) {
  const Stream revised = partial_for(kZynq7020 | 0x20000000);
  for (const char* same : {"xc7z020", "XC7Z020CLG400-1", "0x13727093"})
    EXPECT_TRUE(to_loadable(revised.bit("7z020clg400"), same)) << same;
  EXPECT_THAT(why_not(revised.bin(), "xc7z010"),
              HasSubstr("wrong part: it is for xc7z020 (IDCODE 0x23727093), not xc7z010"));
  EXPECT_THAT(why_not(revised.bit("7z020clg484"), "xc7z020clg400"), HasSubstr("7z020clg484"));
  const std::string relabelled = revised.bit("7z010clg400");
  for (const char* either : {"xc7z010", "xc7z020"})
    EXPECT_THAT(why_not(relabelled, either), HasSubstr("wrong part"));
  EXPECT_THAT(value_of(read_bitstream(relabelled)).warnings(),
              ElementsAre(HasSubstr("its header names xc7z010")));
  for (const std::uint32_t idcode : {kZynqUltraScale9, 0x04738093U})
    EXPECT_TRUE(to_loadable(partial_for(idcode).bit("xczu9cg-ffvb1156-2-e"), "xczu9eg"));
  EXPECT_THAT(why_not(Stream().sync().desync().bin(), "xc7z020"), HasSubstr("no IDCODE"));
}

TEST(Parts, AreNotGuessed) {
  const Stream stream = partial_for(0x04ABC093);
  const std::string bin = stream.bin();
  EXPECT_EQ(value_of(read_bitstream(bin)).part(), "");
  EXPECT_THAT(why_not(bin, "xc7z020"), HasSubstr("unknown to this release (IDCODE 0x04ABC093)"));
  EXPECT_THAT(why_not(bin, "xczu28dr"), HasSubstr("give that IDCODE as the part"));
  EXPECT_TRUE(to_loadable(bin, "0x04ABC093"));
  EXPECT_TRUE(to_loadable(stream.bit("xczu28dr-ffvg1517-2-e"), "xczu28dr"));
  EXPECT_THAT(why_not(stream.bit("xczu28dr-ffvg1517-2-e"), "xczu48dr"), HasSubstr("xczu28dr"));
  EXPECT_THAT(why_not(stream.bit("7z020clg400"), "xc7z020"), HasSubstr("wrong part"));
}

}  // namespace
}  // namespace ct::test
