// One of a kernel's registers. The shell and the kernel both write it, and the shell wins.
module cotenant_register #(
    parameter int INDEX = 0
) (
    input wire clk,
    input wire resetn,

    input  wire        host_en,
    input  wire        host_we,
    input  wire [15:0] host_addr,
    input  wire [31:0] host_wdata,
    output wire [31:0] host_rdata,  // 0 unless this register was addressed

    input  wire         write,
    input  wire  [31:0] written,
    output logic [31:0] value
);
  logic addressed;
  wire hit = host_en && host_addr == 16'(INDEX);

  always_ff @(posedge clk) begin
    addressed <= hit;
    if (!resetn) value <= 32'd0;
    else if (hit && host_we) value <= host_wdata;
    else if (write) value <= written;
  end

  assign host_rdata = addressed ? value : 32'd0;
endmodule
