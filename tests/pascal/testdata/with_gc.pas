program with_gc;

uses
  gc, check, order_cases, class_cases, memory_cases, thread_cases, ordinary_heap_cases;

begin
  RunCase;
end.
