{ Puts a whole program or library under the collector. Begin its uses clause with `gc, gcall`. }
unit gcall;

{$i tansu_mode.inc}

interface

implementation

uses
  gc, tansu_base, tansu_fields, tansu_heap, tansu_instances, tansu_scrub, tansu_threadvars, BaseUnix, InitC, Unix;

const
  PutFirst = 'begin the uses clause of the program or library with "gc, gcall"';
  OtherManager = 'gcall cannot work with another memory manager, such as cmem or heaptrc (-gh): remove that';

type
  TJump = packed record
    Opcode: Byte;
    Distance: LongInt; // from the end of the instruction
  end;

var
  NextInitProc: CodePointer;

procedure Protect(Code: CodePointer; Access: LongInt);
const
  PageSize = 4096;
var
  Skipped: PtrUInt;
begin
  Skipped := PtrUInt(Code) mod PageSize;
  if FpMprotect(Code - Skipped, Skipped + SizeOf(TJump), Access) <> 0 then
    Stop('gcall must patch the code of TObject, and a W^X policy (such as MemoryDenyWriteExecute or SELinux) ' +
      'forbids it: lift that, or use gc alone');
end;

{ Changing the tables of methods would miss `inherited NewInstance`, which is a direct call. }
procedure Redirect(Method, Replacement: CodePointer);
const
  NearJump = $E9;
begin
  Protect(Method, PROT_READ or PROT_WRITE or PROT_EXEC);
  TJump(Method^).Opcode := NearJump;
  TJump(Method^).Distance := PAnsiChar(Replacement) - PAnsiChar(Method) - SizeOf(TJump);
  Protect(Method, PROT_READ or PROT_EXEC);
end;

function fork: TPid; cdecl; external 'c';

{ FpFork runs no fork handler, so its child could inherit the collector's lock from another thread, and never allocate. }
function ForkWithHandlers: TPid;
begin
  Result := fork;
  if Result < 0 then
    FpSetErrno(FpGetCErrno);
end;

{ Runs when every unit has started. A manager that passes its calls on to ours does no harm. }
procedure CheckHeapIsStillOurs;
begin
  if not GC_is_heap_ptr(GetMem(1)) then
    Stop(OtherManager);
  if NextInitProc <> nil then
    TProcedure(NextInitProc)();
end;

initialization
  if HeapWasReplaced or not StopScanningOrdinaryHeap then
    Stop(OtherManager);
  UseCollectedHeap;
  { The time zone, which cthreads had read, moves over. Whatever is left could come to hold unseen pointers. }
  ReReadLocalTime;
  if TooLateForThreads or (SysGetFPCHeapStatus.CurrHeapUsed > 0) then
    Stop('a unit that allocates memory was started before gcall: ' + PutFirst);
  NextInitProc := InitProc;
  InitProc := @CheckHeapIsStillOurs;

  ScanThreadvars;
  CleanupToDestroyFor := clEffects;
  Redirect(PVmt(TObject).vNewInstance, @NewCollected);
  Redirect(PVmt(TObject).vFreeInstance, @ReleaseCollected);
  Redirect(@TObject.Free, @FreeUnlessUnknown);
  Redirect(@FpFork, @ForkWithHandlers);
end.
