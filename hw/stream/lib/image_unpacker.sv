// Takes the packets of 128×128 images, and passes on the pixels of those that come whole and in
// order. A packet has 14 bytes of header, 18 of padding and eight rows. Its padding begins with its
// index in the image (two bytes, big-endian) and the image's number (four).
//
// Index 0 begins an image, and abandons any other. Any other packet that is out of turn is ignored.
module image_unpacker (
    input wire clk,
    input wire reset,

    input  wire [31:0] s_tdata,
    input  wire [ 3:0] s_tkeep,
    input  wire        s_tlast,
    input  wire        s_tvalid,
    output wire        s_tready,

    input  wire         may_begin,
    output wire         begins,      // for one cycle before an image's pixels
    output wire         completes,   // the image's last pixels are about to follow
    output logic [15:0] ether_type,  // of the image, from `begins` on
    output logic [31:0] number,

    output logic [31:0] pixels,
    output logic        pixels_valid,
    input  wire         pixels_ready
);
  localparam logic [8:0] HeadWords = 9'd8, LastWord = 9'd263;
  localparam logic [1:0] Receive = 2'd0, Judge = 2'd1, Feed = 2'd2;

  logic [1:0] state;
  logic [31:0] payload[256];
  logic [8:0] at;  // a word of the packet, or of its payload while that is fed
  logic [15:0] packet_type, packet_index;
  logic [31:0] packet_number;
  logic [3:0] expected;  // 0 between images

  wire is_first = packet_index == 16'd0;
  wire is_next = !is_first && packet_index == 16'(expected) && packet_number == number;

  assign s_tready = state == Receive;
  assign begins = state == Judge && is_first && may_begin;
  assign completes = state == Judge && is_next && expected == 4'd15;

  always_ff @(posedge clk) begin
    case (state)
      Receive:
      if (s_tvalid) begin
        if (at == 9'd3) {packet_index[7:0], packet_index[15:8], packet_type} <= s_tdata;
        if (at == 9'd4) packet_number <= s_tdata;
        payload[8'(at-HeadWords)] <= s_tdata;
        if (at <= LastWord) at <= at + 9'd1;
        if (s_tlast) at <= '0;
        if (s_tlast && at == LastWord && s_tkeep == 4'hf) state <= Judge;
      end

      Judge:
      if (begins) begin
        ether_type <= packet_type;
        number <= packet_number;
        expected <= 4'd1;
        state <= Feed;
      end else if (is_next) begin
        expected <= expected + 4'd1;
        state <= Feed;
      end else if (!is_first) begin
        state <= Receive;
      end

      default:
      if (!pixels_valid || pixels_ready) begin
        pixels <= payload[at[7:0]];
        pixels_valid <= !at[8];
        at <= at[8] ? 9'd0 : at + 9'd1;
        if (at[8]) state <= Receive;
      end
    endcase

    if (reset) begin
      state <= Receive;
      at <= '0;
      expected <= '0;
      pixels_valid <= 1'b0;
    end
  end
endmodule
