{ The harness of the Pascal cases, with the protocol of check.h: `PROGRAM NAME` runs one case, and
  `PROGRAM --list` prints the table. The cases are written to compile in Delphi and objfpc modes alike. }
unit check;

interface

type
  TAction = procedure;

var
  { How many objects a case makes. }
  Many: Integer;

procedure AddCase(const Name: string; Action: TAction; const NotUnderStress: string = '');
procedure RunCase;

{ A failure ends the process, from any thread. }
procedure Expect(Condition: Boolean; const What: string);
procedure ExpectEqual(Got, Want: Int64; const What: string);
{ A stale word may keep a few objects. }
procedure ExpectNearly(Got, Want: Int64; const What: string);
procedure ExpectPeakUnder(Megabytes: Integer);

{ Calls Action Many times, and collects. }
procedure RepeatAndCollect(Action: TAction);
{ Calls Action where Collect will wipe what it leaves on the stack. }
procedure CallDeep(Action: TAction);
{ Wipes the unused stack and collects, often enough for garbage that only dead objects held. }
procedure Collect;

implementation

uses
  gc, SysUtils;

type
  TCase = record
    Name, NotUnderStress: string;
    Action: TAction;
  end;

var
  Cases: array of TCase;

procedure _exit(Status: LongInt); cdecl; external 'c';

procedure AddCase(const Name: string; Action: TAction; const NotUnderStress: string);
begin
  SetLength(Cases, Length(Cases) + 1);
  Cases[High(Cases)].Name := Name;
  Cases[High(Cases)].Action := Action;
  Cases[High(Cases)].NotUnderStress := NotUnderStress;
end;

procedure RunCase;
var
  Each: TCase;
begin
  for Each in Cases do
    if ParamStr(1) = '--list' then
      WriteLn(Each.Name, #9#9, Each.NotUnderStress)
    else if ParamStr(1) = Each.Name then
    begin
      Each.Action();
      WriteLn(#10'passed');
    end;
end;

procedure Expect(Condition: Boolean; const What: string);
begin
  if Condition then
    Exit;
  WriteLn('failed: ', What);
  Flush(Output);
  _exit(1);
end;

procedure ExpectEqual(Got, Want: Int64; const What: string);
begin
  if Got <> Want then
    Expect(False, Format('%s: %d, want %d', [What, Got, Want]));
end;

procedure ExpectNearly(Got, Want: Int64; const What: string);
begin
  if (Got > Want) or (Got < Want - Want div 10) then
    Expect(False, Format('%s: %d, want nearly %d', [What, Got, Want]));
end;

procedure ExpectPeakUnder(Megabytes: Integer);
var
  Status: Text;
  Line: string;
begin
  Assign(Status, '/proc/self/status');
  Reset(Status);
  repeat
    ReadLn(Status, Line);
  until Pos('VmHWM:', Line) = 1;
  Close(Status);
  Expect(StrToInt(Trim(Copy(Line, 7, Length(Line) - 9))) < Megabytes * 1024, Line);
end;

procedure ClearStack;
var
  Below: array[1..4096] of Pointer;
begin
  Below[1] := nil;
  FillChar(Below, SizeOf(Below), 0);
end;

procedure Collect;
var
  Round: Integer;
begin
  for Round := 1 to 3 do
  begin
    ClearStack;
    GC_gcollect;
  end;
end;

procedure CallDeep(Action: TAction);
var
  Gap: array[1..32] of Pointer;
begin
  Gap[1] := nil;
  FillChar(Gap, SizeOf(Gap), 0);
  Action();
end;

procedure RepeatAndCollect(Action: TAction);
var
  Index: Integer;
begin
  for Index := 1 to Many do
    CallDeep(Action);
  Collect;
end;

initialization
  if GetEnvironmentVariable('TANSU_STRESS') <> '' then Many := 100 else Many := 2000;
end.
