{ Garbage collection for the descendants of TGCObject. Everything else stays on the ordinary heap, which the
  collector scans. Add gcall to collect everything. }
unit gc;

{$i tansu_mode.inc}

interface

uses
  tansu_base, tansu_threads, tansu_instances; // tansu_threads starts cthreads, which must come between the others

{$i tansu_calls.inc}

type
  { Once it is unreachable, it is destroyed and its memory is reused. Free destroys it at once. }
  TGCObject = tansu_instances.TGCObject;

  { Refers to a collected object without keeping it alive. It is a plain value, and all zeros refer to nothing. }
  TWeak<T: class> = record
  private
    FReference: tansu_weak;
    function GetTarget: T; inline;
    procedure SetTarget(Value: T); inline;
  public
    constructor Create(Value: T);
    { It is nil once the object has been freed, or found unreachable. }
    property Target: T read GetTarget write SetTarget;
  end;

{ Like tansu_make_weak, but an object of the ordinary heap, whose end the collector would miss, is an error. }
function MakeWeak(Target: TObject): tansu_weak;

{ The same as System's, which this unit makes safe. A stack size of 0 means the default. }
function BeginThread(Security: Pointer; StackSize: SizeUInt; Routine: TThreadFunc; Parameter: Pointer; Flags: DWord;
  var Id: TThreadID): TThreadID; overload;
function BeginThread(Routine: TThreadFunc; Parameter: Pointer; var Id: TThreadID;
  StackSize: SizeUInt = DefaultStackSize): TThreadID; overload;
function BeginThread(Routine: TThreadFunc; Parameter: Pointer = nil): TThreadID; overload;

implementation

uses
  dl, tansu_scrub;

function TWeak<T>.GetTarget: T;
begin
  Result := T(tansu_weak_get(FReference));
end;

procedure TWeak<T>.SetTarget(Value: T);
begin
  FReference := MakeWeak(Value);
end;

constructor TWeak<T>.Create(Value: T);
begin
  FReference := MakeWeak(Value);
end;

procedure RefuseWeak(Target: TObject);
begin
  Report('a weak reference needs a collected object, and this ' + Target.ClassName + ' is on the ordinary heap');
  RaiseError(InvalidCastError);
end;

function MakeWeak(Target: TObject): tansu_weak;
begin
  if Target = nil then
    Exit(0);
  if not GC_is_heap_ptr(Target) then
    RefuseWeak(Target);
  Result := tansu_make_weak(Target);
  if Result = 0 then
    RaiseError(OutOfMemoryError);
end;

function BeginThread(Security: Pointer; StackSize: SizeUInt; Routine: TThreadFunc; Parameter: Pointer; Flags: DWord;
  var Id: TThreadID): TThreadID;
begin
  Result := System.BeginThread(Security, StackSize, Routine, Parameter, Flags, Id);
end;

function BeginThread(Routine: TThreadFunc; Parameter: Pointer; var Id: TThreadID; StackSize: SizeUInt): TThreadID;
begin
  Result := System.BeginThread(Routine, Parameter, Id, StackSize);
end;

function BeginThread(Routine: TThreadFunc; Parameter: Pointer): TThreadID;
begin
  Result := System.BeginThread(Routine, Parameter);
end;

{ The collector may call this library's destructors at any time, so dlclose must not unmap it. }
procedure StayLoaded;
const
  RTLD_NODELETE = $1000;
var
  Own: dl_info;
begin
  Own := Default(dl_info);
  if (dladdr(@StayLoaded, @Own) = 0) or (dlopen(Own.dli_fname, RTLD_LAZY or RTLD_NOLOAD or RTLD_NODELETE) = nil) then
    Stop('a library that uses gc could not keep itself loaded');
end;

initialization
  if IsLibrary then
    StayLoaded;
  StartScanningOrdinaryHeap;
end.
