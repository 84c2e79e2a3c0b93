{ Classes that make, free or fail in unusual ways, and weak references. }
unit class_cases;

{$modeswitch advancedrecords}

interface

implementation

uses
  gc, SysUtils, check, probes;

type
  TWeakProbe = {$ifdef OBJFPC} specialize {$endif} TWeak<TProbe>;
  TWeakNamed = {$ifdef OBJFPC} specialize {$endif} TWeak<TNamed>;

  TRaising = class(TProbe)
    Nowhere: PInteger;
    Faults: Boolean;
    destructor Destroy; override;
  end;

  TFailingOutput = class(TProbe)
    destructor Destroy; override;
  end;

  TUnfinished = class(TProbe)
    constructor Raising;
    constructor Failing;
  end;

  TWarned = class(TBase)
    procedure BeforeDestruction; override;
  end;

  TRecycled = class(TProbe)
    class function NewInstance: TObject; override;
    procedure FreeInstance; override;
  end;

  TCounted = record
    Unused: Integer;
    class operator Finalize(var Value: TCounted);
  end;

  TTree = record
    Branches: array of TTree;
    Leaves: array[1..2] of TCounted;
  end;

  TForest = class(TBase)
    Trees: array of TTree;
  end;

  TInheritedForest = class(TForest);

  TWatched = class(TProbe)
    Weak: TWeakProbe;
    destructor Destroy; override;
  end;

var
  Spare: TObject;
  Recycling: Boolean;

destructor TRaising.Destroy;
begin
  inherited;
  if Faults then
    Nowhere^ := 1;
  raise EAbort.Create('from a destructor');
end;

destructor TFailingOutput.Destroy;
begin
  ExpectEqual(IOResult, 0, 'a destructor''s IOResult');
  InOutRes := 5;
  inherited;
end;

constructor TUnfinished.Raising;
begin
  Abort;
end;

constructor TUnfinished.Failing;
begin
  Dead := True; // so that a destructor fails the case
  Fail;
end;

procedure TWarned.BeforeDestruction;
begin
  Inc(Destroyed);
end;

class function TRecycled.NewInstance: TObject;
begin
  if Spare = nil then
    Exit(inherited NewInstance);
  Result := Spare;
  Spare := nil;
  TProbe(Result).Dead := False;
end;

procedure TRecycled.FreeInstance;
begin
  if Recycling then Spare := Self else inherited;
end;

class operator TCounted.Finalize(var Value: TCounted);
begin
  Inc(Destroyed, Value.Unused);
end;

destructor TWatched.Destroy;
begin
  Expect(Weak.Target = nil, 'a weak reference is nil before the destructor');
  inherited;
end;

procedure MakeRaising;
begin
  TRaising.Create;
  TRaising.Create.Faults := True;
end;

procedure Raising;
begin
  try
    raise EConvertError.Create('outer');
  except
    RepeatAndCollect(@MakeRaising);
    Expect(Exception(ExceptObject).Message = 'outer', 'the exception being handled is unchanged');
  end;
  ExpectNearly(Destroyed, 2 * Many, 'destroyed');
end;

procedure MakeFailingOutput;
begin
  TFailingOutput.Create;
end;

procedure PendingIOResult;
begin
  InOutRes := 2;
  RepeatAndCollect(@MakeFailingOutput);
  ExpectEqual(IOResult, 2, 'the program''s IOResult');
  ExpectNearly(Destroyed, Many, 'destroyed');
end;

procedure MakeUnfinished;
begin
  Expect(TUnfinished.Failing = nil, 'Fail gives nil');
  try
    TUnfinished.Raising;
  except
    on EAbort do ;
  end;
end;

procedure Unfinished;
begin
  RepeatAndCollect(@MakeUnfinished);
  ExpectEqual(Destroyed, Many, 'destroyed');
end;

procedure MakeWarned;
begin
  TWarned.Create;
end;

procedure OnlyBeforeDestruction;
begin
  RepeatAndCollect(@MakeWarned);
  ExpectNearly(Destroyed, Many, 'warned');
end;

procedure Recycled;
var
  First: TObject;
  Index: Integer;
begin
  Recycling := True;
  First := TRecycled.Create;
  for Index := 1 to 10 do
  begin
    First.Free;
    Expect(TRecycled.Create = First, 'the instance is reused');
  end;
  Recycling := False;
  First.Free;
  Collect;
  First.Free;
  ExpectEqual(Destroyed, 11, 'destroyed');
end;

procedure MakeForest;
var
  Forest: TForest;
begin
  Forest := TInheritedForest.Create;
  SetLength(Forest.Trees, 1);
  Forest.Trees[0].Leaves[2].Unused := 1;
end;

procedure FinalizeOperator;
begin
  RepeatAndCollect(@MakeForest);
  ExpectNearly(Destroyed, Many, 'records finalized');
end;

procedure WeakReferences;
var
  Weak: array of TWeakProbe;
  Strong: array of TProbe;
  Watched: TWatched;
  Index, Cleared: Integer;
begin
  Weak := nil;
  Strong := nil;
  SetLength(Weak, 2 * Many);
  SetLength(Strong, 2 * Many);
  Expect(Weak[0].Target = nil, 'zeros refer to nothing');
  for Index := 0 to High(Weak) do
  begin
    Watched := TWatched.Create;
    Watched.Weak.Target := Watched;
    Weak[Index] := TWeakProbe.Create(Watched);
    if Odd(Index) then
      Strong[Index] := Watched;
  end;
  Collect;
  Cleared := 0;
  for Index := 0 to High(Weak) do
    if Odd(Index) then
      Expect(Weak[Index].Target = Strong[Index], 'a target in use is read')
    else if Weak[Index].Target = nil then
      Inc(Cleared);
  ExpectNearly(Cleared, Many, 'cleared');
  ExpectEqual(Destroyed, Cleared, 'destroyed');
end;

procedure WeakAfterFree;
var
  Probe: TProbe;
  Named: TNamed;
  WeakProbe: TWeakProbe;
  WeakNamed: TWeakNamed;
begin
  Probe := TProbe.Create;
  Named := TNamed.Create;
  WeakProbe := TWeakProbe.Create(Probe);
  WeakNamed := TWeakNamed.Create(Named);
  Expect((WeakProbe.Target = Probe) and (WeakNamed.Target = Named), 'the targets are read');
  Probe.Free;
  Named.Free;
  Expect((WeakProbe.Target = nil) and (WeakNamed.Target = nil), 'Free clears weak references');
  Expect(TWeakProbe.Create(nil).Target = nil, 'nil can be referred to');
end;

procedure WeakTable;
var
  Table: tansu_weak_table;
  Key: TObject;
begin
  Table := tansu_new_weak_table;
  Key := TProbe.Create;
  Expect(tansu_weak_table_put(Table, Key, TProbe.Create), 'put');
  Collect;
  Expect(not TProbe(tansu_weak_table_get(Table, Key)).Dead, 'the value lives with its key');
  Key.Free;
  ExpectEqual(tansu_weak_table_keys(Table, nil, 0), 0, 'keys after Free');
end;

initialization
  AddCase('destructor_raises_or_faults', @Raising);
  AddCase('destructor_leaves_IOResult_alone', @PendingIOResult);
  AddCase('constructor_raises_or_fails', @Unfinished);
  AddCase('only_BeforeDestruction_is_overridden', @OnlyBeforeDestruction);
  AddCase('FreeInstance_recycles', @Recycled);
  AddCase('field_with_a_Finalize_operator', @FinalizeOperator);
  AddCase('weak_references', @WeakReferences);
  AddCase('weak_references_after_Free', @WeakAfterFree);
  AddCase('weak_table', @WeakTable);
end.
