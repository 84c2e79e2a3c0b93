{ Starts threads for BeginThread and TThread. cthreads would pass the parameter in a block of the heap that
  nothing points to until the thread runs. }
unit tansu_threads;

{$i tansu_mode.inc}

interface

implementation

uses
  tansu_base, cthreads, tansu_instances, BaseUnix, UnixType; // tansu_instances makes a lock, so it follows cthreads

function pthread_attr_init(out Attributes: pthread_attr_t): LongInt; cdecl; external;
function pthread_attr_setstacksize(var Attributes: pthread_attr_t; Size: PtrUInt): LongInt; cdecl; external;
function pthread_attr_destroy(var Attributes: pthread_attr_t): LongInt; cdecl; external;
function pthread_create(var Id: TThreadID; var Attributes: pthread_attr_t; Routine: CodePointer;
  Parameter: Pointer): LongInt; cdecl; external;

type
  PStart = ^TStart;
  TStart = record
    Routine: TThreadFunc;
    Parameter: Pointer;
    StackSize: PtrUInt;
  end;

var
  Manager: TThreadManager;

{ The run-time library turns these into exceptions, whatever the creating thread had blocked. }
procedure UnblockFaults;
var
  Faults: TSigSet;
begin
  Faults := Default(TSigSet);
  FpSigAddSet(Faults, SIGSEGV);
  FpSigAddSet(Faults, SIGBUS);
  FpSigAddSet(Faults, SIGFPE);
  FpSigAddSet(Faults, SIGILL);
  FpSigProcMask(SIG_UNBLOCK, @Faults, nil);
end;

function Run(Start: Pointer): Pointer; cdecl;
var
  Own: TStart;
begin
  UnblockFaults;
  Manager.AllocateThreadVars;
  InitThread(PStart(Start).StackSize); // from here on the collector scans this stack
  Own := PStart(Start)^;
  GC_free(Start);
  Result := Pointer(Own.Routine(Own.Parameter));
  DoneThread;
end;

function StartThread(Security: Pointer; StackSize: PtrUInt; Routine: TThreadFunc; Parameter: Pointer; Flags: DWord;
  var Id: TThreadID): TThreadID;
var
  Start: PStart;
  Attributes: pthread_attr_t;
begin
  if TooLateForThreads then
    Stop('a thread cannot start, because gc came too late: put gc or cthreads first in the uses clause of the program');
  if StackSize = 0 then // as in Delphi
    StackSize := DefaultStackSize;
  NoteThreadId(Parameter, Id);
  Start := GC_malloc_uncollectable(SizeOf(TStart));
  if Start = nil then
    RaiseError(OutOfMemoryError);
  Start.Routine := Routine;
  Start.Parameter := Parameter;
  Start.StackSize := StackSize;

  pthread_attr_init(Attributes);
  if (pthread_attr_setstacksize(Attributes, StackSize) <> 0) or (pthread_create(Id, Attributes, @Run, Start) <> 0) then
  begin
    GC_free(Start);
    Id := 0;
  end;
  pthread_attr_destroy(Attributes);
  Result := Id;
end;

initialization
  { cthreads cannot use the locks and events that were made without it. }
  if TooLateForThreads then Manager := EarlierThreadManager else GetThreadManager(Manager);
  { Makes the counts of strings atomic. A thread of C's, or of another module's, may use them without warning. }
  IsMultiThread := not TooLateForThreads;
  Manager.BeginThread := StartThread;
  SetThreadManager(Manager);
end.
