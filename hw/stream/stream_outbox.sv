// Holds one whole frame for a port, which takes it at its own pace.
module stream_outbox (
    input logic clk,
    input logic open,  // while 0, it forgets its frame, even one that is half sent

    output logic        busy,
    input  logic        write,
    input  logic [ 8:0] write_at,
    input  logic [31:0] word,
    input  logic        commit,    // the frame is written
    input  logic [10:0] bytes,

    output logic [31:0] m_tdata,
    output logic [ 3:0] m_tkeep,
    output logic        m_tlast,
    output logic        m_tvalid,
    input  logic        m_tready
);
  logic [31:0] memory[512];
  logic [8:0] read_at;
  logic [10:0] left;  // bytes

  always_ff @(posedge clk) begin
    if (!open) begin
      busy <= 1'b0;
      // The slot's next design can read these wires, valid or not.
      m_tdata <= '0;
      m_tkeep <= '0;
      m_tlast <= 1'b0;
      m_tvalid <= 1'b0;
    end else if (!busy) begin
      if (write) memory[write_at] <= word;
      if (commit) begin
        busy <= 1'b1;
        read_at <= '0;
        left <= bytes;
      end
    end else if (!m_tvalid || m_tready) begin
      if (m_tvalid && m_tlast) begin
        busy <= 1'b0;
        m_tvalid <= 1'b0;
      end else begin
        m_tdata <= memory[read_at];
        m_tkeep <= {left > 11'd3, left > 11'd2, left > 11'd1, 1'b1};
        m_tlast <= left <= 11'd4;
        m_tvalid <= 1'b1;
        read_at <= read_at + 9'd1;
        left <= left - 11'd4;
      end
    end
  end
endmodule
