{ What the other units share. It is initialised before cthreads, and starts the collector. }
unit tansu_base;

{$i tansu_mode.inc}

{ Only Tansu has a library of this name, so the system's Boehm cannot be linked by mistake. }
{$linklib tansu}
{$linklib c}

interface

{$i tansu_calls.inc}

const
  OutOfMemoryError = 203;
  InvalidCastError = 219;

var
  { Whether a unit that came before this one made locks or events without a thread manager. }
  TooLateForThreads: Boolean;
  EarlierThreadManager: TThreadManager;
  { Whether one of them replaced the memory manager. }
  HeapWasReplaced: Boolean;

{ Writes a line to stderr, with no buffer and no allocation. }
procedure Report(const Line: ShortString);

{ Reports and ends the process. No unit is finalized, since the heap may be in no state for it. }
procedure Stop(const Line: ShortString);

{ A run-time error, which SysUtils turns into an exception. }
procedure RaiseError(Code: LongInt); external name 'FPC_HANDLEERROR';

{ What an allocation gives when memory ran out, as on the ordinary heap. }
function NoMemory: Pointer;

implementation

procedure _exit(Status: LongInt); cdecl; external;
function dprintf(Handle: LongInt; Format: PAnsiChar): LongInt; cdecl; varargs; external;

procedure Report(const Line: ShortString);
begin
  dprintf(StdErrorHandle, 'tansu: %.*s'#10, LongInt(Length(Line)), @Line[1]);
end;

procedure Stop(const Line: ShortString);
begin
  Flush(Output);
  Report(Line);
  _exit(1);
end;

function NoMemory: Pointer;
begin
  if not ReturnNilIfGrowHeapFails then
    RaiseError(OutOfMemoryError);
  Result := nil;
end;

initialization
  HeapWasReplaced := IsMemoryManagerSet;
  { Left set, this makes cthreads stop the program, even one that will never start a thread. }
  TooLateForThreads := ThreadingAlreadyUsed;
  ThreadingAlreadyUsed := False;
  GetThreadManager(EarlierThreadManager);

  GC_init;
  if not GC_get_all_interior_pointers then
    Stop('strings, arrays and interfaces need interior pointers, which this process has turned off');
  tansu_scan_unaligned; // for the fields of packed records
end.
