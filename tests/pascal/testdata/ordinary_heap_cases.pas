{ With gc alone, collected objects beside the ordinary heap. }
unit ordinary_heap_cases;

interface

implementation

uses
  gc, Classes, Contnrs, SysUtils, check, probes;

type
  TListOwner = class(TGCObject)
    List: TObjectList;
    destructor Destroy; override;
  end;

  TWeakObject = {$ifdef OBJFPC} specialize {$endif} TWeak<TObject>;

var
  List: TList;
  Slots: array of TProbe;

destructor TListOwner.Destroy;
begin
  List.Free;
  inherited;
end;

procedure AddToBoth;
begin
  List.Add(TProbe.Create);
  SetLength(Slots, Length(Slots) + 1);
  Slots[High(Slots)] := TProbe.Create;
end;

procedure HeldByOrdinaryHeap;
begin
  List := TList.Create;
  Expect(not GC_is_heap_ptr(List), 'other objects are on the ordinary heap');
  RepeatAndCollect(@AddToBoth);
  ExpectEqual(Destroyed, 0, 'destroyed while held');
  FreeAndNil(List);
  Collect;
  ExpectNearly(Destroyed, Many, 'destroyed with the list gone');
  Slots := nil;
  Collect;
  ExpectNearly(Destroyed, 2 * Many, 'destroyed with the array gone too');
end;

procedure MakeOwners;
var
  Owner: TListOwner;
begin
  TNamed.Create.Name := StringOfChar('x', 1000);
  Owner := TListOwner.Create;
  Owner.List := TObjectList.Create;
  Owner.List.Add(TProbe.Create);
end;

procedure OrdinaryFieldsAreFreed;
var
  Before: Int64;
begin
  Before := GetFPCHeapStatus.CurrHeapUsed;
  RepeatAndCollect(@MakeOwners);
  Expect(Int64(GetFPCHeapStatus.CurrHeapUsed) - Before < 100 * Many, 'strings and lists are freed');
  ExpectNearly(Destroyed, Many, 'items destroyed');
end;

function HoldOnStack(Parameter: Pointer): PtrInt;
var
  Held: TProbe;
begin
  Held := Slots[0];
  Slots[0] := nil;
  while PBoolean(Parameter)^ do
    ThreadSwitch;
  Result := Ord(Held.Dead);
end;

procedure PutProbe;
begin
  SetLength(Slots, 1);
  Slots[0] := TProbe.Create;
end;

procedure ThreadThatNeverAllocates;
var
  Holder: TThreadID;
  Holding: Boolean;
begin
  PutProbe;
  Holding := True;
  Holder := BeginThread(@HoldOnStack, @Holding);
  while Slots[0] <> nil do
    ThreadSwitch;
  Collect;
  Holding := False;
  ExpectEqual(WaitForThreadTerminate(Holder, 0), 0, 'destroyed while a thread held it');
end;

procedure WeakToOrdinary;
begin
  try
    TWeakObject.Create(TObject.Create);
    Expect(False, 'a weak reference to an ordinary object is refused');
  except
    on EInvalidCast do ;
  end;
end;

initialization
  AddCase('list_and_array_keep_objects_until_freed', @HeldByOrdinaryHeap);
  AddCase('ordinary_fields_are_freed', @OrdinaryFieldsAreFreed);
  AddCase('thread_that_never_allocates', @ThreadThatNeverAllocates);
  AddCase('weak_reference_to_an_ordinary_object', @WeakToOrdinary);
end.
