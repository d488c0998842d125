// Takes one frame from a port, and shows it to the mover only when it is whole. So a port that
// pauses, or never ends its frame, holds up nobody else.
module stream_inbox (
    input logic clk,
    input logic open,  // while 0, it takes nothing and forgets what it has

    input  logic [31:0] s_tdata,
    input  logic [ 3:0] s_tkeep,
    input  logic        s_tlast,
    input  logic        s_tvalid,
    output logic        s_tready,

    output logic        full,
    output logic [10:0] bytes,    // so far; a frame that does not fit is cut at over 1,520
    input  logic        read,
    input  logic [ 8:0] read_at,
    output logic [31:0] word,     // a cycle after `read`
    input  logic        empty     // the mover has finished with the frame
);
  localparam logic [8:0] LastWord = 9'd380;

  logic [31:0] memory[512];
  logic skipping;  // the rest of a frame that was cut

  // Only a frame's last beat may be short.
  function automatic logic [10:0] kept(input logic [3:0] keep);
    kept = keep[3] ? 11'd4 : keep[2] ? 11'd3 : keep[1] ? 11'd2 : {10'd0, keep[0]};
  endfunction

  always_ff @(posedge clk) begin
    if (!open) begin
      s_tready <= 1'b0;
      full <= 1'b0;
      bytes <= '0;
      skipping <= 1'b0;
    end else if (full) begin
      if (read) word <= memory[read_at];
      if (empty) begin
        full  <= 1'b0;
        bytes <= '0;
      end
    end else if (!s_tready) begin
      s_tready <= 1'b1;
    end else if (s_tvalid) begin
      if (skipping) begin
        skipping <= !s_tlast;
      end else begin
        memory[bytes[10:2]] <= s_tdata;
        bytes <= bytes + (s_tlast ? kept(s_tkeep) : 11'd4);
        if (s_tlast || bytes[10:2] == LastWord) begin
          full <= 1'b1;
          s_tready <= 1'b0;
          skipping <= !s_tlast;
        end
      end
    end
  end
endmodule
