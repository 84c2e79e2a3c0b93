{ The memory manager of gcall. }
unit tansu_heap;

{$i tansu_mode.inc}

interface

procedure UseCollectedHeap;

implementation

uses
  tansu_base;

var
  { It still owns the blocks that it gave out. }
  Ordinary: TMemoryManager;
  PeakSize, PeakUse: PtrUInt;

function Allocate(Size: PtrUInt): Pointer;
begin
  Result := GC_malloc(Size);
  if Result = nil then
    Result := NoMemory;
end;

{ A dead owner's block may be shared with the living, so it is left to the next collection. }
function Release(Block: Pointer): PtrUInt;
begin
  if not GC_is_heap_ptr(Block) then
    Exit(Ordinary.FreeMem(Block));
  if not tansu_is_destroying then
    GC_free(Block);
  Result := 0;
end;

function ReleaseSized(Block: Pointer; Size: PtrUInt): PtrUInt;
begin
  if Size = 0 then Result := 0 else Result := Release(Block);
end;

{ Strings grow in place up to this size. The last byte is the padding for a pointer just past the end. }
function UsableSize(Block: Pointer): PtrUInt;
begin
  if GC_is_heap_ptr(Block) then Result := GC_size(Block) - 1 else Result := Ordinary.MemSize(Block);
end;

function MoveToNewBlock(Block: Pointer; Size: PtrUInt): Pointer;
begin
  Result := GC_malloc(Size);
  if Result = nil then
    Exit;
  if Size > UsableSize(Block) then
    Size := UsableSize(Block);
  Move(Block^, Result^, Size);
  Release(Block);
end;

{ A block leaves the ordinary heap, where the pointers that are put in it would not be seen. One that a dead
  owner resizes must not be freed, as GC_realloc might do. }
function Reallocate(var Block: Pointer; Size: PtrUInt): Pointer;
begin
  Result := nil;
  if Size = 0 then
    Release(Block)
  else
  begin
    if (Block = nil) or GC_is_heap_ptr(Block) and not tansu_is_destroying then
      Result := GC_realloc(Block, Size)
    else if GC_is_heap_ptr(Block) and (Size <= UsableSize(Block)) then
      Result := Block
    else
      Result := MoveToNewBlock(Block, Size);
    if Result = nil then
      Result := NoMemory;
  end;
  Block := Result;
end;

function FPCHeapStatus: TFPCHeapStatus;
begin
  Result.CurrHeapUsed := GC_get_memory_use;
  Result.CurrHeapFree := GC_get_free_bytes;
  Result.CurrHeapSize := Result.CurrHeapUsed + Result.CurrHeapFree;
  if Result.CurrHeapSize > PeakSize then
    PeakSize := Result.CurrHeapSize;
  if Result.CurrHeapUsed > PeakUse then
    PeakUse := Result.CurrHeapUsed;
  Result.MaxHeapSize := PeakSize;
  Result.MaxHeapUsed := PeakUse;
end;

function HeapStatus: THeapStatus;
var
  Status: TFPCHeapStatus;
begin
  Status := FPCHeapStatus;
  Result := Default(THeapStatus);
  Result.TotalAddrSpace := Status.CurrHeapSize;
  Result.TotalAllocated := Status.CurrHeapUsed;
  Result.TotalFree := Status.CurrHeapFree;
end;

procedure UseCollectedHeap;
var
  Collected: TMemoryManager;
begin
  GetMemoryManager(Ordinary);
  Collected := Default(TMemoryManager);
  Collected.GetMem := Allocate;
  Collected.AllocMem := Allocate;
  Collected.FreeMem := Release;
  Collected.FreeMemSize := ReleaseSized;
  Collected.ReallocMem := Reallocate;
  Collected.MemSize := UsableSize;
  Collected.GetHeapStatus := HeapStatus;
  Collected.GetFPCHeapStatus := FPCHeapStatus;
  SetMemoryManager(Collected);
end;

end.
