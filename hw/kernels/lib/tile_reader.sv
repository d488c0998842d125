// Reads a 96×96 tile from its bank, a pixel in each cycle.
module tile_reader (
    input wire clk,
    input wire reset,
    input wire start,

    output wire [11:0] tile_addr,
    input  wire [31:0] tile_dout,

    output logic       valid,
    output wire  [7:0] pixel,
    output logic [6:0] x,
    output logic [6:0] y
);
  logic reading;
  logic [13:0] place;
  logic [1:0] lane;

  always_ff @(posedge clk) begin
    valid <= reading;
    lane  <= place[1:0];
    if (reading) begin
      place   <= place + 14'd1;
      reading <= place != 14'd9215;
    end
    if (valid) begin
      x <= x == 7'd95 ? 7'd0 : x + 7'd1;
      if (x == 7'd95) y <= y + 7'd1;
    end
    if (start || reset) begin
      {place, x, y, valid} <= 29'd0;
      reading <= !reset;
    end
  end

  assign tile_addr = place[13:2];
  assign pixel = tile_dout[8*lane+:8];
endmodule
