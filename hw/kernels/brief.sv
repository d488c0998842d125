// BRIEF-256 on a tile. It sums the 5×5 boxes at a pixel in each cycle, and then makes a test in each.
//
// cotenant kernel: brief(in u8 tile[96][96], in u32 corners[32], out u32 descriptors[32][8])
// cotenant registers: status
// cotenant reset: high
module brief (
    input  wire  clk,
    input  wire  reset,
    input  wire  start,
    output logic ready,

    output wire reg_0_o,
    output wire reg_0_o_vld,

    output wire [11:0] tile_addr,
    input  wire [31:0] tile_dout,
    output wire [ 4:0] corners_addr,
    input  wire [31:0] corners_dout,

    output logic        descriptors_we,
    output logic [ 7:0] descriptors_addr,
    output logic [31:0] descriptors_din
);
  // The point that kernels/vision/geometry.h draws: from a corner to the last pixel of its box.
  function automatic logic [13:0] offset_of(input int point);
    logic [31:0] hash, across, down;
    hash = point + 1024;
    hash = (hash ^ hash >> 16) * 32'h7feb352d;
    hash = (hash ^ hash >> 15) * 32'h846ca68b;
    hash = hash ^ hash >> 16;
    across = (32'(hash[7:0]) + 32'(hash[15:8])) * 27 >> 9;
    down = (32'(hash[23:16]) + 32'(hash[31:24])) * 27 >> 9;
    offset_of = 14'((down - 11) * 96 + across - 11);
  endfunction

  logic [27:0] pattern[256];
  initial for (int i = 0; i < 256; i++) pattern[i] = {offset_of(2 * i), offset_of(2 * i + 1)};

  wire read_valid;
  wire [7:0] pixel;
  wire [6:0] x, y;
  tile_reader reader (
      .valid(read_valid),
      .*
  );

  wire [5*5*8-1:0] pixels;
  tile_window #(5) pixel_window (
      .valid (read_valid),
      .value (pixel),
      .window(pixels),
      .*
  );

  logic [12:0] box;
  always_comb begin
    box = 0;
    for (int i = 0; i < 25; i++) box = box + 13'(pixels[8*i+:8]);
  end

  logic [12:0] boxes[9216];
  logic summing;
  logic [13:0] summed;

  // A step is a corner and a test. Each passes through these stages in turn.
  logic asking, reading, comparing;
  logic [12:0] ask_step, read_step, compare_step;
  logic [27:0] offsets;
  logic [12:0] first, second;
  logic is_corner;

  wire [7:0] corner_x = corners_dout[7:0];
  wire [7:0] corner_y = corners_dout[15:8];
  wire is_in_core = corner_x >= 16 && corner_x < 80 && corner_y >= 16 && corner_y < 80;
  wire [13:0] centre = is_in_core ? 14'(corner_y) * 14'd96 + 14'(corner_x) : 14'd4656;

  always_ff @(posedge clk) begin
    summing <= read_valid;
    summed  <= 14'(y) * 14'd96 + 14'(x);
    if (summing) boxes[summed] <= box;

    asking <= (summing && summed == 14'd9215) || (asking && !(&ask_step));
    ask_step <= asking ? ask_step + 13'd1 : 13'd0;

    {reading, read_step} <= {asking, ask_step};
    offsets <= pattern[ask_step[7:0]];

    {comparing, compare_step} <= {reading, read_step};
    first <= boxes[centre+offsets[27:14]];
    second <= boxes[centre+offsets[13:0]];
    is_corner <= corners_dout != 0;

    descriptors_we <= comparing && &compare_step[4:0];
    descriptors_addr <= compare_step[12:5];
    descriptors_din <= {is_corner && first < second, descriptors_din[31:1]};

    if (descriptors_we && &descriptors_addr) ready <= 1;
    if (start || reset) begin
      {summing, asking, reading, comparing, descriptors_we} <= 5'd0;
      ready <= reset;
    end
  end

  assign corners_addr = ask_step[12:8];
  assign reg_0_o = 1;
  assign reg_0_o_vld = reading && corners_dout != 0 && !is_in_core;
endmodule
