{ The life of a collected object. The library decides whether and when each is destroyed.

  At the first instance of a class whose destruction does something, its Destroy slot is pointed at
  GuardedDestroy. Free, a call of Destroy and an interface's last release all go through that slot, and
  `inherited Destroy` does not. So the library is asked once for each attempt, whichever module makes it. }
unit tansu_instances;

{$i tansu_mode.inc}

interface

uses
  tansu_fields;

type
  TGCObject = class
  public
    class function NewInstance: TObject; override;
    procedure FreeInstance; override;
  end;

var
  { The least cleanup for which an object's fields need a destructor. gcall raises it. }
  CleanupToDestroyFor: TCleanup = clMemory;

{ These three can stand in for the methods of TObject, whose hidden parameter comes first too. }
function NewCollected(AClass: TClass): TObject;
procedure ReleaseCollected(Instance: TObject);
procedure FreeUnlessUnknown(Instance: TObject);

{ Learns where a TThread keeps its ThreadID, if these are the arguments with which it calls BeginThread. }
procedure NoteThreadId(Parameter: Pointer; var Id: TThreadID);

implementation

uses
  tansu_base;

type
  { Outermost is the compiler's hidden flag, which says whether to call BeforeDestruction and FreeInstance. }
  TDestroy = procedure(Instance: TObject; Outermost: PtrInt);

  PClassFacts = ^TClassFacts;
  TClassFacts = record
    Described: TClass;
    Next: PClassFacts;
    Destroy: TDestroy;               // what the slot held
    OnUnreachable: tansu_destructor; // nil if the class has no guard
    ThreadIdOffset: PtrUInt;         // 0 unless it is a TThread
    Cleanup: TCleanup;
    CountsReferences: Boolean;
    MayRecycle: Boolean;             // it overrides FreeInstance, so an instance may be destroyed many times
    HasRaised: Boolean;
  end;

  TInterfacedAccess = class(TInterfacedObject);

const
  BucketCount = 4096;

var
  { Read with no lock: an entry is complete before it is linked, and is never removed. }
  Buckets: array[0..BucketCount - 1] of PClassFacts;
  BucketsLock: TRTLCriticalSection;
  { The instances of recycling classes that have reached TObject.FreeInstance. }
  Released: tansu_weak_table;
  Exiting: Boolean;
  NextExitProc: CodePointer;

function Learn(AClass: TClass): PClassFacts; forward;

function BucketOf(AClass: TClass): PtrUInt; inline;
begin
  Result := PtrUInt(Pointer(AClass)) div 64 mod BucketCount;
end;

function Find(AClass: TClass): PClassFacts; inline;
begin
  Result := Buckets[BucketOf(AClass)];
  while (Result <> nil) and (Result.Described <> AClass) do
    Result := Result.Next;
end;

function FactsOf(AClass: TClass): PClassFacts; inline;
begin
  Result := Find(AClass);
  if Result = nil then
    Result := Learn(AClass);
end;

procedure NoteThreadId(Parameter: Pointer; var Id: TThreadID);
var
  Facts: PClassFacts;
  Offset: PtrUInt;
  Declarer: TClass;
begin
  if (Parameter = nil) or (GC_base(@Id) <> Parameter) then
    Exit;
  Facts := Find(PClass(Parameter)^);
  if Facts = nil then
    Exit;
  Offset := PByte(@Id) - PByte(Parameter);
  Declarer := Facts.Described;
  while (Declarer.ClassParent <> nil) and (Offset < PtrUInt(Declarer.ClassParent.InstanceSize)) do
    Declarer := Declarer.ClassParent;
  if Declarer.ClassNameIs('TThread') and (Declarer.UnitName = 'Classes') then
    Facts.ThreadIdOffset := Offset;
end;

{ TThread.Destroy cancels the queued calls of whichever thread has its ThreadID, which by now may be another one.
  Nobody asked for that if the collector is the cause. }
procedure RunDestructor(const Facts: TClassFacts; Instance: TObject; Outermost: PtrInt); inline;
begin
  if (Facts.ThreadIdOffset <> 0) and tansu_is_destroying then
    TThreadID(Pointer(PByte(Instance) + Facts.ThreadIdOffset)^) := 0;
  Facts.Destroy(Instance, Outermost);
end;

procedure GuardedDestroy(Instance: TObject; Outermost: PtrInt);
var
  Facts: PClassFacts;
begin
  Facts := FactsOf(Instance.ClassType);
  if tansu_begin_destruction(Instance) or
    Facts.MayRecycle and not tansu_is_destroying and (tansu_weak_table_get(Released, Instance) = nil) then
    RunDestructor(Facts^, Instance, Outermost);
end;

procedure ReportOnce(var Facts: TClassFacts; Error: TObject);
var
  Name: ShortString;
begin
  if Facts.HasRaised then
    Exit;
  Facts.HasRaised := True;
  if Error <> nil then Name := Error.ClassName else Name := 'a run-time error';
  Report('the destructor of an unreachable ' + Facts.Described.ClassName + ' raised ' + Name);
end;

{ Runs in the midst of unrelated code, which must find the state of its own errors unchanged. }
procedure DestroyUnreachable(Instance: Pointer); cdecl;
var
  Facts: PClassFacts;
  IOState: ^Word;
  SavedIOState, SavedErrorCode: Word;
  SavedErrorAddr: CodePointer;
begin
  if Exiting then
    Exit;
  Facts := FactsOf(TObject(Instance).ClassType);
  { Whatever still counts as a reference is unreachable too, and BeforeDestruction insists on zero. }
  if Facts.CountsReferences then
    TInterfacedAccess(Instance).FRefCount := 0;

  IOState := @InOutRes;
  SavedIOState := IOState^;
  IOState^ := 0;
  SavedErrorCode := ErrorCode;
  SavedErrorAddr := ErrorAddr;
  try
    RunDestructor(Facts^, Instance, 1);
  except
    ErrorCode := SavedErrorCode;
    ErrorAddr := SavedErrorAddr;
    ReportOnce(Facts^, RaiseList.FObject);
    try
      ReleaseCollected(Instance);
    except
      { The class has been reported, and nothing may unwind into the library. }
    end;
  end;
  IOState^ := SavedIOState;
end;

procedure Describe(AClass: TClass; out Facts: TClassFacts);
var
  Methods, Plain: PVmt;
begin
  Methods := PVmt(AClass);
  Plain := PVmt(TObject);
  Facts := Default(TClassFacts);
  Facts.Described := AClass;
  Facts.Destroy := Methods.vDestroy;
  { A class that was made at run time, by copying its parent's methods. }
  if Methods.vDestroy = @GuardedDestroy then
    Facts.Destroy := FactsOf(AClass.ClassParent).Destroy;
  Facts.Cleanup := CleanupOf(AClass);
  Facts.CountsReferences := AClass.InheritsFrom(TInterfacedObject);
  Facts.MayRecycle := (Methods.vFreeInstance <> Plain.vFreeInstance) and
    (Methods.vFreeInstance <> PVmt(TGCObject).vFreeInstance);
  if Facts.MayRecycle or (Facts.Cleanup >= CleanupToDestroyFor) or (Methods.vDestroy <> Plain.vDestroy) or
    (Methods.vBeforeDestruction <> Plain.vBeforeDestruction) then
    Facts.OnUnreachable := DestroyUnreachable;
end;

function malloc(Size: PtrUInt): Pointer; cdecl; external;

{ The entry comes from malloc, because the collector's allocation may run finalizers under the lock. }
function Learn(AClass: TClass): PClassFacts;
begin
  EnterCriticalSection(BucketsLock);
  Result := Find(AClass);
  if Result = nil then
  begin
    Result := malloc(SizeOf(TClassFacts));
    if Result = nil then
      Stop('no memory to describe the class ' + AClass.ClassName);
    Describe(AClass, Result^);
    if Assigned(Result.OnUnreachable) then
      PVmt(AClass).vDestroy := @GuardedDestroy;
    Result.Next := Buckets[BucketOf(AClass)];
    InterlockedExchange(Pointer(Buckets[BucketOf(AClass)]), Result);
  end;
  LeaveCriticalSection(BucketsLock);
end;

function NewCollected(AClass: TClass): TObject;
var
  Facts: PClassFacts;
begin
  Facts := FactsOf(AClass);
  Result := tansu_alloc_instance(AClass.InstanceSize, Facts.OnUnreachable);
  if Result = nil then
    Exit(NoMemory);
  PPointer(Result)^ := AClass;
  if (Facts.Cleanup > clNothing) or (PVmt(AClass).vIntfTable <> nil) then
    AClass.InitInstance(Result);
end;

{ The memory stays, since the destructors of other objects may still read it. }
procedure ReleaseCollected(Instance: TObject);
var
  Facts: PClassFacts;
begin
  { A class may take its memory from anywhere, and leave the freeing to TObject. }
  if not GC_is_heap_ptr(Instance) then
  begin
    Instance.CleanupInstance;
    FreeMem(Pointer(Instance));
    Exit;
  end;

  Facts := FactsOf(Instance.ClassType);
  if Facts.MayRecycle then
    tansu_weak_table_put(Released, Instance, @Released);
  { A guard has asked already, unless this is a constructor's Fail: then the question cancels the destructor. }
  if not (tansu_begin_destruction(Instance) or Assigned(Facts.OnUnreachable)) or (Facts.Cleanup = clNothing) then
    Exit;
  { A const parameter holds a string or array with no count, and may outlast the dead object that it came from. }
  if (CleanupToDestroyFor = clMemory) or not tansu_is_destroying then
    Instance.CleanupInstance
  else if Facts.Cleanup = clEffects then
    FinalizeEffects(Instance);
end;

{ An object that never passed through NewInstance, such as a node in a pool, has no guard, and nothing tells
  whether it is still in use. So a dead owner may not free it. Another module's classes have that one's guard. }
procedure FreeUnlessUnknown(Instance: TObject);
begin
  if Instance = nil then
    Exit;
  if (PVmt(Instance.ClassType).vDestroy = @GuardedDestroy) or not tansu_is_destroying or
    not GC_is_heap_ptr(Instance) or not Instance.InheritsFrom(TObject) then
    Instance.Destroy;
end;

class function TGCObject.NewInstance: TObject;
begin
  Result := NewCollected(Self);
end;

procedure TGCObject.FreeInstance;
begin
  ReleaseCollected(Self);
end;

{ Exit procedures run before any unit is finalized, and a destructor may need any unit. }
procedure StopDestroying;
begin
  Exiting := True;
  ExitProc := NextExitProc;
end;

initialization
  InitCriticalSection(BucketsLock);
  Released := tansu_new_weak_table;
  if Released = nil then
    Stop('no memory to start');
  NextExitProc := ExitProc;
  ExitProc := @StopDestroying;
end.
