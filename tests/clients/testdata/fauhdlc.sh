# Compiles a chain of counters from VHDL.
{
  cat <<'END'
library ieee;
use ieee.std_logic_1164.all;

entity divider is
  port (clock : in std_logic; half : out std_logic);
end entity;

architecture behaviour of divider is
begin
  toggle : process
    variable state : std_logic := '0';
  begin
    half <= state;
    wait on clock;
    if clock = '1' then
      state := not state;
    end if;
  end process;
end architecture;

library ieee;
use ieee.std_logic_1164.all;

entity chain is
end entity;

architecture structure of chain is
END
  printf '  signal s%d : std_logic;\n' {0..300}
  echo begin
  for i in {1..300}; do
    echo "  d$i : divider port map (clock => s$((i - 1)), half => s$i);"
  done
  cat <<'END'
  drive : process
  begin
    for i in 1 to 64 loop
      s0 <= '0';
      wait for 1 sec;
      s0 <= '1';
      wait for 1 sec;
    end loop;
    wait;
  end process;
end architecture;
END
} >chain.vhdl
fauhdlc --output chain.code chain.vhdl
cksum chain.code
