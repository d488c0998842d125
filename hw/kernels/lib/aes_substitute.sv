// AES's S-box on each byte of a word.
module aes_substitute (
    input  wire [31:0] bytes,
    output wire [31:0] substituted
);
  // Entry 0 is leftmost.
  localparam logic [2047:0] Entries = {
    256'h637c777bf26b6fc5_3001672bfed7ab76_ca82c97dfa5947f0_add4a2af9ca472c0,
    256'hb7fd9326363ff7cc_34a5e5f171d83115_04c723c31896059a_071280e2eb27b275,
    256'h09832c1a1b6e5aa0_523bd6b329e32f84_53d100ed20fcb15b_6acbbe394a4c58cf,
    256'hd0efaafb434d3385_45f9027f503c9fa8_51a3408f929d38f5_bcb6da2110fff3d2,
    256'hcd0c13ec5f974417_c4a77e3d645d1973_60814fdc222a9088_46eeb814de5e0bdb,
    256'he0323a0a4906245c_c2d3ac629195e479_e7c8376d8dd54ea9_6c56f4ea657aae08,
    256'hba78252e1ca6b4c6_e8dd741f4bbd8b8a_703eb5664803f60e_613557b986c11d9e,
    256'he1f8981169d98e94_9b1e87e9ce5528df_8ca1890dbfe64268_41992d0fb054bb16
  };

  logic [7:0] box[256];
  initial for (int i = 0; i < 256; i++) box[i] = Entries[8*(255-i)+:8];

  assign substituted = {box[bytes[31:24]], box[bytes[23:16]], box[bytes[15:8]], box[bytes[7:0]]};
endmodule
