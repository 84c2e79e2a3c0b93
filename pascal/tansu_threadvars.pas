{ Makes each thread's threadvars roots, and the thread known to the collector, at its first use of one.

  cthreads maps a block of threadvars for each thread of each module, and has no hook for that. But compiled
  code finds every threadvar through one function pointer, on threads that C made too. }
unit tansu_threadvars;

{$i tansu_mode.inc}

interface

procedure ScanThreadvars;

implementation

uses
  tansu_base, cthreads, UnixType;

function pthread_key_create(out Key: pthread_key_t; Destroy: CodePointer): LongInt; cdecl; external;
function pthread_getspecific(Key: pthread_key_t): Pointer; cdecl; external;
function pthread_setspecific(Key: pthread_key_t; Value: Pointer): LongInt; cdecl; external;

var
  Relocate: TRelocateThreadVarHandler external name 'FPC_THREADVAR_RELOCATE';
  Plain: TThreadManager;
  BlockSize: DWord;
  { Holds the thread's block while that is a root. }
  BlockKey: pthread_key_t;
  { Set in a program only: the thread that loads a library may end, and another take its identity. }
  MainThread: TThreadID;
  MainBlock: PByte;

function AdoptThread: PByte;
begin
  GC_free(GC_malloc_atomic(1)); // allocating makes a thread known
  Result := Plain.RelocateThreadVar(0);
  GC_add_roots(Result, Result + BlockSize);
  pthread_setspecific(BlockKey, Result);
end;

function FindThreadvar(Offset: DWord): Pointer;
var
  Block: PByte;
begin
  Block := pthread_getspecific(BlockKey);
  if Block = nil then
    Block := AdoptThread;
  Result := Block + Offset;
end;

{ Every try block and every routine with a string comes here twice. %fs:0 is pthread_self. }
{$asmmode att}
function FindThreadvarQuickly(Offset: DWord): Pointer; assembler; nostackframe;
asm
  movq %fs:0, %rax
  cmpq MainThread(%rip), %rax
  jne FindThreadvar
  movl %edi, %eax
  addq MainBlock(%rip), %rax
end;

procedure ReleaseThreadvars;
var
  Block: PByte;
begin
  Block := Plain.RelocateThreadVar(0);
  GC_remove_roots(Block, Block + BlockSize);
  pthread_setspecific(BlockKey, nil);
  Plain.ReleaseThreadVars;
end;

procedure ScanThreadvars;
var
  Manager: TThreadManager;
begin
  GetThreadManager(Plain);
  Plain.InitThreadVar(BlockSize, 0); // the offset of one more, empty, variable
  if pthread_key_create(BlockKey, nil) <> 0 then
    Stop('gcall needs a pthread key, and the process has none left');
  MainBlock := AdoptThread;
  if not IsLibrary then
    MainThread := GetCurrentThreadId;
  Relocate := FindThreadvarQuickly;

  Manager := Plain;
  Manager.ReleaseThreadVars := ReleaseThreadvars;
  SetThreadManager(Manager);
end;

end.
