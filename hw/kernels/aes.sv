// Encrypts one block with AES-256 (FIPS 197). Each of 60 cycles makes one word of the key schedule
// and one column of a round. A column's first byte is its word's lowest.
//
// cotenant kernel: aes(in u8 key[32], in u8 plain[16], out u8 cipher[16])
// cotenant reset: high
module aes (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    output wire [ 2:0] key_addr,
    input  wire [31:0] key_dout,
    output wire [ 1:0] plain_addr,
    input  wire [31:0] plain_dout,

    output wire        cipher_we,
    output wire [ 1:0] cipher_addr,
    output wire [31:0] cipher_din
);
  localparam logic [5:0] LastStep = 59;

  // Multiplies each byte by x in GF(2^8).
  function automatic logic [31:0] doubled(input logic [31:0] bytes);
    logic [31:0] carries;
    carries = (bytes >> 7) & 32'h01010101;
    doubled = ((bytes & 32'h7f7f7f7f) << 1) ^ (carries << 4) ^ (carries << 3) ^ (carries << 1) ^
        carries;
  endfunction

  function automatic logic [31:0] rotated(input logic [31:0] bytes);
    rotated = {bytes[7:0], bytes[31:8]};
  endfunction

  // The banks are read a cycle ahead of the step that uses their words.
  logic fetching, working;
  logic [5:0] fetch, step;
  wire [3:0] round = step[5:2];

  logic [255:0] schedule;  // its last eight words, the newest highest
  wire [31:0] newest = schedule[255:224];
  wire [31:0] substituted_key;
  aes_substitute key_boxes (
      .bytes(newest),
      .substituted(substituted_key)
  );

  logic [31:0] key_word;
  always_comb begin
    if (step < 8) key_word = key_dout;
    else if (step[1:0] != 0) key_word = schedule[31:0] ^ newest;
    else if (step[2]) key_word = schedule[31:0] ^ substituted_key;
    else key_word = schedule[31:0] ^ rotated(substituted_key) ^ (32'd1 << (step[5:3] - 3'd1));
  end

  // The state turns by a column at each step, so ShiftRows always takes its diagonal.
  logic [127:0] state;
  logic [95:0] made;  // this round's earlier columns
  wire [31:0] shifted;
  aes_substitute state_boxes (
      .bytes({state[127:120], state[87:80], state[47:40], state[7:0]}),
      .substituted(shifted)
  );

  wire [31:0] pairs = shifted ^ rotated(shifted);
  wire [31:0] mixed = doubled(pairs) ^ rotated(shifted) ^ rotated(rotated(pairs));
  wire [31:0] column = key_word ^ (round == 0 ? plain_dout : round == 14 ? shifted : mixed);

  always_ff @(posedge clk) begin
    fetching <= !reset && (start || (fetching && fetch != LastStep));
    fetch <= fetching ? fetch + 6'd1 : 6'd0;
    working <= !reset && fetching;
    step <= fetch;
    if (working) begin
      schedule <= {key_word, schedule[255:32]};
      made <= {column, made[95:32]};
      state <= &step[1:0] ? {column, made} : {state[31:0], state[127:32]};
    end
  end

  assign ready = !(fetching || working);
  assign key_addr = fetch[2:0];
  assign plain_addr = fetch[1:0];
  assign cipher_we = working && round == 14;
  assign cipher_addr = step[1:0];
  assign cipher_din = column;
endmodule
