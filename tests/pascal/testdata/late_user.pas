{ Its destructors need the unit, and its finalization collects. }
unit late_user;

interface

implementation

uses
  gc;

type
  TUser = class(TGCObject)
    destructor Destroy; override;
  end;

var
  Users: array[1..100] of TUser;
  Finalized: Boolean;
  Index: Integer;

destructor TUser.Destroy;
begin
  if Finalized then
    WriteLn('destroyed after its unit');
  inherited;
end;

initialization
  for Index := Low(Users) to High(Users) do
    Users[Index] := TUser.Create;
finalization
  Users[1].Free;
  Finalized := True;
  FillChar(Users, SizeOf(Users), 0);
  GC_gcollect;
  WriteLn('finalized');
  Flush(Output);
end.
