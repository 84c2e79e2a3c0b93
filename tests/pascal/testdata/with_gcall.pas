{ Compile it with -dGCALL. }
program with_gcall;

uses
  gc, gcall, check, order_cases, class_cases, memory_cases, thread_cases, rtl_cases;

begin
  RunCase;
end.
