{ Makes the ordinary heap a root. A block is cleared when it is freed, or what it held would stay alive. }
unit tansu_scrub;

{$i tansu_mode.inc}

interface

procedure StartScanningOrdinaryHeap;

{ Returns False, and changes nothing, if another memory manager has been set since. }
function StopScanningOrdinaryHeap: Boolean;

implementation

uses
  tansu_base;

var
  Ordinary: TMemoryManager;

function ClearAndFree(Block: Pointer): PtrUInt;
begin
  if Block <> nil then
    FillChar(Block^, Ordinary.MemSize(Block), 0);
  Result := Ordinary.FreeMem(Block);
end;

function ClearAndFreeSized(Block: Pointer; Size: PtrUInt): PtrUInt;
begin
  if Size = 0 then Result := 0 else Result := ClearAndFree(Block);
end;

{ The ordinary ReallocMem frees a block uncleared. This one grows by half, so that appending stays linear. }
function Reallocate(var Block: Pointer; Size: PtrUInt): Pointer;
var
  Room, Kept: PtrUInt;
begin
  if Block = nil then
    Exit(Ordinary.ReallocMem(Block, Size));
  Room := Ordinary.MemSize(Block);
  if (Size > 0) and (Size <= Room) and (Size + 32 > Room div 2) then
    Exit(Block);

  Result := nil;
  if Size > 0 then
  begin
    if Size > Room then Kept := Room else Kept := Size;
    if (Size > Room) and (Size < Room + Room div 2) then
      Size := Room + Room div 2;
    Result := Ordinary.GetMem(Size);
    if Result <> nil then
      Move(Block^, Result^, Kept);
  end;
  ClearAndFree(Block);
  Block := Result;
end;

procedure StartScanningOrdinaryHeap;
var
  Clearing: TMemoryManager;
begin
  GetMemoryManager(Ordinary);
  Clearing := Ordinary;
  Clearing.FreeMem := ClearAndFree;
  Clearing.FreeMemSize := ClearAndFreeSized;
  Clearing.ReallocMem := Reallocate;
  SetMemoryManager(Clearing);
  tansu_scan_all_memory(1);
end;

function StopScanningOrdinaryHeap: Boolean;
var
  Current: TMemoryManager;
begin
  Current := Default(TMemoryManager);
  GetMemoryManager(Current);
  Result := @Current.FreeMem = @ClearAndFree;
  if not Result then
    Exit;
  SetMemoryManager(Ordinary);
  tansu_scan_all_memory(0);
end;

end.
