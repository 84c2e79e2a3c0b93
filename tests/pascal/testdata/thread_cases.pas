{ Threads made by BeginThread, TThread and C. }
unit thread_cases;

interface

implementation

uses
  gc, BaseUnix, Classes, SysUtils, check, probes;

type
  TWorker = class(TThread)
    Payload: TProbe;
    procedure Execute; override;
    destructor Destroy; override;
  end;

  TQueuer = class(TWorker)
    procedure Execute; override;
    class procedure Count;
  end;

  TWorkerOwner = class(TProbe)
    Worker: TWorker;
    destructor Destroy; override;
  end;

threadvar
  OwnProbe: TProbe;
  OwnName: string;

var
  Done, WorkersDestroyed: LongInt;
  Churned: TClass;
  LastCollection: PtrUInt;

function pthread_create(out Id: TThreadID; Attributes: Pointer; Routine: CodePointer; Parameter: Pointer): LongInt;
  cdecl; external 'c';

procedure TWorker.Execute;
begin
  Collect;
  Expect(not Payload.Dead, 'a running thread keeps its fields');
  InterlockedIncrement(Done);
end;

destructor TWorker.Destroy;
begin
  inherited;
  InterlockedIncrement(WorkersDestroyed);
end;

procedure TQueuer.Execute;
begin
  Queue(nil, {$ifdef OBJFPC} @ {$endif} Count);
end;

class procedure TQueuer.Count;
begin
  Inc(Done);
end;

destructor TWorkerOwner.Destroy;
begin
  Worker.Free;
  inherited;
end;

{ The test that came with the graft of Boehm's collector into Delphi. An argument gives the number of collections. }
function Churn(Parameter: Pointer): PtrInt;
begin
  while GC_gc_no < LastCollection do
    Churned.Create;
  Result := 7;
end;

procedure Graft(AClass: TClass);
var
  Id: TThreadID;
begin
  Churned := AClass;
  LastCollection := GC_gc_no + StrToDWordDef(ParamStr(2), 10);
  Id := 0;
  Expect(gc.BeginThread(nil, 0, @Churn, nil, 0, Id) <> 0, 'a stack size of 0 gives a thread');
  Churn(nil);
  ExpectEqual(WaitForThreadTerminate(Id, 0), 7, 'the thread''s result');
  CloseThread(Id);
  ExpectPeakUnder(96); // 100 collections take about 900 MB of objects
end;

procedure GraftPlain;
begin
  Graft(TBase);
end;

procedure GraftWithDestructors;
begin
  Graft(TProbe);
  Expect(Destroyed > 0, 'destructors ran');
end;

{$ifdef GCALL}
type
  TGCProbe = class(TGCObject)
    destructor Destroy; override;
  end;

destructor TGCProbe.Destroy;
begin
  InterlockedIncrement(Destroyed);
  inherited;
end;

procedure GraftGCObjects;
begin
  Graft(TGCProbe);
  Expect(Destroyed > 0, 'destructors ran');
end;
{$endif}

procedure FillThreadvars;
begin
  OwnProbe := TProbe.Create;
  OwnName := Numbered(7);
end;

function UseThreadvars(Parameter: Pointer): PtrInt; cdecl;
begin
  FillThreadvars;
  Collect;
  Expect(not OwnProbe.Dead and (OwnName = Numbered(7)), 'threadvars are roots');
  InterlockedIncrement(Done);
  Result := 0;
end;

function UseThreadvarsAndEnd(Parameter: Pointer): PtrInt;
begin
  Result := UseThreadvars(nil);
  if Parameter <> nil then
    EndThread;
end;

procedure Threadvars;
const
  Rounds = 10;
var
  Id: TThreadID;
  Round: Integer;
begin
  UseThreadvars(nil);
  for Round := 1 to Rounds do
  begin
    WaitForThreadTerminate(System.BeginThread(@UseThreadvarsAndEnd), 0);
    pthread_create(Id, nil, @UseThreadvars, nil);
    WaitForThreadTerminate(Id, 0);
    BeginThread(@UseThreadvarsAndEnd, @Id);
    while Done <= 3 * Round do
      Sleep(1);
  end;
  Collect;
  Expect(not OwnProbe.Dead, 'the main thread''s threadvars are roots');
  {$ifdef GCALL} // with gc alone, the stacks that glibc keeps for reuse are scanned
  ExpectNearly(Destroyed, 3 * Rounds, 'destroyed after their threads ended');
  {$endif}
end;

function UseParameter(Parameter: Pointer): PtrInt;
begin
  Collect;
  Result := Ord(TProbe(Parameter).Dead);
end;

procedure Parameters;
var
  Threads: array[1..20] of TThreadID;
  Index: Integer;
begin
  for Index := Low(Threads) to High(Threads) do
  begin
    Threads[Index] := BeginThread(@UseParameter, TProbe.Create);
    Collect;
  end;
  for Index := Low(Threads) to High(Threads) do
    ExpectEqual(WaitForThreadTerminate(Threads[Index], 0), 0, 'a parameter was destroyed');
end;

procedure StartWorker(Kind: Integer);
var
  Worker: TWorker;
begin
  Worker := TWorker.Create(True);
  Worker.Payload := TProbe.Create;
  Worker.FreeOnTerminate := Kind = 0;
  Worker.Start;
  if Kind = 1 then
    Worker.Free;
end;

{ Of every three, one frees itself, one is freed and one is dropped. }
procedure Workers;
const
  Count = 60;
var
  Index: Integer;
begin
  for Index := 1 to Count do
    StartWorker(Index mod 3);
  for Index := 1 to 2000 do
    if WorkersDestroyed < {$ifdef GCALL} Count - 3 {$else} Count * 2 div 3 {$endif} then
    begin
      Sleep(5);
      Collect;
    end;
  Expect(Done > 0, 'workers ran');
  ExpectNearly(WorkersDestroyed, {$ifdef GCALL} Count {$else} Count * 2 div 3 {$endif}, 'threads destroyed');
end;

function KeepCollecting(Parameter: Pointer): PtrInt;
begin
  while Done = 0 do
    GC_gcollect;
  Result := 0;
end;

procedure Waits;
var
  Collector: TThreadID;
  Start: PtrUInt;
  Pause: timespec;
begin
  Collector := BeginThread(@KeepCollecting);
  Start := GC_gc_no;
  Pause.tv_sec := 0;
  Pause.tv_nsec := 10000000;
  repeat
    ExpectEqual(FpPoll(nil, 0, 10), 0, 'the result of poll');
    ExpectEqual(FpSelect(0, nil, nil, nil, 10), 0, 'the result of select');
    ExpectEqual(FpNanoSleep(@Pause, nil), 0, 'the result of nanosleep');
  until GC_gc_no > Start + 20;
  Done := 1;
  WaitForThreadTerminate(Collector, 0);
end;

procedure MakeProbe;
begin
  TProbe.Create;
end;

{ Without gcall, FpFork is a raw system call, so no fork handler runs. }
procedure RawFork;
var
  Child: TPid;
  Status: cint;
begin
  RepeatAndCollect(@FillThreadvars);
  Child := FpFork;
  Destroyed := 0;
  RepeatAndCollect(@MakeProbe);
  Expect(not OwnProbe.Dead and (Destroyed > Many div 2), 'both sides of a fork collect');
  if Child = 0 then
    FpExit(0);
  Status := -1;
  FpWaitPid(Child, Status, 0);
  ExpectEqual(Status, 0, 'the child''s status');
end;

{$ifdef GCALL}
procedure DropQueuer;
var
  Queuer: TQueuer;
begin
  Queuer := TQueuer.Create(False);
  while not Queuer.Finished do
    Sleep(1);
  if Random(2) = 0 then
    TWorkerOwner.Create.Worker := Queuer;
end;

procedure QueuedCalls;
begin
  Many := 40;
  RepeatAndCollect(@DropQueuer);
  ExpectNearly(WorkersDestroyed, Many, 'threads destroyed');
  CheckSynchronize;
  ExpectEqual(Done, Many, 'queued calls');
end;

{ TProcess forks in this way, and its child makes strings before it calls exec. }
procedure ForkBesideACollection;
var
  Collector: TThreadID;
  Child: TPid;
  Status: cint;
  Round: Integer;
begin
  Collector := BeginThread(@KeepCollecting);
  for Round := 1 to 20 do
  begin
    Sleep(1);
    Child := FpFork;
    if Child = 0 then
    begin
      FpAlarm(20);
      FpExit(Ord(Length(StringOfChar('x', 100000)) <> 100000));
    end;
    Status := -1;
    FpWaitPid(Child, Status, 0);
    ExpectEqual(Status, 0, 'the child''s status');
  end;
  Done := 1;
  WaitForThreadTerminate(Collector, 0);
end;
{$endif}

initialization
  AddCase('graft_with_plain_objects', @GraftPlain);
  AddCase('graft_with_destructors', @GraftWithDestructors);
  {$ifdef GCALL}
  AddCase('graft_with_TGCObject', @GraftGCObjects);
  {$endif}
  AddCase('threadvars_are_roots_until_the_thread_ends', @Threadvars);
  AddCase('parameter_of_a_starting_thread', @Parameters);
  AddCase('TThreads_freed_dropped_or_freeing_themselves', @Workers);
  AddCase('waits_are_not_interrupted', @Waits);
  AddCase('raw_fork', @RawFork);
  {$ifdef GCALL}
  AddCase('dropped_TThread_cancels_no_queued_call', @QueuedCalls);
  AddCase('fork_beside_a_collection', @ForkBesideACollection);
  {$endif}
end.
