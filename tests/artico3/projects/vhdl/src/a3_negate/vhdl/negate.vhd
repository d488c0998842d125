library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.words.all;

entity Negate is
  generic (C_ADDR_WIDTH : integer := 16);
  port (
    clk, reset, start : in std_logic;
    ready : out std_logic;
    bram_0_clk, bram_0_rst, bram_0_en, bram_0_we : out std_logic;
    bram_1_clk, bram_1_rst, bram_1_en, bram_1_we : out std_logic;
    bram_0_addr, bram_1_addr : out std_logic_vector(C_ADDR_WIDTH - 1 downto 0);
    bram_0_din, bram_1_din : out word;
    bram_0_dout, bram_1_dout, values : in word);
end Negate;

architecture behaviour of Negate is
  type state_t is (idle, reading, writing);
  signal state : state_t;
  signal i : unsigned(C_ADDR_WIDTH - 1 downto 0);
begin
  bram_0_clk <= clk;
  bram_1_clk <= clk;
  bram_0_rst <= not reset;
  bram_1_rst <= not reset;
  bram_0_en <= '1';
  bram_0_we <= '0';
  bram_0_din <= (others => '0');
  bram_1_en <= '1';
  bram_1_we <= '1' when state = writing else '0';
  bram_0_addr <= std_logic_vector(i);
  bram_1_addr <= std_logic_vector(i);
  bram_1_din <= std_logic_vector(-signed(bram_0_dout));

  process (clk, reset)
  begin
    if reset = '0' then
      state <= idle;
      ready <= '1';
      i <= (others => '0');
    elsif rising_edge(clk) then
      case state is
        when idle =>
          if start = '1' then
            state <= reading;
            ready <= '0';
            i <= (others => '0');
          end if;
        when reading =>
          state <= writing;
        when writing =>
          i <= i + 1;
          state <= reading;
          if i = unsigned(values) - 1 then
            state <= idle;
            ready <= '1';
          end if;
      end case;
    end if;
  end process;
end behaviour;
