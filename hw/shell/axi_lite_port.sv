// An AXI4-Lite slave that passes on one access of a whole word at a time.
module axi_lite_port (
    input logic clk,
    input logic resetn,

    input  logic [19:0] awaddr,
    input  logic        awvalid,
    output logic        awready,
    input  logic [31:0] wdata,
    input  logic        wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  logic        bready,
    input  logic [19:0] araddr,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rvalid,
    input  logic        rready,

    // `request` is a pulse. The next three stay as they are until `done`, which is a later pulse.
    output logic        request,
    output logic        write,
    output logic [17:0] address,     // of a word
    output logic [31:0] write_data,
    input  logic        done,
    input  logic [31:0] read_data
);
  logic busy;
  wire  unused = &{awaddr[1:0], araddr[1:0]};

  assign awready = request && write;
  assign wready  = awready;
  assign arready = request && !write;
  assign bresp   = 2'b00;
  assign rresp   = 2'b00;

  always_ff @(posedge clk) begin
    request <= 1'b0;
    if (!resetn) begin
      busy   <= 1'b0;
      write  <= 1'b0;
      bvalid <= 1'b0;
      rvalid <= 1'b0;
    end else if (!busy) begin
      // When both wait, they take turns.
      if (awvalid && wvalid && !(arvalid && write)) begin
        busy       <= 1'b1;
        request    <= 1'b1;
        write      <= 1'b1;
        address    <= awaddr[19:2];
        write_data <= wdata;
      end else if (arvalid) begin
        busy    <= 1'b1;
        request <= 1'b1;
        write   <= 1'b0;
        address <= araddr[19:2];
      end
    end else if (done) begin
      bvalid <= write;
      rvalid <= !write;
      rdata  <= read_data;
    end else if ((bvalid && bready) || (rvalid && rready)) begin
      busy   <= 1'b0;
      bvalid <= 1'b0;
      rvalid <= 1'b0;
    end
  end
endmodule
