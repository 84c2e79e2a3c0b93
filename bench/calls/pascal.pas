{ fpc -O2 $(pkg-config --cflags --libs tansu-pascal) pascal.pas

  `pascal NAME` prints the nanoseconds that one operation takes, and `pascal --list` the names.
  With -dORDINARY it needs no flags, and uses the ordinary heap and Free. }
program pascal;

{$mode delphi}

uses
  {$ifndef ORDINARY} gc, gcall, {$endif} Linux, UnixType;

type
  TPlain = class
    Left, Right: TObject;
  end;

  TDestroyed = class(TPlain)
    destructor Destroy; override;
  end;

  TCase = record
    Name: string;
    RunBatch: procedure;
  end;

const
  BatchSize = 10000;
  Duration = 100000000;

var
  Latest: Pointer;
  Destructions: Int64;

destructor TDestroyed.Destroy;
begin
  Inc(Destructions);
  inherited;
end;

procedure CreateMany(AClass: TClass);
var
  Index: Integer;
begin
  for Index := 1 to BatchSize do
  begin
    Latest := AClass.Create;
    {$ifdef ORDINARY} TObject(Latest).Free; {$endif}
  end;
end;

procedure Objects;
begin
  CreateMany(TPlain);
end;

procedure ObjectsWithDestructors;
begin
  CreateMany(TDestroyed);
end;

procedure Blocks;
var
  Index: Integer;
begin
  for Index := 1 to BatchSize do
  begin
    GetMem(Latest, 24);
    FreeMem(Latest);
  end;
end;

{$ifndef ORDINARY}
procedure GCObjects;
begin
  CreateMany(TGCObject);
end;

procedure WeakReads;
var
  Target: TObject;
  Weak: TWeak<TObject>;
  Index: Integer;
begin
  Target := TPlain.Create;
  Weak := TWeak<TObject>.Create(Target);
  for Index := 1 to BatchSize do
    if Weak.Target <> Target then
      Halt(1);
end;
{$endif}

const
  Cases: array[1..{$ifdef ORDINARY} 3 {$else} 5 {$endif}] of TCase = (
    (Name: 'object'; RunBatch: Objects),
    (Name: 'object with a destructor'; RunBatch: ObjectsWithDestructors),
    {$ifndef ORDINARY}
    (Name: 'TGCObject'; RunBatch: GCObjects),
    (Name: 'weak read'; RunBatch: WeakReads),
    {$endif}
    (Name: 'GetMem and FreeMem'; RunBatch: Blocks));

function Nanoseconds: Int64;
var
  Time: timespec;
begin
  clock_gettime(CLOCK_MONOTONIC, @Time);
  Result := Time.tv_sec * 1000000000 + Time.tv_nsec;
end;

procedure Measure(const Chosen: TCase);
var
  Start, Elapsed, Operations: Int64;
begin
  Operations := 0;
  Start := Nanoseconds;
  repeat
    Chosen.RunBatch();
    Inc(Operations, BatchSize);
    Elapsed := Nanoseconds - Start;
  until Elapsed >= Duration;
  WriteLn(Elapsed / Operations:0:2);
end;

var
  Each: TCase;
begin
  for Each in Cases do
    if ParamStr(1) = '--list' then
      WriteLn(Each.Name)
    else if ParamStr(1) = Each.Name then
    begin
      Measure(Each);
      Halt;
    end;
  if ParamStr(1) <> '--list' then
  begin
    WriteLn(StdErr, 'usage: pascal NAME, where pascal --list gives the names');
    Halt(2);
  end;
end.
