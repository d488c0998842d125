// Makes the packets that image_unpacker takes. It begins one only when it has all of its pixels, so
// an image that is abandoned leaves no frame open. The switch fills in the addresses.
module image_packer (
    input wire clk,
    input wire reset,

    output wire        may_begin,  // nothing would be lost that could still be sent
    input  wire        begins,
    input  wire        completes,
    input  wire [15:0] ether_type,
    input  wire [31:0] number,

    input  wire [31:0] pixels,
    input  wire        pixels_valid,
    output wire        pixels_ready,

    output logic [31:0] m_tdata,
    output wire  [ 3:0] m_tkeep,
    output logic        m_tlast,
    output logic        m_tvalid,
    input  wire         m_tready
);
  localparam logic [8:0] HeadWords = 9'd8, LastWord = 9'd263;

  logic [31:0] payload[256];
  logic [7:0] filled;
  logic [8:0] at;
  logic [3:0] index;
  logic sending;
  logic finishing;  // an image whose pixels have all come in

  assign may_begin = !sending && !finishing;
  assign pixels_ready = !sending;
  assign m_tkeep = 4'hf;

  always_ff @(posedge clk) begin
    if (m_tready) m_tvalid <= 1'b0;
    if (completes) finishing <= 1'b1;

    if (begins) begin
      filled <= '0;
      index  <= '0;
    end else if (!sending) begin
      if (pixels_valid) begin
        payload[filled] <= pixels;
        filled <= filled + 8'd1;
        sending <= filled == 8'd255;
      end
    end else if (!m_tvalid || m_tready) begin
      m_tdata <= at >= HeadWords ? payload[8'(at-HeadWords)]
               : at == 9'd3 ? {8'(index), 8'd0, ether_type} : at == 9'd4 ? number : '0;
      m_tlast <= at == LastWord;
      m_tvalid <= 1'b1;
      at <= at == LastWord ? 9'd0 : at + 9'd1;
      if (at == LastWord) begin
        sending <= 1'b0;
        index   <= index + 4'd1;
        if (index == 4'd15) finishing <= 1'b0;
      end
    end

    if (reset) begin
      {sending, finishing, m_tvalid} <= 3'd0;
      filled <= '0;
      at <= '0;
    end
  end
endmodule
