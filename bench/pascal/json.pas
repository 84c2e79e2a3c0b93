{ fpc -O2 -dGCALL $(pkg-config --cflags --libs tansu-pascal) json.pas

  Parses a document 1,000 times with fcl-json, and prints a checksum. -dGCALL puts it under the collector, and
  -dFREE frees what it makes. -dFREE alone is the baseline. An argument gives another number of parses. }
program json;

{$mode objfpc}{$h+}

uses
  {$ifdef GCALL} gc, gcall, {$endif} SysUtils, fpjson, jsonparser, jsonscanner;

function Orders: string;
var
  Index: Integer;
begin
  Result := '{"shop": "Tansu", "orders": [';
  for Index := 1 to 200 do
    Result := Result + Format('{"id": %d, "customer": "customer %d", "paid": %s, "tags": ["new", "tag%d"], ' +
      '"address": {"city": "city %d", "zip": %d}},', [Index, Index * 7, BoolToStr(Odd(Index), 'true', 'false'),
      Index mod 13, Index mod 31, 10000 + Index]);
  Result := Result + 'null]}';
end;

function Weight(Data: TJSONData): Int64;
var
  Index: Integer;
begin
  case Data.JSONType of
    jtNumber: Result := Data.AsInteger;
    jtString: Result := Length(Data.AsString);
    jtBoolean: Result := Ord(Data.AsBoolean);
  else
    Result := 1;
  end;
  for Index := 0 to Data.Count - 1 do
    Inc(Result, (Index + 1) * Weight(Data.Items[Index]));
end;

function Parse(const Source: string): Int64;
var
  Parser: TJSONParser;
  Root: TJSONData;
begin
  Parser := TJSONParser.Create(Source, [joUTF8]);
  Root := Parser.Parse;
  Result := Weight(Root);
  {$ifdef FREE}
  Root.Free;
  Parser.Free;
  {$endif}
end;

var
  Source: string;
  Round: Integer;
  Checksum: Int64 = 0;
begin
  Source := Orders;
  for Round := 1 to StrToIntDef(ParamStr(1), 1000) do
    Inc(Checksum, Parse(Source));
  WriteLn(Checksum);
end.
