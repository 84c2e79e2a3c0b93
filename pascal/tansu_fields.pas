{ Reads the compiler's tables of managed fields. TypInfo could, but it brings SysUtils into every program. }
unit tansu_fields;

{$i tansu_mode.inc}

interface

type
  { What is lost if an object's fields are never finalized. Each value includes the one before. }
  TCleanup = (
    clNothing,
    clMemory,     // strings and dynamic arrays
    clEffects);   // interfaces, variants and records with a Finalize operator

function CleanupOf(AClass: TClass): TCleanup;

{ Like CleanupInstance, but leaves the fields that are only memory as they are. }
procedure FinalizeEffects(Instance: TObject);

implementation

type
  { The data of the type's kind follows the name. }
  PTypeHead = ^TTypeHead;
  TTypeHead = packed record
    Kind: TTypeKind;
    Name: ShortString;
  end;
  PPTypeHead = ^PTypeHead;

  TOperators = packed record
    Initialize, Finalize: CodePointer;
  end;

  TField = packed record
    FieldType: PPTypeHead;
    Offset: SizeInt;
  end;

  PRecordData = ^TRecordData;
  TRecordData = packed record
    ManagedView: PTypeHead; // if set, this table lists every field, and that one has the layout below
    Size: LongInt;
    Initializers: Pointer;
    Operators: ^TOperators;
    Count: LongInt;
    Fields: array[0..0] of TField;
  end;

  PArrayData = ^TArrayData;
  TArrayData = packed record
    Size, Count: SizeInt;
    Element: PPTypeHead;
  end;

  PDynamicArrayData = ^TDynamicArrayData;
  TDynamicArrayData = packed record
    ElementSize: SizeInt;
    Element: PPTypeHead;
  end;

  { The records being examined, innermost first. A record can hold a dynamic array of itself. }
  PEnclosing = ^TEnclosing;
  TEnclosing = record
    Data: PRecordData;
    Outer: PEnclosing;
  end;

function Greater(A, B: TCleanup): TCleanup;
begin
  if A > B then Result := A else Result := B;
end;

function DataOf(Head: PTypeHead): Pointer;
begin
  Result := @Head.Name[Length(Head.Name) + 1];
end;

function RecordDataOf(Head: PTypeHead): PRecordData;
begin
  Result := DataOf(Head);
  if Result.ManagedView <> nil then
    Result := DataOf(Result.ManagedView);
end;

function HasFinalizeOperator(Data: PRecordData): Boolean;
begin
  Result := (Data.Operators <> nil) and (Data.Operators.Finalize <> nil);
end;

function CleanupOfType(Head: PTypeHead; Enclosing: PEnclosing): TCleanup; forward;

function CleanupOfFields(Data: PRecordData; Enclosing: PEnclosing): TCleanup;
var
  Here: TEnclosing;
  Index: LongInt;
begin
  if HasFinalizeOperator(Data) then
    Exit(clEffects);

  Result := clNothing;
  Here.Data := Data;
  Here.Outer := Enclosing;
  while Enclosing <> nil do
  begin
    if Enclosing.Data = Data then
      Exit;
    Enclosing := Enclosing.Outer;
  end;
  for Index := 0 to Data.Count - 1 do
    Result := Greater(Result, CleanupOfType(Data.Fields[Index].FieldType^, @Here));
end;

function CleanupOfType(Head: PTypeHead; Enclosing: PEnclosing): TCleanup;
begin
  case Head.Kind of
    tkAString, tkUString, tkWString: Result := clMemory;
    tkInterface, tkVariant: Result := clEffects;
    tkRecord, tkObject: Result := CleanupOfFields(RecordDataOf(Head), Enclosing);
    tkArray: Result := CleanupOfType(PArrayData(DataOf(Head)).Element^, Enclosing);
    tkDynArray: Result := Greater(clMemory, CleanupOfType(PDynamicArrayData(DataOf(Head)).Element^, Enclosing));
  else
    Result := clNothing;
  end;
end;

function CleanupOf(AClass: TClass): TCleanup;
begin
  Result := clNothing;
  while AClass <> nil do
  begin
    if PVmt(AClass).vInitTable <> nil then
      Result := Greater(Result, CleanupOfFields(RecordDataOf(PVmt(AClass).vInitTable), nil));
    AClass := AClass.ClassParent;
  end;
end;

procedure FinalizeEffectsOfFields(Start: PByte; Data: PRecordData);
var
  Index: LongInt;
  Head: PTypeHead;
begin
  for Index := 0 to Data.Count - 1 do
  begin
    Head := Data.Fields[Index].FieldType^;
    if (Head.Kind in [tkRecord, tkObject]) and not HasFinalizeOperator(RecordDataOf(Head)) then
      FinalizeEffectsOfFields(Start + Data.Fields[Index].Offset, RecordDataOf(Head))
    else if CleanupOfType(Head, nil) = clEffects then
      FinalizeArray(Start + Data.Fields[Index].Offset, Head, 1);
  end;
end;

procedure FinalizeEffects(Instance: TObject);
var
  AClass: TClass;
begin
  AClass := Instance.ClassType;
  while AClass <> nil do
  begin
    if PVmt(AClass).vInitTable <> nil then
      FinalizeEffectsOfFields(PByte(Instance), RecordDataOf(PVmt(AClass).vInitTable));
    AClass := AClass.ClassParent;
  end;
end;

end.
