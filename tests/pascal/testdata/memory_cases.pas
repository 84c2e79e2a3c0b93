{ The memory manager, whichever heap it serves. }
unit memory_cases;

{$warn 6058 off} // InitInstance is not inlined

interface

implementation

uses
  gc, Classes, Math, SysUtils, check, probes;

type
  TBufferOwner = class(TProbe)
    Buffer: PInteger;
    destructor Destroy; override;
  end;

  TGrowingOwner = class(TBufferOwner)
    destructor Destroy; override;
  end;

  TLent = record
    Lines: TStringArray;
    Held: IUnknown;
  end;

  TLender = class(TProbe)
    Title: string;
    Inner: TLent;
  end;

  TPacked = packed record
    Kind: Byte;
    Name: string;
    Probe: TProbe;
  end;

  TPackedOwner = packed class(TBase)
    Held: TPacked;
    destructor Destroy; override;
  end;

var
  Blocks: array of Pointer;
  PackedGlobal: TPacked;
  PackedArray: array of TPacked;

destructor TBufferOwner.Destroy;
begin
  FreeMem(Buffer);
  inherited;
end;

destructor TGrowingOwner.Destroy;
begin
  ReallocMem(Buffer, 1000);
  inherited;
end;

destructor TPackedOwner.Destroy;
begin
  Expect(not Held.Probe.Dead and (Held.Name = Numbered(Held.Kind)), 'a dead owner''s packed fields are intact');
  inherited;
end;

procedure Fill(var Target: TPacked);
begin
  Target.Kind := Byte(Length(PackedArray));
  Target.Name := Numbered(Target.Kind);
  Target.Probe := TProbe.Create;
end;

procedure FillPacked;
begin
  if PackedArray = nil then
    Fill(PackedGlobal);
  SetLength(PackedArray, Length(PackedArray) + 1);
  Fill(PackedArray[High(PackedArray)]);
end;

procedure MakePackedOwner;
begin
  Fill(TPackedOwner.Create.Held);
end;

procedure PackedRecords;
var
  Each: TPacked;
begin
  RepeatAndCollect(@FillPacked);
  ExpectEqual(Destroyed, 0, 'destroyed while held');
  RepeatAndCollect(@MakePackedOwner);
  ExpectNearly(Destroyed, Many, 'destroyed with their owners');
  for Each in PackedArray do
    Expect(Each.Name = Numbered(Each.Kind), 'a packed string is intact');
end;

procedure Growing;
var
  Text: string;
  Wide: UnicodeString;
  Names: array of string;
  Index: Integer;
begin
  Text := '';
  Wide := '';
  Names := nil;
  for Index := 0 to 5 * Many - 1 do
  begin
    Text := Text + Chr(Index mod 100 + 1);
    Wide := Wide + WideChar(Index + 1);
    SetLength(Names, Index + 1);
    Names[Index] := Numbered(Index);
  end;
  Collect;
  SetLength(Names, Many);
  SetLength(Names, 5 * Many);
  for Index := 0 to High(Names) do
  begin
    Expect((Ord(Text[Index + 1]) = Index mod 100 + 1) and (Ord(Wide[Index + 1]) = Index + 1), 'characters are kept');
    Expect(Names[Index] = Copy(Numbered(Index), 1, 20 * Ord(Index < Many)), 'elements are kept, or empty');
  end;
end;

function LastWord(Block: Pointer): PPointer;
begin
  Result := PPointer(Block) + MemSize(Block) div SizeOf(Pointer) - 1;
end;

procedure FillLastWord;
begin
  SetLength(Blocks, Length(Blocks) + 1);
  Blocks[High(Blocks)] := GetMem(8 + 19 * High(Blocks));
  Expect(MemSize(Blocks[High(Blocks)]) >= PtrUInt(8 + 19 * High(Blocks)), 'MemSize covers the request');
  LastWord(Blocks[High(Blocks)])^ := TProbe.Create;
end;

procedure WholeBlockIsScanned;
begin
  RepeatAndCollect(@FillLastWord);
  ExpectEqual(Destroyed, 0, 'destroyed while held');
end;

procedure EdgeCalls;
var
  Block: PInt64;
begin
  FreeMem(nil);
  FreeMem(GetMem(0));
  Block := nil;
  ReallocMem(Block, 8);
  Block^ := 42;
  FreeMem(Block, 0); // frees nothing, as on the ordinary heap
  ReallocMem(Block, 100000);
  ExpectEqual(Block^, 42, 'the contents');
  ReallocMem(Block, 0);
  Expect(Block = nil, 'a size of 0 frees');
  ExpectEqual(PInt64(AllocMem(8))^, 0, 'AllocMem clears');
  Expect(GetFPCHeapStatus.CurrHeapUsed > 0, 'the status shows use');
end;

{$ifdef GCALL}
procedure OlderBlocks;
var
  Block: PInt64;
begin
  Block := SysGetMem(24);
  Block^ := 42;
  ExpectEqual(MemSize(Block), SysMemSize(Block), 'MemSize');
  ReallocMem(Block, 200);
  Expect(GC_is_heap_ptr(Block) and (Block^ = 42), 'it moves to the collected heap');
  FreeMem(SysGetMem(24));
  TObject.InitInstance(SysGetMem(TObject.InstanceSize)).Free;
  ExpectEqual(SysGetFPCHeapStatus.CurrHeapUsed, 0, 'bytes left on the ordinary heap');
end;

procedure MakeOwnerOfKeptBuffer;
var
  Owner: TBufferOwner;
begin
  if Odd(Length(Blocks)) then Owner := TGrowingOwner.Create else Owner := TBufferOwner.Create;
  New(Owner.Buffer);
  Owner.Buffer^ := Length(Blocks) + 1;
  SetLength(Blocks, Length(Blocks) + 1);
  Blocks[High(Blocks)] := Owner.Buffer;
end;

procedure LiveBuffers;
var
  Index: Integer;
begin
  RepeatAndCollect(@MakeOwnerOfKeptBuffer);
  ExpectNearly(Destroyed, Many, 'owners destroyed');
  for Index := 0 to High(Blocks) do
    ExpectEqual(PInteger(Blocks[Index])^, Index + 1, 'a buffer in use');
end;

{ A const parameter holds a field's value in this way, with no count. }
procedure BorrowFields;
var
  Lender: TLender;
begin
  Lender := TLender.Create;
  Lender.Title := Numbered(Length(Blocks));
  SetLength(Lender.Inner.Lines, 1);
  Lender.Inner.Lines[0] := Numbered(Length(Blocks));
  Blocks := Concat(Blocks, [Pointer(Lender.Title), Pointer(Lender.Inner.Lines)]);
end;

procedure CheckBorrowed(const Title: string; const Lines: TStringArray; Number: Integer);
var
  Counted: string;
begin
  Counted := Title;
  Expect(StringRefCount(Counted) > 1, 'the end of a copy will not free a borrowed string');
  Expect((Title = Numbered(Number)) and (Lines[0] = Title), 'borrowed fields are intact');
end;

procedure BorrowedFields;
var
  Index: Integer;
begin
  RepeatAndCollect(@BorrowFields);
  ExpectNearly(Destroyed, Many, 'owners destroyed');
  for Index := 0 to Many - 1 do
    CheckBorrowed(string(Blocks[2 * Index]), TStringArray(Blocks[2 * Index + 1]), 2 * Index);
end;

procedure MakeLookalike;
begin
  PPointer(GetMem(TProbe.InstanceSize))^ := Pointer(TProbe);
  TFPList.Create.Add(Pointer(TProbe));
end;

procedure Lookalikes;
begin
  TProbe.Create.Free;
  RepeatAndCollect(@MakeLookalike);
  ExpectEqual(Destroyed, 1, 'destroyed');
end;

procedure LeakEverything;
var
  Round: Integer;
  Lines: TStringList;
begin
  for Round := 1 to 20000 do
    try
      GetMem(10000);
      Lines := TStringList.Create;
      Lines.Add(StringOfChar('x', 10000));
      raise Exception.Create(Lines[0] + '!');
    except
      ExpectEqual(Length(Exception(AcquireExceptionObject).Message), 10001, 'the message');
    end;
  ExpectPeakUnder(48);
end;

procedure OutOfMemory;
var
  Round: Integer;
begin
  GC_set_max_heap_size(64 shl 20);
  for Round := 1 to 3 do
    try
      GetMem(1 shl 30);
      Expect(False, 'a lack of memory raises');
    except
      on Error: EOutOfMemory do
        Expect(Error.Message <> '', 'the run-time library''s one instance can be raised again');
    end;
  ReturnNilIfGrowHeapFails := True;
  Expect(GetMem(High(PtrUInt)) = nil, 'ReturnNilIfGrowHeapFails is honoured');
end;
{$endif}

procedure FloatingPointTraps;
begin
  SetExceptionMask([]);
  while GC_gc_no < 20 do
    GC_malloc(1000);
  tansu_step(0);
  tansu_idle;
  GC_gcollect_and_unmap;
  Expect(GetExceptionMask = [], 'the mask is unchanged');
end;

initialization
  AddCase('strings_and_arrays_grow', @Growing);
  AddCase('last_word_of_MemSize_is_scanned', @WholeBlockIsScanned);
  AddCase('packed_records', @PackedRecords);
  AddCase('nil_and_zero_sizes', @EdgeCalls);
  AddCase('every_floating_point_trap_is_on', @FloatingPointTraps);
  {$ifdef GCALL}
  AddCase('blocks_of_the_ordinary_heap', @OlderBlocks);
  AddCase('dead_owner_spares_a_live_buffer', @LiveBuffers);
  AddCase('dead_owner_spares_borrowed_strings_and_arrays', @BorrowedFields);
  AddCase('block_that_looks_like_an_instance', @Lookalikes);
  AddCase('leaks_are_collected', @LeakEverything, 'allocates 600 MB');
  AddCase('out_of_memory', @OutOfMemory);
  {$endif}
end.
