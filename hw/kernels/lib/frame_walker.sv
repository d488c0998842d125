// The addresses with which a 128×128 frame goes from one bank through a filter to another.
module frame_walker (
    input  wire  clk,
    input  wire  reset,
    input  wire  start,
    output logic ready,

    output wire         image_en,
    output logic [11:0] image_addr,
    output logic        s_valid,
    input  wire         s_ready,

    input  wire         result_we,
    input  wire         m_last,
    output logic [11:0] result_addr
);
  logic reading;

  assign image_en = reading && s_ready;

  always_ff @(posedge clk) begin
    if (s_ready) s_valid <= reading;
    if (image_en) begin
      image_addr <= image_addr + 12'd1;
      reading <= !(&image_addr);
    end
    if (result_we) begin
      result_addr <= result_addr + 12'd1;
      ready <= m_last;
    end
    if (start || reset) begin
      {image_addr, result_addr, s_valid} <= 25'd0;
      reading <= !reset;
      ready <= reset;
    end
  end
endmodule
