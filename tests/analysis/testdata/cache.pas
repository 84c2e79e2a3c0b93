{ Usage: cache SNAPSHOT }
program shop;

{$mode objfpc}{$H+}

uses
  gc, gcall, Classes;

type
  TOrder = class
    Note: string;
  end;

var
  Archive: TList;

procedure Serve;
var
  Order: TOrder;
begin
  TStringList.Create.Add(StringOfChar('g', 500));
  Order := TOrder.Create;
  Order.Note := StringOfChar('n', 100);
  Archive.Add(Order);
end;

var
  Request: Integer;
begin
  Archive := TList.Create;
  for Request := 1 to 5000 do
    Serve;
  Halt(tansu_snapshot(PAnsiChar(ParamStr(1))));
end.
