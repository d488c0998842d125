// For up to 32 queries at once, the nearest of up to 512 descriptors, and how near the next is. It
// takes a word of the map in each cycle.
//
// cotenant kernel: hamming(const u32 map[][8], in u32 queries[n<=32][8], out u32 nearest[n][3])
// cotenant registers: count(map), count(queries)
// cotenant bank: 16KiB
// cotenant reset: high
module hamming (
    input  wire clk,
    input  wire reset,
    input  wire start,
    output wire ready,

    input wire [12:0] reg_0_i,
    input wire [ 8:0] reg_1_i,

    output wire [11:0] map_addr,
    input  wire [31:0] map_dout,
    output wire [ 7:0] queries_addr,
    input  wire [31:0] queries_dout,

    output wire         nearest_we,
    output wire  [ 6:0] nearest_addr,
    output logic [31:0] nearest_din
);
  localparam logic [1:0] Idle = 0, Loading = 1, Searching = 2, Writing = 3;
  localparam logic [8:0] None = 9'h1ff;

  function automatic logic [8:0] ones_in(input logic [31:0] word);
    logic [31:0] sums;
    sums = word - (word >> 1 & 32'h55555555);
    sums = (sums & 32'h33333333) + (sums >> 2 & 32'h33333333);
    sums = sums + (sums >> 4) & 32'h0f0f0f0f;
    ones_in = 9'(sums[7:0] + sums[15:8] + sums[23:16] + sums[31:24]);
  endfunction

  // The word at `place` comes from its bank a cycle later, as the word at `arrived`.
  logic [1:0] phase, arriving;
  logic [12:0] place;
  logic [11:0] arrived;
  logic [4:0] row;
  logic [1:0] column;

  wire [32*27-1:0] found;
  for (genvar query = 0; query < 32; query++) begin : g_query
    logic [31:0] words[8];
    logic [8:0] partial, index, best, second;
    wire [8:0] total = (arrived[2:0] == 0 ? 9'd0 : partial) + ones_in(words[arrived[2:0]] ^ map_dout);

    always_ff @(posedge clk) begin
      if (arriving == Loading && arrived[7:3] == query) words[arrived[2:0]] <= queries_dout;
      partial <= total;
      if (arriving == Searching && &arrived[2:0]) begin
        if (total < best) {index, best, second} <= {arrived[11:3], total, best};
        else if (total < second) second <= total;
      end
      if (start) {best, second} <= {None, None};
    end
    assign found[27*query+:27] = {index, best, second};
  end

  wire [12:0] results = 13'(reg_1_i[8:3]) * 13'd3;
  wire [12:0] length = phase == Searching ? reg_0_i : phase == Loading ? 13'(reg_1_i) : results;
  wire is_over = place == length;

  always_ff @(posedge clk) begin
    arriving <= is_over ? Idle : phase;
    arrived  <= place[11:0];
    if (phase != Idle) begin
      place <= is_over ? 13'd0 : place + 13'd1;
      if (is_over) phase <= phase + 2'd1;
    end
    if (nearest_we) {row, column} <= column == 2 ? {row + 5'd1, 2'd0} : {row, column + 2'd1};
    if (start || reset) begin
      {place, arriving, row, column} <= 22'd0;
      phase <= reset ? Idle : Loading;
    end
  end

  wire [26:0] leaving = found[27*row+:27];
  always_comb begin
    nearest_din = {23'd0, column == 0 ? leaving[26:18] : column == 1 ? leaving[17:9] : leaving[8:0]};
    if ((column == 2 ? leaving[8:0] : leaving[17:9]) == None) nearest_din = 32'hffffffff;
  end

  assign ready = phase == Idle;
  assign map_addr = place[11:0];
  assign queries_addr = place[7:0];
  assign nearest_addr = place[6:0];
  assign nearest_we = phase == Writing && !is_over;
endmodule
