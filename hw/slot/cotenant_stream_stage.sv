// A stage of a stream whose outputs all come from registers, and which passes a beat every cycle.
module cotenant_stream_stage #(
    parameter int WIDTH = 37
) (
    input wire clk,
    input wire resetn,

    input  wire  [WIDTH-1:0] s_beat,
    input  wire              s_valid,
    output logic             s_ready,

    output logic [WIDTH-1:0] m_beat,
    output logic             m_valid,
    input  wire              m_ready
);
  // The beat that came while the output was stalled. It is there while `s_ready` is 0.
  logic [WIDTH-1:0] spare;

  always_ff @(posedge clk) begin
    if (!resetn) begin
      m_valid <= 1'b0;
      s_ready <= 1'b1;
    end else if (m_ready || !m_valid) begin
      m_beat  <= s_ready ? s_beat : spare;
      m_valid <= s_valid || !s_ready;
      s_ready <= 1'b1;
    end else if (s_valid && s_ready) begin
      spare   <= s_beat;
      s_ready <= 1'b0;
    end
  end
endmodule
